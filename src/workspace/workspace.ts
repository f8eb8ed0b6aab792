import path from "node:path";
import { POLICY_KINDS, type PolicyKind } from "../policy/model.js";
import { Given, type GivenValue } from "../readers/given.js";
import { readValuesFile } from "../readers/values-file.js";
import { groupBy } from "../support/collections.js";
import { causeOf, InputError } from "../support/errors.js";
import { ancestorsOf, displayPath } from "../support/paths.js";
import { code, codeList } from "../support/phrases.js";
import type { Source } from "../support/source.js";
import { didYouMean } from "../support/spelling.js";
import { diskTree } from "../tree/disk.js";
import { exists, readText, type Tree } from "../tree/tree.js";
import { CONFIG_NAME, readConfig, type Config } from "./config.js";

// From `--var` and `--var-file` to the values of a run, and what is wrong with those that nothing takes.

export interface GivenOptions {
  /** Each is `NAME=VALUE`. These win over the files. */
  vars?: readonly string[] | undefined;
  /** A later one wins. */
  varFiles?: readonly string[] | undefined;
}

/** A name may be a whole expression, with `=` inside its brackets. */
function parsePair(pair: string): GivenValue {
  let depth = 0;
  for (const { 0: mark, index } of pair.matchAll(/[=([{}\])]/g)) {
    if (mark !== "=") depth += "([{".includes(mark) ? 1 : -1;
    else if (depth === 0 && index > 0) return { name: pair.slice(0, index).trim(), value: pair.slice(index + 1) };
  }
  throw new InputError(`--var takes NAME=VALUE, not ${code(pair)}.`);
}

function sourceOf(file: string, cwd: string, tree: Tree): Source {
  const [shown, absolute] = [displayPath(cwd, file), path.resolve(cwd, file)];
  tree.trust(absolute);
  try {
    return { path: shown, text: readText(tree, absolute) };
  } catch (error) {
    throw new InputError(`${shown}: ${causeOf(error)}`);
  }
}

export function readGiven({ vars = [], varFiles = [] }: GivenOptions, cwd: string, tree: Tree): Given | undefined {
  const values = [...varFiles.flatMap((file) => readValuesFile(sourceOf(file, cwd, tree))), ...vars.map(parsePair)];
  return values.length > 0 ? new Given(values) : undefined;
}

/** Once everything has been read. One line for the command line, and one for each file. */
export function unusedValueErrors(given: Given | undefined): string[] {
  if (!given) return [];
  return [...groupBy(given.unused(), ({ file }) => file ?? "--var")].map(([origin, values]) => {
    const names = values.map(({ name }) => name);
    const hint = didYouMean(values[0].name, given.lacking);
    return `${origin}: nothing in the paths uses ${codeList(names, 10, "or")}.${hint}`;
  });
}

export interface WorkspaceOptions extends GivenOptions {
  /** What relative paths start from. Default: the process's working folder. */
  cwd?: string;
  /** A configuration file, or `false` for none and no default baseline. Default: the nearest `policy-lint.json`. */
  config?: string | false;
  /** The kind of every bare document. */
  kind?: PolicyKind;
}

/** What a command decides, and no user of the library. */
export interface TreeOptions {
  /** Told of each file that is read from the disk. */
  onRead?: ((file: string) => void) | undefined;
  /** Default: the disk. */
  tree?: Tree | undefined;
  /** The folder from which the configuration is looked for, before `cwd`. */
  configFrom?: string;
}

/** Where files come from, and how they are to be read. */
export interface Workspace {
  readonly cwd: string;
  readonly config: Config;
  /** The configuration that the same options find in another tree. */
  readonly configIn: (tree: Tree) => Config;
  readonly kind: PolicyKind | undefined;
  readonly tree: Tree;
  /** Takes each variable or parameter that has a default to be just that. */
  readonly usesDefaults?: boolean;
  /** A file that a unit reads is loaded even if it is ignored, or in `node_modules`, since the unit still deploys it. */
  readonly loadsAllRead?: boolean;
  /** The values of `--var` and `--var-file`. */
  readonly given?: Given | undefined;
}

function findConfig(folders: readonly string[], tree: Tree): string | undefined {
  return folders
    .flatMap(ancestorsOf)
    .map((ancestor) => path.join(ancestor, CONFIG_NAME))
    .find((file) => exists(tree, file));
}

export function openWorkspace({
  cwd: given = ".",
  config: named,
  kind,
  onRead,
  tree: chosen,
  configFrom,
  ...values
}: WorkspaceOptions & TreeOptions): Workspace {
  if (kind && !POLICY_KINDS.includes(kind))
    throw new InputError(`${code(kind)} is not a kind of policy. The kinds are ${codeList(POLICY_KINDS)}.`);
  const cwd = path.resolve(given);
  const tree = chosen ?? diskTree(cwd, onRead);
  if (named) tree.trust(path.resolve(cwd, named));
  const configIn = (own: Tree): Config => {
    const file = named ?? findConfig([configFrom ?? [], cwd].flat(), own);
    return file ? readConfig(path.resolve(cwd, file), cwd, own) : { folder: cwd };
  };
  return { cwd, kind, tree, config: configIn(tree), configIn, given: readGiven(values, cwd, tree) };
}
