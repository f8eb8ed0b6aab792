// Loads input files into policies, one unit at a time, and merges the results for a file that several units read.
import path from "node:path";
import { combine, type Deployment } from "../deployment/model.js";
import type { Policy } from "../policy/model.js";
import { isTerraformFile, mayReadOthers } from "../readers/formats.js";
import {
  cached,
  collect,
  compareText,
  groupBy,
  memoizeLast,
  unique,
  uniqueBy,
  without,
  type Some,
} from "../support/collections.js";
import { relativePath } from "../support/paths.js";
import { contains, formatPlace, placeOf, type Source, type Span } from "../support/source.js";
import { textIn } from "../tree/tree.js";
import { configuredKind } from "./config.js";
import { isInForeignFolder, type InputFile } from "./discover.js";
import { readSource, withReading, type FileStatus, type LoadedFile, type PolicyOutline } from "./files.js";
import { FileCache, loadUnit, unitOf, type LoadedUnit } from "./unit.js";
import type { Workspace } from "./workspace.js";

/** A file whose policies may have been reduced to their outlines. */
export type Mergeable = LoadedFile<PolicyOutline>;

function overlaps({ document }: PolicyOutline, span: Span): boolean {
  return contains(document.span, span) || contains(span, document.span);
}

/**
 * A file may be read both by itself (`own`) and by units that load it (`others`). Returns the policies of `own` to still check.
 * A module or nested template keeps its own, as it may have unseen callers. A plain policy file is checked only as `others` use it.
 */
function policiesJudgedAlone(own: Mergeable, others: readonly Mergeable[]): readonly PolicyOutline[] {
  const inContext = others.flatMap(({ policies }) => policies);
  // A snippet that is only a piece of a policy is among the `deployers`, and is checked where it is included.
  const elsewhere = others.flatMap((other) => [...other.undeployed, ...other.deployers]);
  return own.policies.filter((policy) => {
    const same = inContext.filter(({ document }) => overlaps(policy, document.span));
    if (isTerraformFile(own.absolute) || policy.syntax.needsSub)
      return same.length === 0 || same.some(({ kind }) => kind === policy.kind);
    return same.length === 0 && !elsewhere.some((span) => overlaps(policy, span));
  });
}

/** The remote calls of a local module that is read by itself. Their downloads lie with the root modules, which are among `others`. */
function callsAlone(own: Mergeable, others: readonly Mergeable[]): Mergeable["calls"] {
  const read = new Set(
    collect(others, ({ calls }) => calls.filter(({ isRead }) => isRead)).map(({ span }) => span.start),
  );
  return own.calls.map((call) => ({ ...call, isReadByCallers: read.has(call.span.start) }));
}

/** One file as several units read it. `unreadIn` are the parts whose notes of unread text count. */
export function joinParts<F extends Mergeable>(parts: Some<F>, unreadIn: readonly F[] = parts): F {
  const policies = parts.flatMap((part) => part.policies);
  const faults = parts.flatMap((part) => part.faults);
  const undeployed = parts.flatMap((part) => part.undeployed);
  const unread = unreadIn.flatMap((part) => part.unread);
  const comments = parts.flatMap((part) => part.comments);
  const joined = withReading(parts[0], {
    policies,
    faults: uniqueBy(faults, ({ span }) => span.start),
    undeployed: uniqueBy(undeployed, ({ start }) => start).filter(
      (span) => !policies.some((own) => overlaps(own, span)),
    ),
    unread: uniqueBy(unread, ({ span, reason }) => `${span.start} ${reason}`),
    deployers: parts.flatMap(({ deployers }) => deployers),
    deployment: combine(parts.map(({ deployment }) => deployment)),
    calls: parts.flatMap(({ calls }) => calls),
    comments: uniqueBy(comments, ({ start }) => start),
    refusals: parts.flatMap(({ refusals }) => refusals),
  });
  return { ...joined, parts };
}

