// Finds the units that a change touches, and loads each of them at the merge base and after the change.
import path from "node:path";
import type { Sides } from "../diff/index.js";
import { formatOf, isHclFormat, isTerraformFile, isVariablesFile } from "../readers/formats.js";
import { collect, unique, without } from "../support/collections.js";
import { relativePath } from "../support/paths.js";
import { exists } from "../tree/tree.js";
import { isIgnored } from "../workspace/config.js";
import type { LoadedFile } from "../workspace/files.js";
import { failuresOf, hasSettledKind, type Mergeable } from "../workspace/load.js";
import { unitOf } from "../workspace/unit.js";
import type { Workspace } from "../workspace/workspace.js";
import { linksIn, withLinks } from "./git/changes.js";
import { configsOf, Loader, type Configs, type Loaded, type Side } from "./git/loader.js";
import { movedUnits, withMoves } from "./git/moves.js";
import { pathsOf, type FileChange, type Trees, type Versions } from "./git/repository.js";
import { scopeOf } from "./git/scope.js";
import { likelyImporters, producersOf } from "./importers.js";
import { editsOnlyLayout } from "./layout-edits.js";
import { filesOfUnit, isRootModule, likelyReaders, unitsSetBy } from "./readers.js";
import { noRoots, reviewRoots, type Roots } from "./root-modules.js";
import { kustomizedChanges, repointedFolders, unreadChanges } from "./unread-changes.js";
import { changedValues, HOLDS_NO_VALUES } from "./values/index.js";

/** `old` and `now` are the files of the units that are held whole. `F` is what is kept of each file of the others. */
export interface ChangeSet<F extends Mergeable = Mergeable> extends Sides {
  readonly earlier: Roots<F>;
  /** The files of both kinds of unit. One that several units read may be listed for each. */
  readonly all: Readonly<Record<Side, readonly Mergeable[]>>;
  /** A file's path from the repository's root. For a renamed file, both the old and the new version get the new path. */
  readonly nameOf: (file: Pick<LoadedFile, "absolute">) => string;
  /** Like `nameOf`, but a Terraform file gets its module's path, so that a finding may move among the module's files. */
  readonly homeOf: (file: Pick<LoadedFile, "absolute">) => string;
  /** Whether the paths on the command line include this file, and the configuration does not ignore it. */
  readonly isInScope: (absolute: string) => boolean;
  /** Every changed file in the repository, whether or not it holds a policy. */
  readonly changes: readonly FileChange[];
  readonly trees: Trees;
  readonly configs: Configs;
  /** Whether a file is ignored or vendored, and was loaded only because a reviewed unit reads it. */
  readonly isSkipped: (absolute: string) => boolean;
  /** The files to report findings for: the versions after the change, loaded with `ignore` and `kinds` as the change sets them. */
  readonly linted: readonly LoadedFile[];
  readonly errors: readonly string[];
}

