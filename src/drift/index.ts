// The `drift` command's work: compares the copies of each file across version folders, by the access that they give.
import path from "node:path";
import { hasChange } from "../diff/changes.js";
import { mayReadOthers } from "../readers/formats.js";
import { collect, compareText, unique } from "../support/collections.js";
import { placeOf } from "../support/source.js";
import { IGNORED, type LoadedFile } from "../workspace/files.js";
import { checkGiven } from "../workspace/paths.js";
import type { Workspace } from "../workspace/workspace.js";
import { Grouping, type Copy, type Group } from "./grouping.js";
import { faultIn, foldersOf, loadVersion, withoutPartitions, type Version } from "./versions.js";
import { holdsAccess } from "../diff/load-pair.js";

export interface Unparsed {
  readonly member: string;
  readonly file: string;
  readonly line: number;
  readonly reason: string;
}

/** How the copies of one file, or of one Terraform module's folder, differ across the versions. */
export interface FileDrift {
  readonly path: string;
  readonly groups: readonly Group[];
  readonly missing: readonly string[];
  readonly unparsed: readonly Unparsed[];
  /** The assumptions that were made in judging two copies to give the same access. */
  readonly notes: readonly string[];
  /** Whether any version gains (or loses) access compared with the one before. Adding or removing the file counts. */
  readonly gains: boolean;
  readonly loses: boolean;
}

export interface Drift {
  readonly folders: readonly string[];
  readonly ignoresPartition: boolean;
  readonly files: readonly FileDrift[];
}

function copyIn(version: Version, files: readonly LoadedFile[]): Copy {
  const [only, ...more] = files;
  // A module or nested stack may read other files, so two copies with equal text may differ in access and are always compared.
  const isAlone = only && more.length === 0 && !mayReadOthers(only.source);
  const text = isAlone ? `${only.policies.map(({ kind }) => kind).join()}\n${only.source.text}` : `\0${version.name}`;
  return { version, files, text };
}

/** Whether a copy is ignored by the configuration or is unreadable. Such a copy counts as neither present nor missing. */
function isPassedOver(files: readonly LoadedFile[]): boolean {
  return files.some(({ status }) => status === "failed") || files.every(({ reason }) => reason === IGNORED);
}

async function driftOf(name: string, versions: readonly Version[], errors: string[]): Promise<FileDrift> {
  const grouping = new Grouping(name);
  const [missing, unparsed, isThere]: [string[], Unparsed[], boolean[]] = [[], [], []];
  for (const version of versions) {
    const files = version.units.get(name);
    if (files && isPassedOver(files)) continue;
    const [fault] = collect(files ?? [], faultIn);
    if (fault) {
      const { file, line } = placeOf(fault.span);
      unparsed.push({ member: version.name, file, line, reason: fault.message });
      continue;
    }
    isThere.push(files !== undefined);
    if (files) await grouping.add(copyIn(version, files));
    else missing.push(version.name);
  }
  errors.push(...grouping.errors);
  const turnsTo = (state: boolean): boolean => isThere.some((each, at) => each === state && isThere[at - 1] === !state);
  return {
    path: name,
    groups: grouping.groups(),
    missing,
    unparsed,
    notes: unique(grouping.notes),
    gains: turnsTo(true) || grouping.steps.some((diff) => hasChange(diff, "gained")),
    loses: turnsTo(false) || grouping.steps.some((diff) => hasChange(diff, "lost")),
  };
}

export async function findDrift(
  paths: readonly string[],
  given: Workspace,
  ignoresPartition: boolean,
): Promise<{ drift: Drift; errors: string[] }> {
  const workspace = ignoresPartition ? { ...given, tree: withoutPartitions(given.tree) } : given;
  const folders = foldersOf(paths, workspace);
  const versions = folders.map((folder) => loadVersion(folder, path.basename(folders[0] ?? ""), workspace));
  checkGiven(versions, workspace);
  const names = unique(
    versions.flatMap(({ units }) => [...units].filter(([, own]) => own.some(holdsAccess)).map(([name]) => name)),
  );
  const [files, errors]: [FileDrift[], string[]] = [[], versions.flatMap((version) => version.errors)];
  for (const name of names.sort(compareText)) files.push(await driftOf(name, versions, errors));
  if (files.length + errors.length === 0) errors.push(`no policy or Kubernetes role found in ${folders.join(", ")}.`);
  return { drift: { folders, ignoresPartition, files }, errors: unique(errors) };
}

export function hasDrift({ files }: Drift, direction: "gained" | "lost" | "any" | "never"): boolean {
  return files.some(
    ({ gains, loses }) => ({ gained: gains, lost: loses, any: gains || loses, never: false })[direction],
  );
}