/** Whether `--kind` or `kinds` says what a bare document is (say an SCP). It is then checked as that, however other units use it. */
export function hasSettledKind(absolute: string, { kind, config }: Workspace): boolean {
  return (kind ?? configuredKind(config, absolute)) !== undefined;
}

function readersOf(readings: readonly Mergeable[]): string[] {
  return unique(readings.map(({ unit }) => unit));
}

/** Merges a file that was given with the `readings` of other units. Those `elsewhere` count too, and stay out of the result. */
function merge<F extends Mergeable>(
  given: F,
  readings: readonly F[],
  elsewhere: readonly Mergeable[],
  workspace: Workspace,
): F {
  const all = [...readings, ...elsewhere];
  const isSettled = given.policies[0]?.isBare && hasSettledKind(given.absolute, workspace);
  if (all.length === 0 || isSettled || given.source.text === "") return given;
  const alone = { ...given, policies: policiesJudgedAlone(given, all), calls: callsAlone(given, all) };
  const isUnderstood =
    all.some((part) => part.policies.length + part.undeployed.length + part.deployers.length > 0) &&
    !isTerraformFile(given.absolute);
  const merged = joinParts([alone, ...readings], isUnderstood ? readings : undefined);
  return { ...merged, isBroughtIn: false, readBy: readersOf(all) };
}

/** Terraform modules in or above an input's folder that seem to load it. They are read too, so one file lints as in a full run. */
function likelyReaders(inputs: readonly InputFile[], cache: FileCache, peek: (input: InputFile) => Source): string[] {
  const texts = new Map<string, string>();
  const textOf = (folder: string): string =>
    cached(texts, folder, () =>
      collect(cache.readable(cache.moduleIn(folder), peek), (source) =>
        mayReadOthers(source) ? source.text : undefined,
      ).join(),
    );
  const files = inputs.filter(({ absolute }) => !isTerraformFile(absolute));
  return [...groupBy(files, ({ absolute }) => path.dirname(absolute))].flatMap(([folder, own]) => [
    ...own.flatMap(({ readBy = [] }) => readBy),
    ...cache.limit.foldersAbove(folder).filter((above) => {
      const text = textOf(above);
      const mentions = (name: string): boolean => text.includes(name);
      return (
        text !== "" &&
        (mentions(`${path.basename(folder)}/`) ||
          mentions("fileset(") ||
          own.some(({ absolute }) => mentions(path.basename(absolute))))
      );
    }),
  ]);
}

/**
 * Loads, one by one, the units that read other files, and those files. The remaining inputs are returned, unloaded, in `alone`.
 * To save memory, each loaded file is reduced to what `keep` returns, and the cache is cut to `keptText` characters.
 * `elsewhere` are files as some other units read them, which were loaded earlier and are not among `inputs`.
 */
