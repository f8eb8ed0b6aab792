// Handles `FILE#PATTERN` arguments, which pick holders and policies by name. All matches are merged into one holder, a "pool".
import path from "node:path";
import { namesOf, pick, pickablesOf, type Pickable } from "../deployment/picking.js";
import { poolOf, type Pool, type PoolOptions } from "../deployment/pool.js";
import { isTerraformFile } from "../readers/formats.js";
import { code, codeList } from "../support/phrases.js";
import { discover, inputFor, isPath, type Origin } from "./discover.js";
import type { LoadedFile } from "./files.js";
import { deploymentOf, policiesOf } from "./load.js";
import { namesIn } from "../tree/tree.js";
import type { Workspace } from "./workspace.js";

export interface Selector {
  /** The whole argument, such as `roles.yaml#Controller*`. */
  readonly argument: string;
  readonly path: string;
  readonly pattern: string;
}

const MAX_NAMES = 100;

/** Parses `FILE#PATTERN`. Undefined if there is no `#`, or if it is part of a real path or of a glob that finds files. */
export function selectorIn(argument: string, origin: Origin): Selector | undefined {
  if (!argument.includes("#") || isPath(argument, origin)) return undefined;
  const ways = [...argument.matchAll(/(?<=.)#/g)]
    .map(({ index }) => ({ argument, path: argument.slice(0, index), pattern: argument.slice(index + 1) }))
    .reverse();
  const isFile = (given: string): boolean =>
    given === "-" || (isPath(given, origin) && origin.tree.locate(path.resolve(origin.cwd, given)).kind !== "folder");
  const finds = (given: string): boolean => discover([given], origin).inputs.some(({ failure }) => !failure);
  const onFile = ways.find((way) => isFile(way.path));
  return onFile ?? (finds(argument) ? undefined : (ways.find((way) => finds(way.path)) ?? ways[0]));
}

/** The paths to load for a selector. A `.tf` file brings its whole module, since any file there may attach a policy. */
export function pathsOf({ path: given }: Selector, { cwd, tree }: Workspace): string[] {
  if (!isTerraformFile(given) || /[*?]/.test(given)) return [given];
  const folder = path.dirname(given);
  tree.trust(path.resolve(cwd, folder));
  const names = namesIn(tree, path.resolve(cwd, folder)).filter((name) => isTerraformFile(name) && name[0] !== ".");
  // The user did not name the module's other files, so skip any that is a link out of the repository.
  const neighbours = names.filter((name) => tree.locate(path.resolve(cwd, folder, name)).kind === "file");
  return [given, ...neighbours.map((name) => path.join(folder, name))];
}

function pickablesIn(files: readonly LoadedFile[]): Pickable[] {
  return pickablesOf(deploymentOf(files), policiesOf(files));
}

/** The roles, policies and so on that `FILE#PATTERN` names. If a `.tf` FILE has no match, the rest of its module is searched. */
export function pickIn(files: readonly LoadedFile[], { path: given, pattern }: Selector, cwd: string): Pickable[] {
  const [picked, { absolute }] = [pick(pickablesIn(files), pattern), inputFor(cwd, given)];
  const named = isTerraformFile(given) ? files.find((file) => file.absolute === absolute) : undefined;
  const own = picked.filter(({ span }) => span?.source.path === named?.source.path);
  return named && own.length > 0 ? own : picked;
}

export function nothingPicked(files: readonly LoadedFile[], { path: given, pattern }: Selector): string {
  const names = namesOf(pickablesIn(files));
  const choices = names.length > 0 ? `The names are ${codeList(names, MAX_NAMES)}.` : "It has none.";
  return `${given}: no policy or holder is named ${code(pattern)}. ${choices}`;
}

/** The name to show for what a selector picked: its name if there is exactly one, and otherwise the pattern. */
export function nameOfPool(picked: readonly Pickable[], { pattern }: Selector): string {
  const holders = picked.filter(({ holder }) => holder);
  const [only, ...more] = namesOf(holders.length > 0 ? holders : picked);
  return only !== undefined && more.length === 0 ? only : pattern;
}

/** Cuts `files` down to the picked policies. Files that failed to load or parse stay, since they may hold more matches. */
export function pooled(
  files: readonly LoadedFile[],
  picked: readonly Pickable[],
  options: PoolOptions,
): { files: LoadedFile[]; pool: Pool } {
  const pool = poolOf(deploymentOf(files), picked, options);
  const included = new Set(pool.policies);
  const spans = [...picked.map(({ span }) => span), ...pool.policies.map(({ document }) => document.span)];
  const paths = new Set(spans.map((span) => span?.source.path));
  const units = new Set(files.filter(({ source }) => paths.has(source.path)).map(({ unit }) => unit));
  const kept = files.filter(({ unit, status, faults }) => units.has(unit) || status === "failed" || faults.length > 0);
  return {
    pool,
    files: kept.map((file) => ({
      ...file,
      policies: file.policies.filter((policy) => included.has(policy)),
      deployment: pool.deployment,
      parts: undefined,
    })),
  };
}
