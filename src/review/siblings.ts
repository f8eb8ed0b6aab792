// Reviews a new version folder against its nearest sibling: `4.12/role.json` against `4.11/role.json` at the merge base.
// A family is a set of folders that are versions of one another, as the `families` setting lists them.
import path from "node:path";
import { isAtLeast, type Finding, type Severity } from "../../rules/finding.js";
import type { Sides } from "../diff/index.js";
import { recordOf, type FindingRecord } from "../lint/records.js";
import type { Finder } from "../lint/run-rules.js";
import { settingsFor, type Settings } from "../lint/settings.js";
import { hasPolicyExtension, mentionsRbac } from "../readers/formats.js";
import { collect, groupBy, memoize, unique, uniqueBy, type Some } from "../support/collections.js";
import { isOutside, relativePath } from "../support/paths.js";
import { ruleSetting } from "../workspace/config.js";
import { inputFor } from "../workspace/discover.js";
import { byNearness, membershipOf, versionsIn, type Membership } from "../workspace/families.js";
import type { LoadedFile } from "../workspace/files.js";
import { loadFiles } from "../workspace/load.js";
import { unitOf } from "../workspace/unit.js";
import { namesIn, type Tree } from "../tree/tree.js";
import type { ChangeSet } from "./change-set.js";
import { filesBehind } from "./git/changes.js";
import { filesOfUnit } from "./readers.js";

/** The files of a new version folder that were compared with those of a sibling version. Paths are for display. */
export interface NewCopies {
  readonly folder: string;
  readonly sibling: string;
  readonly files: readonly string[];
  /** The policy files that the sibling has and the new folder lacks, relative to the sibling's folder. */
  readonly leftOut: readonly string[];
}

export interface Siblings {
  /** The changed files. A file that git says came from a version folder other than the nearest counts as deleted and added. */
  readonly changeSet: ChangeSet;
  /** The files to diff, with the nearest version's file (`4.11/role.json`) as the old version of a new one (`4.12/role.json`). */
  readonly sides: Sides;
  /** The findings in `4.11/role.json`, say, filed under `4.12/role.json`, so that copied findings are not reported as new. */
  readonly records: readonly FindingRecord[];
  readonly copies: readonly NewCopies[];
}

/** A template or module in a new version folder, and the same one in the nearest existing version. Paths are absolute. */
interface Pair extends Membership {
  readonly unit: string;
  readonly own: readonly LoadedFile[];
  readonly sibling: string;
  readonly siblingUnit: string;
  /** The unit's files in the nearest version, which the diff uses as the "before". Empty if a rename already made them that. */
  readonly files: readonly LoadedFile[];
}

function partsOf(files: readonly LoadedFile[]): LoadedFile[] {
  return files.flatMap((file) => file.parts ?? [file]);
}

function filesAt(tree: Tree, unit: string): string[] {
  const module = filesOfUnit(unit, tree);
  return module.length > 0 || namesIn(tree, unit).length > 0
    ? module
    : [unit].filter(() => namesIn(tree, path.dirname(unit)).includes(path.basename(unit)));
}

/**
 * Whether a unit loaded without errors, and so can be compared across version folders. False for Kubernetes roles: all
 * manifests are diffed as one set, so adding `4.11`'s roles to the old side would make them look deleted.
 */
function isComparable(files: readonly LoadedFile[]): boolean {
  return (
    files.some(({ status }) => status === "linted") &&
    files.every(({ status, faults, source }) => status !== "failed" && faults.length === 0 && !mentionsRbac(source))
  );
}

/** Finds the sibling version of each new unit at the merge base, and loads the sibling's files. */
class SiblingFinder {
  /** Old paths of units whose rename is treated as a deletion plus an addition, such as `4.9/a` to `4.12/a` when `4.11/a` exists. */
  readonly unmoved = new Set<string>();
  private readonly versionsOf: (family: string) => string[];
  private readonly sources: ReadonlyMap<string, string>;