export function loadLinked<F extends Mergeable>(
  inputs: readonly InputFile[],
  cache: FileCache,
  keep: (file: LoadedFile) => F,
  { keptText = Infinity, elsewhere = [] }: { keptText?: number; elsewhere?: readonly Mergeable[] } = {},
): { linked: F[]; alone: InputFile[] } {
  const { workspace } = cache;
  const units = groupBy(inputs, ({ absolute }) => unitOf(absolute));
  const peek = (input: InputFile): Source => readSource(input, workspace);
  const filesOf = (unit: string): InputFile[] =>
    cache.moduleIn(unit).length > 0 ? cache.moduleIn(unit) : [cache.inputAt(unit)];
  const readsOthers = ([unit, own]: [string, Some<InputFile>]): boolean =>
    units.size === 1 ||
    cache.readable(unit === own[0].absolute ? own : [...own, ...cache.moduleIn(unit)], peek).some(mayReadOthers);
  const readers = unique([
    ...[...units].filter(readsOthers).map(([unit]) => unit),
    ...without(likelyReaders(inputs, cache, peek), readersOf(elsewhere)),
  ]).sort();

  const given = new Set(inputs.map(({ absolute }) => absolute));
  const isWanted = (file: LoadedFile): boolean =>
    (file.source.text !== "" || file.unread.length > 0) &&
    (given.has(file.absolute) ||
      (file.isBroughtIn === true &&
        units.has(file.unit) &&
        (workspace.loadsAllRead ?? !isInForeignFolder(relativePath(file.unit, file.absolute)))));
  const load = (unit: string): LoadedUnit<F> => {
    const { own, others } = loadUnit(units.get(unit) ?? filesOf(unit), cache);
    cache.shrinkTo(keptText);
    return { own: units.has(unit) ? own.map(keep) : [], others: others.filter(isWanted).map(keep) };
  };
  const loaded = new Map(readers.map((unit) => [unit, load(unit)]));
  const read = groupBy(
    [...loaded.values()].flatMap(({ others }) => others),
    ({ absolute }) => absolute,
  );
  const readElsewhere = groupBy(elsewhere, ({ absolute }) => absolute);
  for (const unit of unique([...read.keys(), ...readElsewhere.keys()].map(unitOf)))
    if (units.has(unit)) cached(loaded, unit, load);

  const own = [...loaded.values()].flatMap((unit) => unit.own);
  const broughtIn = collect([...read], ([absolute, readings]) =>
    given.has(absolute) ? undefined : { ...joinParts(readings), isBroughtIn: true, readBy: readersOf(readings) },
  );
  const linked = own.map((file) =>
    merge(file, read.get(file.absolute) ?? [], readElsewhere.get(file.absolute) ?? [], workspace),
  );
  return { linked: [...linked, ...broughtIn], alone: inputs.filter(({ absolute }) => !loaded.has(unitOf(absolute))) };
}

/** Lazily loads inputs whose units are independent: they read no other file, and no other unit reads them. */
export function* loadAlone(inputs: readonly InputFile[], cache: FileCache): Generator<LoadedFile> {
  for (const unit of groupBy(inputs, ({ absolute }) => unitOf(absolute)).values()) {
    cache.shrinkTo(0);
    yield* loadUnit(unit, cache).own;
  }
}

/** Yields every loaded file. Units that read other files are all loaded first, so that a shared file has the results of each. */
export function* loadEach(
  inputs: readonly InputFile[],
  workspace: Workspace,
  elsewhere?: readonly Mergeable[],
): Generator<LoadedFile> {
  const cache = new FileCache(inputs, workspace);
  const { linked, alone } = loadLinked(inputs, cache, (file) => file, { elsewhere });
  yield* linked.splice(0);
  yield* loadAlone(alone, cache);
}

/** Loads all inputs at once, sorted by path. A file that cannot be read is `failed`, and does not stop the others. */
export function loadFiles(
  inputs: readonly InputFile[],
  workspace: Workspace,
  elsewhere?: readonly Mergeable[],
): LoadedFile[] {
  return [...loadEach(inputs, workspace, elsewhere)].sort((a, b) => compareText(a.path, b.path));
}

export function policiesOf(files: readonly LoadedFile[]): Policy[] {
  return files.flatMap(({ policies }) => policies);
}

export function deploymentOf(files: readonly LoadedFile[]): Deployment {
  return combine(files.flatMap((file) => file.parts ?? file).map(({ deployment }) => deployment));
}

export function failuresOf(files: readonly FileStatus[]): string[] {
  return files.flatMap(({ status, path: shown, reason = "" }) => (status === "failed" ? [`${shown}: ${reason}`] : []));
}

/** Syntax errors as `file:line:column: message`, for commands such as `diff` that have no findings to report them in. */
export function faultsOf(files: readonly Mergeable[]): string[] {
  return files.flatMap(({ faults }) => faults.map(({ span, message }) => `${formatPlace(placeOf(span))}: ${message}`));
}

/** Returns a function that rereads a file by its displayed path, for reports to quote. A deleted file reads as empty. */
export function sourceReader({ cwd, tree }: Workspace): (file: string) => Source {
  return memoizeLast((file) => ({ path: file, text: textIn(tree, path.resolve(cwd, file)) }));
}
