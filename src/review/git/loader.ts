// Loads units at the merge base and after the change, under settings that the change itself cannot loosen.
import path from "node:path";
import { oneSidedDownloads, type Withholding } from "../../diff/remote-calls.js";
import { isTerraformFile, mentionsRbac } from "../../readers/formats.js";
import { collect, unique } from "../../support/collections.js";
import { unlessUnreadable } from "../../support/errors.js";
import { relativePath } from "../../support/paths.js";
import { namesIn, textIn, type Tree } from "../../tree/tree.js";
import { configuredKind, isIgnored, type Config } from "../../workspace/config.js";
import { inputFor, isSearchedFor } from "../../workspace/discover.js";
import { membershipOf } from "../../workspace/families.js";
import { isUnseen, type LoadedFile } from "../../workspace/files.js";
import { loadFiles, type Mergeable } from "../../workspace/load.js";
import type { Workspace } from "../../workspace/workspace.js";
import { filesOfUnit } from "../readers.js";
import { isSame, pathsOf, type FileChange, type Trees } from "./repository.js";

export interface Configs {
  /** The configuration at the merge base. If it cannot be read there, it counts as empty. */
  readonly base: Config;
  /** For loading the files before (`old`) and after (`now`) the change. Edits to `ignore`, `kinds` or `families` hide nothing. */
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

  // A renamed file keeps its place in `ignore` or `kinds` if the change updates its path there. For `ignore`, it must be unedited.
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

export type Side = "old" | "now";
export type Loaded = Record<Side, LoadedFile[]> & { readonly withholding?: Withholding };

interface LoadOptions {
  readonly usesDefaults?: boolean;
  /** The files as other units read them, which were loaded earlier. */
  readonly elsewhere?: Readonly<Record<Side, readonly Mergeable[]>>;
}

export class Loader {
  private readonly movedFrom: ReadonlyMap<string, string>;

  constructor(
    private readonly isForeign: (absolute: string) => boolean,
    private readonly workspaces: Readonly<Record<Side, Workspace>>,
    private readonly moved: ReadonlyMap<string, string>,
  ) {
    this.movedFrom = new Map([...moved].map(([from, to]) => [to, from]));
  }

  /** Whether a file is vendored or ignored. It gets no findings, but its policies still count in a module that reads it. */
  readonly isSkipped = (absolute: string): boolean =>
    this.isForeign(absolute) || isIgnored(this.workspaces.now.config, absolute);

  readonly isCandidate = (absolute: string): boolean =>
    Object.values(this.workspaces).some(({ tree }) => isSearchedFor(tree, absolute)) && !this.isSkipped(absolute);

  /** Loads the units on both sides. A module's files load together, so that its roles are linked to its policies. */
  load(units: readonly string[], { usesDefaults = false, elsewhere }: LoadOptions = {}): Loaded {
    const all = this.withCounterparts(units);
    const load = (withholding?: Withholding): Loaded => ({
      old: this.loadOn("old", all, { usesDefaults, withholds: withholding?.old }, elsewhere?.old),
      now: this.loadOn("now", all, { usesDefaults, withholds: withholding?.now }, elsewhere?.now),
    });
    const loaded = load();
    const withholding = oneSidedDownloads(loaded, (unit, side) => (side === "old" && this.moved.get(unit)) || unit);
    return withholding ? { ...load(withholding), withholding } : loaded;
  }

  private isNewCopy(unit: string): boolean {
    const { old, now } = this.workspaces;
    return filesOfUnit(unit, old.tree).length === 0 && membershipOf(now.config, unit) !== undefined;
  }

  withCounterparts(units: readonly string[]): string[] {
    return unique(units.flatMap((unit) => [unit, this.moved.get(unit) ?? this.movedFrom.get(unit) ?? unit]));
  }

  loadOn(
    side: Side,
    units: readonly string[],
    changed: Partial<Workspace> = {},
    elsewhere?: readonly Mergeable[],
  ): LoadedFile[] {
    const { tree, cwd } = this.workspaces[side];
    const files = units.flatMap((unit) => {
      const { kind } = tree.locate(unit);
      const own = kind === "folder" ? filesOfUnit(unit, tree) : kind === "missing" ? [] : [unit];
      // A module deploys all of its files, so it is skipped only if every one of its files is skipped.
      return own.some(this.isCandidate) ? own : [];
    });
    const inputs = files.sort().map((absolute) => inputFor(cwd, relativePath(cwd, absolute)));
    // A new version of a family is compared with an older version's folder, which has other downloads or none.
    const withholds = (unit: string, address: string): boolean =>
      changed.withholds?.(unit, address) === true || this.isNewCopy(unit);
    // People often ignore a file because it does not parse, so an ignored file that fails must not make the review uncertain.
    return loadFiles(inputs, { ...this.workspaces[side], ...changed, withholds }, elsewhere).filter(
      (file) => !isUnseen(file) || !this.isSkipped(file.absolute),
    );
  }

  /** The Kubernetes RBAC manifests in the same folders as changed ones: a changed binding may refer to an unchanged role. */
  manifestsBeside(files: readonly string[]): string[] {
    const trees = [this.workspaces.old.tree, this.workspaces.now.tree];
    const isManifest = (file: string): boolean =>
      this.isCandidate(file) &&
      !isTerraformFile(file) &&
      trees.some((tree) => mentionsRbac({ path: file, text: textIn(tree, file) }));
    return unique(files.filter(isManifest).map((file) => path.dirname(file)))
      .flatMap((folder) => namesIn(this.workspaces.old.tree, folder).map((name) => path.join(folder, name)))
      .filter(isManifest);
  }
}