/** With `keep`, each unchanged root module is compared as soon as it is loaded, and only what `keep` gives of its files stays. */
export function readChangeSet<F extends Mergeable>(
  versions: Versions,
  paths: readonly string[],
  workspace: Workspace,
  keep?: (file: LoadedFile) => F,
): ChangeSet<F> {
  const [{ cwd, config }, { top, trees }] = [workspace, versions];
  // A partial clone downloads files on demand. Asking for all changed files up front makes that one download.
  for (const tree of [trees.old, trees.now])
    tree.prepare(pathsOf(versions.changes).filter((file) => !HOLDS_NO_VALUES.test(file)));
  const links = linksIn(trees);
  const changes = withLinks(withMoves(versions.changes, trees), links, trees);
  const [scope, configs] = [scopeOf(paths, cwd, versions, changes), configsOf(workspace, changes, trees)];
  const isInScope = (absolute: string): boolean => scope.includes(absolute) && !isIgnored(configs.now, absolute);
  const isEntered = (file: string): boolean => scope.reachesInto(file) && !isIgnored(configs.now, file);
  // As in a lint, a file behind a symlink to a folder counts only if a path on the command line goes through that symlink.
  const touched = changes.filter(
    (change) =>
      (change.through === undefined || scope.goesThrough(change.through)) && pathsOf([change]).some(isInScope),
  );

  const moved = movedUnits(changes, trees);
  const workspaceOf = (side: Side): Workspace => ({
    ...workspace,
    config: configs[side],
    tree: trees[side],
    loadsAllRead: true,
  });
  const loader = new Loader(scope.isForeign, { old: workspaceOf("old"), now: workspaceOf("now") }, moved);
  const changed = pathsOf(changes);
  const [isChanged, isTouched] = [new Set(changed), new Set(pathsOf(touched))];
  const isWanted = (unit: string): boolean => [unit, ...filesOfUnit(unit, trees.now)].some(isInScope);
  const own = unique([
    ...[...isTouched].filter(loader.isCandidate).map(unitOf),
    ...unique(changed.filter(isTerraformFile).map(unitOf)).filter(isWanted),
    ...loader.manifestsBeside([...isTouched]),
    ...unitsSetBy([...isTouched], trees),
    ...unitsSetBy(changed, trees).filter(isWanted),
  ]);
  const effective = pathsOf(changes.filter((change) => !editsOnlyLayout(change, trees)));
  // Also review each unit that reads a changed file, if the command's paths include either the unit or the file.
  const likely = without(likelyReaders(effective, trees.now), own);
  // The same goes for each unit whose access depends on the outputs of a changed unit.
  const reached = unique([...effective.map(unitOf), ...unitsSetBy(effective, trees), ...likely]);
  const importers = without(likelyImporters(reached, trees), own);
  const isAffected = (unit: string, loaded: Loaded): boolean => {
    const counts = (file: string): boolean => isTouched.has(file) || (isChanged.has(file) && isWanted(unit));
    const reads = ({ absolute, readBy }: LoadedFile): boolean =>
      readBy?.includes(unit) === true && [absolute, trees.now.locate(absolute).real].some(counts);
    const imports = (side: Side): boolean =>
      producersOf(unit, loaded[side]).some((file) => counts(file) || counts(trees[side].locate(file).real));
    return (
      [...loaded.old, ...loaded.now].some(reads) || (importers.includes(unit) && (imports("old") || imports("now")))
    );
  };
  const terms = {
    unitName: (unit: string, side: Side) => relativePath(top, (side === "old" && moved.get(unit)) || unit) || ".",
    underDefaults: (wanted: readonly string[]) => loader.load(wanted, { usesDefaults: true }),
  };
  // Where the configuration decides how a file counts, its readers must be seen together with it.
  const holdsAll = configs.now !== config || own.some((unit) => hasSettledKind(unit, workspace));
  const others = unique([...likely, ...importers]);
  const staysPut = (unit: string): boolean => loader.withCounterparts([unit]).length === 1;
  const roots = keep && !holdsAll ? others.filter((unit) => staysPut(unit) && isRootModule(unit, trees.now)) : [];
  const earlier = keep ? reviewRoots(roots, { ...terms, loader, cwd, isAffected, keep }) : noRoots<F>();
  const held = without(others, roots);
  const first = loader.load([...own, ...held], { elsewhere: earlier });
  const units = [...own, ...held.filter((unit) => isAffected(unit, first))];
  const sides = units.length === own.length + held.length ? first : loader.load(units, { elsewhere: earlier });
  const all = { old: [...sides.old, ...earlier.old], now: [...sides.now, ...earlier.now] };

  const renamed = new Map(changes.map((change) => [change.old, change.now]));
  const read = new Set([...all.old, ...all.now].map(({ absolute }) => absolute));
  const isCompared = new Set(
    collect([...all.old, ...all.now], ({ absolute, policies }) =>
      policies.length > 0 && !isHclFormat(formatOf({ path: absolute, text: "" })) ? absolute : undefined,
    ),
  );
  const around = {
    cwd,
    top,
    isRead: (file: string) => read.has(file),
    isOnDisk: (file: string) => exists(versions.settingsTree, file),
  };
  // A changed path that we cannot read, like a submodule, is reported if a reviewed module may use it, even if outside the paths
  // on the command line.
  const isUsed = (file: string, { isSubmodule }: FileChange): boolean =>
    isSubmodule || Object.values(trees).some((tree) => tree.locate(file).kind === "outside")
      ? isEntered(file) || likelyReaders([path.join(file, "any")], trees.now).some(isWanted)
      : read.has(file) || unitsSetBy([file], trees).some(isWanted);
  const used = changes.filter((change) =>
    pathsOf([change]).some((file) => !isTouched.has(file) && isUsed(file, change)),
  );
  // A module that moved is compared with its old values, so its old `.tfvars` need no entry of their own.
  const movedWithModule = (file: string): boolean => isVariablesFile(file) && moved.has(path.dirname(file));
  const uncertain = [
    ...scope.missing.map(({ file, reason }) => ({ file, line: 1, cause: `Nothing was compared here: ${reason}.` })),
    ...unreadChanges([...touched, ...used], trees, around),
    ...repointedFolders(
      links.filter(({ link }) => isEntered(link)),
      trees,
      around,
    ),
    ...kustomizedChanges([...isTouched], trees, { cwd, top }),
    ...changedValues(
      changes.filter((change) =>
        pathsOf([change]).some((file) => !scope.isForeign(file) && !isCompared.has(file) && !movedWithModule(file)),
      ),
      {
        cwd,
        trees,
        search: (name, pattern) =>
          trees.now.search(
            (file) => name.test(file) && loader.isCandidate(file),
            ({ text }) => pattern.test(text),
          ),
        load: (unit) => loader.loadOn("now", [unit]),
        readersOf: (file) =>
          collect(all.now, ({ absolute, readBy, isBroughtIn, unit }) =>
            absolute === file ? (readBy ?? (isBroughtIn ? unit : undefined)) : undefined,
          ),
        isWanted: (file, unit) => isTouched.has(file) || isWanted(unit),
      },
    ),
  ];
  const asConfigured =
    configs.now === config
      ? sides.now
      : loader.loadOn("now", loader.withCounterparts(units), { config, withholds: sides.withholding?.now });
  const linted = asConfigured.filter(({ absolute }) => !loader.isSkipped(absolute) && !isIgnored(config, absolute));
  return {
    ...sides,
    nameOf: ({ absolute }) => relativePath(top, renamed.get(absolute) ?? absolute),
    homeOf: ({ absolute }) =>
      relativePath(top, moved.get(unitOf(absolute)) ?? unitOf(renamed.get(absolute) ?? absolute)),
    ...terms,
    earlier,
    all,
    besides: { uncertain },
    isInScope,
    changes,
    trees,
    configs,
    isSkipped: loader.isSkipped,
    linted,
    errors: [
      ...scope.missing.map(({ file, reason }) => `${file}: ${reason}`),
      ...failuresOf([...linted, ...earlier.now.filter(({ absolute }) => !loader.isSkipped(absolute))]),
    ],
  };
}
