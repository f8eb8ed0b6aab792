import { collect } from "../../support/collections.js";
import { unlessUnreadable } from "../../support/errors.js";
import type { Tree } from "../../tree/tree.js";
import { configuredKind, isIgnored, type Config } from "../../workspace/config.js";
import type { Workspace } from "../../workspace/workspace.js";
import { isSame, pathsOf, type FileChange, type Trees } from "./repository.js";

export interface Configs {
  /** The configuration at the merge base. If it cannot be read there, it counts as empty. */
  readonly base: Config;
  /** The configuration for loading each side. Both are the current one, unless `ignore`, `kinds` or `families` changed. */
  readonly old: Config;
  readonly now: Config;
}

function configAtBase(workspace: Workspace, changes: readonly FileChange[], old: Tree): Config {
  const changed = new Set(pathsOf(changes));
  const treeFor = (file: string): Tree => (changed.has(file) ? old : workspace.tree);
  const tree: Tree = {
    ...workspace.tree,
    locate: (file) => treeFor(file).locate(file),
    read: (file) => treeFor(file).read(file),
  };
  return unlessUnreadable(() => workspace.configIn(tree)) ?? { folder: workspace.config.folder };
}

/** The `families` globs that both configurations have, plus the exclusions (`!glob`) that either has. */
function sharedFamilies(base: Config, config: Config): string[] {
  const [before = [], after = []] = [base.folder === config.folder ? base.families : [], config.families];
  const isExclusion = (glob: string): boolean => glob.startsWith("!");
  return [...after.filter((glob) => isExclusion(glob) || before.includes(glob)), ...before.filter(isExclusion)];
}

/** Picks each side's configuration, so that a change cannot hide its access by editing `ignore`, `kinds` or `families`. */
export function configsOf(workspace: Workspace, changes: readonly FileChange[], trees: Trees): Configs {
  const [{ config }, base] = [workspace, configAtBase(workspace, changes, trees.old)];
  const settingsOf = ({ folder, ignore, kinds, families }: Config): string =>
    JSON.stringify([folder, ignore, kinds, families]);
  if (settingsOf(base) === settingsOf(config)) return { base, old: config, now: config };

  // When a file is renamed, the change may update its `ignore` or `kinds` entry to the new path, and that is honoured.
  const formerPaths = new Map(
    collect(changes, ({ old, now }) => (old && now && old !== now ? [[now, old] as const] : undefined)),
  );
  const wasIgnored = (file: string): boolean => {
    const former = formerPaths.get(file);
    const isOnlyMoved = former !== undefined && isSame(trees.old.listing.get(former), trees.now.listing.get(file));
    return isIgnored(base, file) || (isOnlyMoved && isIgnored(base, former));
  };
  const movedAlong = new Set(
    collect([...formerPaths], ([now, old]) => (isIgnored(config, now) && wasIgnored(now) ? old : undefined)),
  );
  const ignores = (file: string): boolean => movedAlong.has(file) || (isIgnored(config, file) && wasIgnored(file));
  const kindNow = (file: string): ReturnType<typeof configuredKind> => {
    const kind = configuredKind(config, file);
    return kind === configuredKind(base, formerPaths.get(file) ?? file) ? kind : configuredKind(base, file);
  };
  const shared = { ...config, families: sharedFamilies(base, config) };
  return {
    base,
    old: { ...shared, treatment: { ignores, kindOf: (file) => configuredKind(base, file) } },
    now: { ...shared, treatment: { ignores, kindOf: kindNow } },
  };
}
