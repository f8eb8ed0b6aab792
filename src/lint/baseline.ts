import path from "node:path";
import { follow } from "../policy/tree.js";
import { compareText } from "../support/collections.js";
import { load } from "../support/package.js";
import { relativePath } from "../support/paths.js";
import type { Validator } from "../support/schema.js";
import type { Span } from "../support/source.js";
import { readOwnFile, type OwnFile } from "../workspace/own-files.js";
import type { Store } from "../workspace/store.js";
import type { FindingRecord } from "./records.js";

export const BASELINE_NAME = "policy-lint.baseline.json";

export interface Baseline {
  /** Absolute. */
  readonly path: string;
  readonly findings: readonly FindingRecord[];
  /** Undefined when there is no such file yet. */
  readonly file?: OwnFile;
}

export function readBaseline(file: string, cwd: string, store: Store): Baseline {
  const own = readOwnFile(file, cwd, store, (load("#validate/baseline") as { default: Validator }).default);
  return { path: file, findings: (own.data as { findings: FindingRecord[] }).findings, file: own };
}

/** Files are named from the baseline's own folder, so that it works from anywhere. */
export function nameInBaseline(baseline: Baseline, file: string): string {
  return relativePath(path.dirname(baseline.path), file);
}

export function spanInBaseline({ file }: Baseline, index: number): Span | undefined {
  return file && follow(file.root, ["findings", String(index), "rule"]).span;
}

/** Sorted, with one action to a line, so that it diffs well. */
export function formatBaseline(findings: readonly FindingRecord[]): string {
  const keyed = findings
    .map((finding) => ({ finding, key: JSON.stringify(finding) }))
    .sort((a, b) => compareText(a.key, b.key));
  return `${JSON.stringify({ version: 1, findings: keyed.map(({ finding }) => finding) }, null, 2)}\n`;
}