  constructor(
    private readonly changeSet: ChangeSet,
    private readonly settings: Settings,
  ) {
    this.versionsOf = memoize((family: string) => versionsIn(changeSet.trees.old, changeSet.configs.now, family));
    this.sources = new Map(partsOf(changeSet.old).map(({ unit }) => [changeSet.unitName(unit, "old"), unit]));
  }

  pairOf(unit: string, own: readonly LoadedFile[]): Pair | undefined {
    const { changeSet } = this;
    const config = changeSet.configs.now;
    const place = membershipOf(config, unit);
    if (!place || !isComparable(own) || filesAt(changeSet.trees.old, unit).length > 0) return undefined;
    const source = this.sources.get(changeSet.unitName(unit, "now"));
    const from = source === undefined ? undefined : membershipOf(config, source);
    // A file that moved within its version folder, or in from outside the family, is an ordinary rename and not a new copy.
    if (source !== undefined && (from?.family !== place.family || from.folder === place.folder)) return undefined;
    if (source !== undefined) this.unmoved.add(source);
    // A file added to a version folder that already existed gives that version new access, so it is reviewed as new.
    if (namesIn(changeSet.trees.old, place.folder).length > 0) return undefined;
    for (const sibling of byNearness(place.folder, this.versionsOf(place.family))) {
      const siblingUnit = path.join(sibling, place.name);
      const pair = { ...place, unit, own, sibling, siblingUnit };
      // The nearest version's template or module was renamed to this one, so its files are already on the old side of the diff.
      if (siblingUnit === source && this.unmoved.delete(source)) return { ...pair, files: [] };
      const files = this.loadUnit(siblingUnit);
      if (isComparable(files)) return { ...pair, files };
    }
    return undefined;
  }

  loadUnit(unit: string, usesDefaults = false): LoadedFile[] {
    return partsOf(this.load(filesAt(this.changeSet.trees.old, unit), usesDefaults)).filter(
      (file) => file.unit === unit,
    );
  }

  /** Summarises a new version folder, such as `4.19/`. `pairs` has each of its files, with that file's copy in one older folder. */
  copiesOf(pairs: Some<Pair>): NewCopies {
    const [[{ family, folder, sibling }], { old: oldTree, now: newTree }] = [pairs, this.changeSet.trees];
    const shown = (absolute: string): string => relativePath(this.settings.cwd, absolute) || ".";
    const isNearest = sibling === byNearness(folder, this.versionsOf(family))[0];
    // If `4.12/a.json` has no policy, report `4.11/a.json` as left out. Not so in a module: the policy may be in another file.
    const emptied = new Set(
      collect(partsOf(this.changeSet.now), ({ status, unit, absolute }) =>
        status === "skipped" && unit === absolute ? absolute : undefined,
      ),
    );
    const kept = filesBehind(newTree, folder)
      .map((rest) => folder + rest)
      .filter((file) => !emptied.has(file));
    const copied = new Set(kept.map((file) => path.join(sibling, relativePath(folder, file))));
    const absent = isNearest
      ? filesBehind(oldTree, sibling)
          .map((rest) => sibling + rest)
          .filter((file) => !copied.has(file))
      : [];
    const withPolicies = (files: readonly LoadedFile[]): string[] =>
      unique(
        collect(files, ({ status, isBroughtIn, absolute }) =>
          status === "linted" && !isBroughtIn ? absolute : undefined,
        ),
      );
    return {
      folder: shown(folder),
      sibling: shown(sibling),
      files: withPolicies(pairs.flatMap(({ own }) => own)).map(shown),
      leftOut: withPolicies(this.load(absent.filter(hasPolicyExtension))).map((file) => relativePath(sibling, file)),
    };
  }

