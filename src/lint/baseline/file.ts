// The baseline's file. An entry that several copies of a file share is written once.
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
  /** Absolute. */
  readonly path: string;
  /** One for each file of each entry. */
  readonly findings: readonly FindingRecord[];
  /** The files in families that had nothing to record, and so are no new copies. Undefined if there were no families. */
  readonly clean?: readonly string[] | undefined;
  /** This run's findings are about to become its entries. */
  readonly isBeingRecorded?: boolean;
  /** Undefined when there is no such file yet. */
  readonly file?: OwnFile;
  /** For each of `findings`, the position of its entry in the file. */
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

/** Files are named from the baseline's own folder, so that it works from anywhere. */
export function nameInBaseline(baseline: Baseline, file: string): string {
  return relativePath(path.dirname(baseline.path), file);
}

export function fileInBaseline(baseline: Baseline, name: string): string {
  return path.resolve(path.dirname(baseline.path), name);
}

export function spanInBaseline({ file, positions }: Baseline, index: number): Span | undefined {
  return file && follow(file.root, ["findings", String(positions?.[index]), "rule"]).span;
}

/** Copies are files of one name. A file with the same finding twice is in two entries. */
function fold(findings: readonly FindingRecord[]): Entry[] {
  const countBefore = newCounter();
  const keyed = findings.map(({ file, ...rest }) => {
    const text = JSON.stringify(rest);
    const count = countBefore(`${file} ${text}`);
    return { file, rest, key: `${path.posix.basename(file)} ${text} ${count}` };
  });
  // The order leaves the folders out, so that a new copy moves no line.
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
 * One entry to a line, under the lowest version that holds the entries. A release that knows no `grants` would skip them
 * and excuse a wider grant, so they need version 3, which such a release refuses.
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
