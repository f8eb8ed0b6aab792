import path from "node:path";
import { POLICY_KINDS, type PolicyKind } from "../policy/model.js";
import type { Given } from "../readers/given.js";
import { InputError } from "../support/errors.js";
import { ancestorsOf } from "../support/paths.js";
import { code, codeList } from "../support/phrases.js";
import { CONFIG_NAME, readConfig, type Config } from "./config.js";
import { readGiven, type GivenOptions } from "./given.js";
import { diskTree } from "../tree/disk.js";
import { exists, type Tree } from "../tree/tree.js";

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
