// Opens the workspace that every command starts from: the file tree, the configuration, and the `--var` values.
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
import type { InputFile } from "./discover.js";

export interface GivenOptions {
  /** Values as `NAME=VALUE`, like `--var`. They override the values in `varFiles`. */
  vars?: readonly string[] | undefined;
  /** Files of values, like `--var-file`. A later file overrides an earlier file. */
  varFiles?: readonly string[] | undefined;
}

/** Splits `NAME=VALUE` at the first `=` outside brackets, because NAME may be an expression such as `tags["a=b"]`. */
function parsePair(pair: string): GivenValue {
  let depth = 0;
  for (const { 0: char, index } of pair.matchAll(/[=([{}\])]/g)) {
    if (char !== "=") depth += "([{".includes(char) ? 1 : -1;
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

function readGiven({ vars = [], varFiles = [] }: GivenOptions, cwd: string, tree: Tree): Given | undefined {
  const values = [...varFiles.flatMap((file) => readValuesFile(sourceOf(file, cwd, tree))), ...vars.map(parsePair)];
  return values.length > 0 ? new Given(values) : undefined;
}

/** Errors for values that nothing used: one for `--var`, and one per `--var-file`. Call after all files are loaded. */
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
  /** Treat every bare document (a file that is just one policy) as this kind of policy. */
  kind?: PolicyKind;
}

/** Options that only policy-lint's own commands set. They are not part of the library's API. */
export interface TreeOptions {
  /** Called with the path of each file that is read from the disk. */
  onRead?: ((file: string) => void) | undefined;
  onLoad?: Workspace["onLoad"];
  /** The tree to read files from, such as a git snapshot. Default: the disk. */
  tree?: Tree | undefined;
  /** A folder to search upwards from for `policy-lint.json`, before searching upwards from `cwd`. */
  configFrom?: string;
}

/** Where files come from, and how they are to be read. */
export interface Workspace {
  readonly cwd: string;
  readonly config: Config;
  /** Finds and reads the configuration in another tree, such as a review's base commit, with the same options. */
  readonly configIn: (tree: Tree) => Config;
  readonly kind: PolicyKind | undefined;
  readonly tree: Tree;
  /** Treat each variable or parameter that has a default as having that value, rather than as an unknown. */
  readonly usesDefaults?: boolean;
  /** Load a file that a unit refers to even if it is ignored or in `node_modules`, since the unit still deploys it. */
  readonly loadsAllRead?: boolean;
  /** Whether to leave the download of a unit's call, such as `module.app`, unread: the other side of a comparison lacks it. */
  readonly withholds?: ((unit: string, address: string) => boolean) | undefined;
  /** The values of `--var` and `--var-file`. */
  readonly given?: Given | undefined;
  /** Called before each unit is loaded, with its files and with all the files that are being loaded. */
  readonly onLoad?: ((unit: readonly InputFile[], all: readonly InputFile[]) => void) | undefined;
}

function findConfig(folders: readonly string[], tree: Tree): string | undefined {
  return folders
    .flatMap(ancestorsOf)
    .map((ancestor) => path.join(ancestor, CONFIG_NAME))
    .find((file) => exists(tree, file));
}

export function openWorkspace(options: WorkspaceOptions & TreeOptions): Workspace {
  const { config: named, kind, configFrom, onLoad } = options;
  if (kind && !POLICY_KINDS.includes(kind))
    throw new InputError(`${code(kind)} is not a kind of policy. The kinds are ${codeList(POLICY_KINDS)}.`);
  const cwd = path.resolve(options.cwd ?? ".");
  const tree = options.tree ?? diskTree(cwd, options.onRead);
  if (named) tree.trust(path.resolve(cwd, named));
  const configIn = (own: Tree): Config => {
    const file = named ?? findConfig([configFrom ?? [], cwd].flat(), own);
    return file ? readConfig(path.resolve(cwd, file), cwd, own) : { folder: cwd };
  };
  return { cwd, kind, tree, config: configIn(tree), configIn, given: readGiven(options, cwd, tree), onLoad };
}