  private load(files: readonly string[], usesDefaults = false): LoadedFile[] {
    const [{ settings }, { trees, configs }] = [this, this.changeSet];
    const inputs = files
      .filter((file) => !this.changeSet.isSkipped(file))
      .map((file) => inputFor(settings.cwd, relativePath(settings.cwd, file)));
    const base = { ...settings, config: configs.old, tree: trees.old };
    return loadFiles(inputs, { ...base, loadsAllRead: true, usesDefaults, withholds: () => true });
  }
}

/** Whether a finding is configured as more severe in `copy` (`4.12/a.json`) than `original` (`4.11/a.json`). If so, it is new. */
function isGraverIn(copy: string, original: string, { rule, severity }: Finding, settings: Settings): boolean {
  const levelIn = (file: string): Severity | "off" =>
    ruleSetting(settingsFor(settings, file).config, rule).level ?? severity;
  const [old, now] = [levelIn(original), levelIn(copy)];
  return now !== "off" && (old === "off" || !isAtLeast(old, now));
}

function recordsOf(
  pairs: readonly Pair[],
  { all: { old }, nameOf, homeOf }: ChangeSet,
  find: Finder,
  settings: Settings,
): FindingRecord[] {
  const counterparts = pairs.flatMap(({ folder, sibling, files }) =>
    files.map((file) => {
      const name = relativePath(sibling, file.absolute);
      return { file, absolute: isOutside(name) ? file.absolute : path.join(folder, name) };
    }),
  );
  // A module that `4.11` and `4.12` both call may already be among the `old` files. Skip it, or its findings would count twice.
  const compared = new Set(old.map(nameOf));
  return uniqueBy(counterparts, ({ absolute }) => absolute)
    .filter((copy) => !compared.has(nameOf(copy)))
    .flatMap((copy) =>
      find(copy.file)
        .filter((finding) => !isGraverIn(copy.absolute, copy.file.absolute, finding, settings))
        .map((finding) => recordOf(finding, homeOf(copy))),
    );
}

export function againstSiblings(original: ChangeSet, find: Finder, settings: Settings): Siblings {
  if (!original.configs.now.families?.length) return { changeSet: original, sides: original, records: [], copies: [] };
  const finder = new SiblingFinder(original, settings);
  const pairs = collect([...groupBy(partsOf(original.now), ({ unit }) => unit)], ([unit, own]) =>
    finder.pairOf(unit, own),
  );
  const { unmoved } = finder;
  const isUnmoved = (absolute: string): boolean => unmoved.has(absolute) || unmoved.has(path.dirname(absolute));
  const changeSet: ChangeSet = {
    ...original,
    unitName: (unit, side) => original.unitName(unit, unmoved.has(unit) ? "now" : side),
    nameOf: (file) => (isUnmoved(file.absolute) ? original.unitName(file.absolute, "now") : original.nameOf(file)),
    homeOf: (file) =>
      isUnmoved(file.absolute) ? original.unitName(unitOf(file.absolute), "now") : original.homeOf(file),
  };
  const standingIn = (unit: string, files: readonly LoadedFile[]): LoadedFile[] =>
    files.map((file) => ({ ...file, unit }));
  const sides: Sides = {
    ...changeSet,
    old: [...changeSet.old, ...pairs.flatMap(({ unit, files }) => standingIn(unit, files))],
    underDefaults(units) {
      const { old, now } = changeSet.underDefaults(units);
      const wanted = pairs.filter(({ unit, files }) => units.includes(unit) && files.length > 0);
      return {
        old: [
          ...old,
          ...wanted.flatMap(({ unit, siblingUnit }) => standingIn(unit, finder.loadUnit(siblingUnit, true))),
        ],
        now,
      };
    },
  };
  const byVersions = groupBy(pairs, ({ folder, sibling }) => `${folder}\n${sibling}`);
  const copies = [...byVersions.values()].map((own) => finder.copiesOf(own));
  return { changeSet, sides, records: recordsOf(pairs, changeSet, find, settings), copies };
}
