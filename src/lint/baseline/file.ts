// Reads and formats `policy-lint.baseline.json`. A record that several copies of a file share is stored once, with `files`.
import path from "node:path";
import { follow } from "../../policy/tree.js";
import { collect, compareText, groupBy, newCounter, unique } from "../../support/collections.js";
import { load } from "../../support/package.js";
import { relativePath } from "../../support/paths.js";
import type { Validator } from "../../support/schema.js";
import type { Span } from "../../support/source.js";
import { compareVersions } from "../../workspace/families.js";
import { readOwnFile, type OwnFile } from "../../workspace/own-files.js";
import type { Tree } from "../../tree/tree.js";
import type { FindingRecord } from "../records.js";

export const BASELINE_NAME = "policy-lint.baseline.json";

type Entry = Omit<FindingRecord, "file"> & { file?: string; files?: string[] };

export interface Baseline {
  readonly path: string;
  /** The records. A stored entry that lists three `files` becomes three records here. */
  readonly findings: readonly FindingRecord[];
  /** Files in version folders that had no findings when recorded. Undefined if `families` was not configured then. */
  readonly clean?: readonly string[] | undefined;
  /** True while `policy-lint baseline` collects the findings that it will write to this baseline. */
  readonly isBeingRecorded?: boolean;
  /** The parsed baseline file, or undefined if the file does not exist yet. */
  readonly file?: OwnFile;
  /** `positions[i]` is the index, in the file's `findings` array, of the entry that `findings[i]` came from. */
  readonly positions?: readonly number[];
}

export function readBaseline(file: string, cwd: string, tree: Tree): Baseline {
  const own = readOwnFile(file, cwd, tree, (load("#validate/baseline") as { default: Validator }).default);
  const { version, findings, clean } = own.data as { version: number; findings: Entry[]; clean?: string[][] };
  const unfolded = collect(findings, ({ file: only = "", files, ...rest }, position) =>
    (version > 1 && files ? files : [only]).map((name) => ({ record: { file: name, ...rest }, position })),
  );
  return {
    path: file,
    findings: unfolded.map(({ record }) => record),
    clean: version > 1 ? clean?.flat() : undefined,
    file: own,
    positions: unfolded.map(({ position }) => position),
  };
}

/** A file's path relative to the baseline's folder, so that the baseline works from any working directory. */
export function nameInBaseline(baseline: Baseline, file: string): string {
  return relativePath(path.dirname(baseline.path), file);
}

export function fileInBaseline(baseline: Baseline, name: string): string {
  return path.resolve(path.dirname(baseline.path), name);
}

export function spanInBaseline({ file, positions }: Baseline, index: number): Span | undefined {
  return file && follow(file.root, ["findings", String(positions?.[index]), "rule"]).span;
}

/** Stores a finding shared by `4.15/a.json` and `4.16/a.json` as one entry. One that occurs twice in a file gets two entries. */
function fold(findings: readonly FindingRecord[]): Entry[] {
  const countBefore = newCounter();
  const keyed = findings.map(({ file, ...rest }) => {
    const text = JSON.stringify(rest);
    const count = countBefore(`${file} ${text}`);
    return { file, rest, key: `${path.posix.basename(file)} ${text} ${count}` };
  });
  // The sort key has no folder in it, so adding a copy of a file does not reorder the baseline's lines.
  return [...groupBy(keyed, ({ key }) => key)]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, copies]) => {
      const [{ file, rest }] = copies;
      return copies.length > 1
        ? { ...rest, files: copies.map((copy) => copy.file).sort(compareVersions) }
        : { file, ...rest };
    });
}

/**
 * The baseline's text, with one entry per line and the lowest format `version` that can express the entries. `grants` need
 * version 3, which older releases refuse: they would otherwise ignore `grants` and excuse wider access.
 */
export function formatBaseline({ findings, clean }: Pick<Baseline, "findings" | "clean">): string {
  const list = (name: string, items: readonly unknown[]): string =>
    `  "${name}": [${items.map((item) => `\n    ${JSON.stringify(item)}`).join(",")}${items.length > 0 ? "\n  " : ""}]`;
  const entries = fold(findings);
  const copies = [...groupBy(unique(clean ?? []).sort(compareVersions), (file) => path.posix.basename(file))]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, files]) => files);
  const version = entries.some(({ grants }) => grants) ? 3 : clean || entries.some(({ files }) => files) ? 2 : 1;
  const fields = [`  "version": ${version}`, list("findings", entries), ...(clean ? [list("clean", copies)] : [])];
  return `{\n${fields.join(",\n")}\n}\n`;
}
