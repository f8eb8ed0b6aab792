// Reads inputs into policies. A file that cannot be read never stops the others.
import { readFileSync } from "node:fs";
import path from "node:path";
import type { Policy } from "../policy/model.js";
import { isTerraformFile } from "../readers/formats.js";
import { readSource } from "../readers/index.js";
import { copyingReader } from "../readers/copies.js";
import { emptyReading, type Reading } from "../readers/reading.js";
import { memoize } from "../support/collections.js";
import { decode } from "../support/encoding.js";
import { causeOf } from "../support/errors.js";
import { STANDARD_INPUT } from "../support/paths.js";
import { code } from "../support/phrases.js";
import { placeOf, type Source } from "../support/source.js";
import { configuredKind, matchesAny } from "./config.js";
import { baseOfGlob, discover, type Input } from "./discover.js";
import type { Settings } from "./settings.js";
import { checkSize, DISK, type Store } from "./store.js";

export interface LoadedFile extends Input, Reading {
  readonly status: "linted" | "skipped" | "failed";
  readonly reason?: string;
  readonly source: Source;
}

export const NO_POLICY = "holds no policy";

export function readStandardInput(): Buffer {
  const bytes = readFileSync(0);
  checkSize(bytes.length);
  return bytes;
}

function unread(input: Input, status: LoadedFile["status"], reason: string): LoadedFile {
  return { ...input, ...emptyReading(), source: { path: input.path, text: "" }, status, reason };
}

export function loadFiles(inputs: readonly Input[], { config, kind }: Settings, store: Store = DISK): LoadedFile[] {
  const shownAs = new Map(inputs.map((input) => [input.absolute, input.path]));
  const sourceAt = memoize((absolute: string): Source => {
    const shown = shownAs.get(absolute) ?? absolute;
    return {
      path: shown,
      text: decode(shown === STANDARD_INPUT && store === DISK ? readStandardInput() : store.read(absolute)).text,
    };
  });
  const moduleIn = memoize((folder: string): Source[] => {
    const readable = <T>(read: () => T[]): T[] => {
      try {
        return read();
      } catch {
        return []; // Whatever a neighbour would have defined counts as unknown.
      }
    };
    return readable(() => store.list(folder))
      .filter(isTerraformFile)
      .sort()
      .flatMap((name) => readable(() => [sourceAt(path.join(folder, name))]));
  });

  const readOrCopy = copyingReader();

  return inputs.map((input): LoadedFile => {
    const { absolute, failure } = input;
    if (matchesAny(config, config.ignore ?? [], absolute))
      return unread(input, "skipped", "ignored by the configuration");
    if (failure) return unread(input, "failed", failure);
    try {
      const source = sourceAt(absolute);
      const module = isTerraformFile(absolute) ? () => moduleIn(path.dirname(absolute)) : undefined;
      const options = { kind: kind ?? configuredKind(config, absolute), module };
      const reading = module ? readSource(source, options) : readOrCopy(source, options);
      const isOurs = reading.policies.length > 0 || reading.faults.length > 0;
      const file: LoadedFile = Object.assign(
        { path: input.path, absolute, source, status: "linted" } as const,
        reading,
      );
      return isOurs ? file : { ...file, status: "skipped", reason: NO_POLICY };
    } catch (error) {
      return unread(input, "failed", causeOf(error));
    }
  });
}

export function policiesOf(files: readonly LoadedFile[]): Policy[] {
  return files.flatMap(({ policies }) => policies);
}

export function failuresOf(files: readonly LoadedFile[]): string[] {
  return files.flatMap(({ status, path: shown, reason = "" }) => (status === "failed" ? [`${shown}: ${reason}`] : []));
}

/** For the commands that have no finding in which to report a policy that does not parse. */
export function faultsOf(files: readonly LoadedFile[]): string[] {
  return files.flatMap(({ source, faults }) =>
    faults.map(({ span, message }) => `${placeOf(source, span)}: ${message}`),
  );
}

function explainUnmatched(glob: string, settings: Settings): string {
  const base = baseOfGlob(glob);
  const nearby = loadFiles(discover([base], settings.cwd).inputs, settings).filter(({ status }) => status === "linted");
  const hint = nearby[0]
    ? ` There are policies further down, such as ${nearby[0].path}: try ${code(`policy-lint ${base}`)}.`
    : "";
  return `${glob}: no file matches.${hint}`;
}

/** The files that a command line names, and one line for each thing that kept the job from being done in full. */
export function loadPaths(
  paths: readonly string[],
  settings: Settings,
  allowsEmpty = false,
  onFound?: (fileCount: number) => void,
): { files: LoadedFile[]; errors: string[] } {
  const { inputs, unmatchedGlobs } = discover(paths, settings.cwd);
  onFound?.(inputs.length);
  const files = loadFiles(inputs, settings);
  const errors = [
    ...failuresOf(files),
    ...(allowsEmpty ? [] : unmatchedGlobs.map((glob) => explainUnmatched(glob, settings))),
  ];
  if (!allowsEmpty && errors.length === 0 && !files.some(({ status }) => status === "linted")) {
    errors.push(`no policy found in ${paths.join(", ") || "this folder"}. Pass --allow-empty if that is expected.`);
  }
  return { files, errors };
}
