// Reads inputs into policies, one unit at a time. A file that cannot be read never stops the others.
import path from "node:path";
import type { Policy } from "../policy/model.js";
import { isTerraformFile } from "../readers/formats.js";
import { partIn, readUnit } from "../readers/index.js";
import { emptyReading, type Reading } from "../readers/reader.js";
import { compareText, groupBy, hasSome, memoizeLast, type Some } from "../support/collections.js";
import { decode } from "../support/encoding.js";
import { causeOf } from "../support/errors.js";
import { formatPlace, placeOf, type Source } from "../support/source.js";
import { configuredKind, isIgnored } from "./config.js";
import { inputFor, type Input } from "./discover.js";
import { withFile, type Store } from "./store.js";
import type { Workspace } from "./workspace.js";

export interface FileStatus extends Input {
  readonly status: "linted" | "skipped" | "failed";
  readonly reason?: string | undefined;
}

export interface LoadedFile extends FileStatus, Reading {
  readonly source: Source;
}

export const NO_POLICY = "holds no policy";

function unread(input: Input, status: LoadedFile["status"], reason: string): LoadedFile {
  return { ...input, ...emptyReading(), source: { path: input.path, text: "" }, status, reason };
}

function open(input: Input, { config, store }: Workspace): LoadedFile {
  if (isIgnored(config, input.absolute)) return unread(input, "skipped", "ignored by the configuration");
  if (input.failure) return unread(input, "failed", input.failure);
  try {
    const source = { path: input.path, text: decode(store.read(input.absolute)) };
    return { path: input.path, absolute: input.absolute, source, status: "linted", ...emptyReading() };
  } catch (error) {
    return unread(input, "failed", causeOf(error));
  }
}

/** The other Terraform files of a folder. Whatever an unreadable one would have defined counts as unknown. */
function neighboursOf(files: Some<LoadedFile>, store: Store): Source[] {
  const readable = <T>(read: () => T[]): T[] => {
    try {
      return read();
    } catch {
      return [];
    }
  };
  const [folder, own] = [path.dirname(files[0].absolute), new Set(files.map(({ absolute }) => absolute))];
  return readable(() => store.list(folder))
    .map((name) => path.join(folder, name))
    .filter((file) => isTerraformFile(file) && !own.has(file))
    .flatMap((file) => readable(() => [{ path: file, text: decode(store.read(file)) }]));
}

function withReading(file: LoadedFile, whole: Reading): LoadedFile {
  const reading = partIn(whole, file.source);
  const [refusal] = reading.refusals;
  if (refusal) return unread(file, "failed", refusal.reason);
  const isOurs = reading.policies.length > 0 || reading.faults.length > 0;
  return { ...file, ...reading, ...(!isOurs && { status: "skipped", reason: NO_POLICY }) };
}

function loadUnit(inputs: readonly Input[], workspace: Workspace): LoadedFile[] {
  const opened = inputs.map((input) => open(input, workspace));
  const files = opened.filter(({ status }) => status === "linted");
  if (!hasSome(files)) return opened;
  const [{ absolute, source }, ...others] = files;
  try {
    const reading = readUnit({
      sources: [source, ...others.map((file) => file.source)],
      neighbours: isTerraformFile(absolute) ? () => neighboursOf(files, workspace.store) : undefined,
      kind: workspace.kind ?? configuredKind(workspace.config, absolute),
    });
    return opened.map((file) => (file.status === "linted" ? withReading(file, reading) : file));
  } catch (error) {
    return opened.map((file) => (file.status === "linted" ? unread(file, "failed", causeOf(error)) : file));
  }
}

/** Each pass over the result reads the files afresh, and holds no unit but the one that it has reached. */
export function loadEach(inputs: readonly Input[], workspace: Workspace): Iterable<LoadedFile> {
  const units = groupBy(inputs, (input) => (isTerraformFile(input.absolute) ? path.dirname(input.absolute) : input));
  return {
    *[Symbol.iterator]() {
      for (const unit of units.values()) yield* loadUnit(unit, workspace);
    },
  };
}

/** For the commands that need every policy at once. */
export function loadFiles(inputs: readonly Input[], workspace: Workspace): LoadedFile[] {
  return [...loadEach(inputs, workspace)].sort((a, b) => compareText(a.path, b.path));
}

/** Reads text as if it were the file at `file`. Its Terraform neighbours still come from the store. */
export function loadText(text: string, file: string, workspace: Workspace): LoadedFile[] {
  const input = inputFor(workspace.cwd, file);
  return loadFiles([input], { ...workspace, store: withFile(workspace.store, input.absolute, text) });
}

export function policiesOf(files: readonly LoadedFile[]): Policy[] {
  return files.flatMap(({ policies }) => policies);
}

export function failuresOf(files: readonly FileStatus[]): string[] {
  return files.flatMap(({ status, path: shown, reason = "" }) => (status === "failed" ? [`${shown}: ${reason}`] : []));
}

/** For the commands that have no finding in which to report a policy that does not parse. */
export function faultsOf(files: readonly LoadedFile[]): string[] {
  return files.flatMap(({ faults }) => faults.map(({ span, message }) => `${formatPlace(placeOf(span))}: ${message}`));
}

/** Reads a file again by the path that it is shown under, to quote it. One that has gone since is empty. */
export function sourceReader({ cwd, store }: Workspace): (file: string) => Source {
  return memoizeLast((file) => {
    try {
      return { path: file, text: decode(store.read(path.resolve(cwd, file))) };
    } catch {
      return { path: file, text: "" };
    }
  });
}
