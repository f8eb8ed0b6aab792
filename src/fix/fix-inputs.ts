// Repairs all the input files in memory, with only a few units loaded at a time.
import type { Change } from "../access/compare/changes.js";
import { isJudged } from "../lint/run-rules.js";
import type { Settings } from "../lint/settings.js";
import { collect, compareText, groupBy, without } from "../support/collections.js";
import { withTexts } from "../tree/tree.js";
import type { InputFile } from "../workspace/discover.js";
import type { FileStatus, LoadedFile } from "../workspace/files.js";
import { loadAlone, loadFiles } from "../workspace/load.js";
import { FileCache, unitOf } from "../workspace/unit.js";
import { callerFinder, type FindCallers } from "./callers.js";
import { holdBackFor, isShown, type Choices } from "./choices.js";
import { fixScope, unrepaired, versionOf, type FileResult, type Outcome } from "./fix-scope.js";
import { groupsOf, membersOf, readersOf, type Group } from "./groups.js";
import { leftAfterGrants, remainingIn } from "./left.js";
import { urgencyOf } from "./round.js";
import { scopeOf, scopeOfUnit } from "./scope.js";
import { Survey, type SurveyedFile } from "./survey.js";
import { inTurns } from "./turns.js";
import { withoutRepeats } from "./verify/holdings.js";

export interface FileFix extends FileResult {
  /** How this file's repairs change each holder's access, including holders that other files define. */
  readonly changes: readonly Change[];
}

export interface Fixed {
  /** A fix for each linted file, in order of path, whether or not anything in the file was repaired. */
  readonly fixes: FileFix[];
  readonly files: readonly (FileStatus & { readonly hasFaults: boolean })[];
  /** The files to load in order to see the repaired files as every unit reads them. */
  readonly affected: readonly InputFile[];
}

function hasRepairToTry({ wanted }: SurveyedFile): boolean {
  return wanted.some(({ reason }) => reason === undefined);
}

function byPath(a: InputFile, b: InputFile): number {
  return compareText(a.path, b.path);
}

class Fixer {
  private readonly cache: FileCache;
  private readonly callersOf: FindCallers;
  private readonly survey: Survey;
  private readonly surveyed: SurveyedFile[] = [];
  private readonly statuses: Fixed["files"][number][] = [];
  /** The latest result for each linted file, by absolute path. */
  private readonly results = new Map<string, FileResult>();
  /** The text of each file that has been edited, by absolute path. */
  private readonly texts = new Map<string, string>();
  private readonly changes: Change[] = [];
  private readonly affected = new Map<string, InputFile>();

  constructor(
    private readonly inputs: readonly InputFile[],
    private readonly settings: Settings,
    private readonly choices: Choices,
  ) {
    this.cache = new FileCache(inputs, settings);
    this.callersOf = callerFinder(settings);
    this.survey = new Survey(settings, choices, this.callersOf);
  }

  fixAll(): Fixed {
    const { inputs, settings, surveyed } = this;
    const isOneUnit = new Set(inputs.map(({ absolute }) => unitOf(absolute))).size === 1;
    if (!isOneUnit || !this.fixIfAlone(loadFiles(inputs, settings))) {
      const { files, alone } = this.survey.ofLinked(inputs);
      for (const file of files) surveyed.push(file);
      const cache = new FileCache(inputs, settings);
      for (const unit of groupBy(alone, ({ absolute }) => unitOf(absolute)).values()) {
        const own = [...loadAlone(unit, cache)].sort(byPath);
        if (!this.fixIfAlone(own)) surveyed.push(...own.map((file) => this.survey.of(file)));
      }
      this.fixGroups(groupsOf(surveyed.sort(byPath)));
    }
    return this.fixed();
  }

  /** Repairs a unit while it is loaded, unless it reads or is read by another. Returns whether it did. */
  private fixIfAlone(files: readonly LoadedFile[]): boolean {
    if (files.some((file) => file.readBy !== undefined || this.callersOf(file).length > 0)) return false;
    for (const { path, absolute, status, reason, faults } of files)
      this.statuses.push({ path, absolute, status, reason, hasFaults: faults.length > 0 });
    if (files.some(isJudged)) {
      const scope = scopeOfUnit(files, this.cache);
      this.record(fixScope(scope, this.settings, this.choices), scope.inputs);
    }
    return true;
  }

  /** Each group is repaired on top of the edits to those before it, so edits that meet in a caller are checked together. */
  private fixGroups(groups: readonly Group[]): void {
    const homes = new Map(collect(groups, (group) => group.map((file) => [file.path, { file, group }] as const)));
    for (const group of groups) this.leaveUntried(group);
    const pending = new Map(groups.map((group) => [group, group.filter(hasRepairToTry)]));
    this.forgetUnneeded(collect([...pending], ([group, seeds]) => membersOf(group, seeds)));
    for (const [group, seeds] of pending) {
      pending.delete(group);
      if (seeds.length === 0) continue;
      const { results, neighbours, altered } = this.fixGroup(group, seeds);
      const done = results.map(({ before }) => before.file.path);
      // An edit may remove a finding in another file, or clear the way for a repair that failed there.
      const stale = [
        ...collect(altered, (path) => homes.get(path)),
        ...collect(without(neighbours, done), (path) => homes.get(path)).filter(({ file }) => this.hasRefusal(file)),
      ];
      for (const { file, group: own } of stale) pending.set(own, [...(pending.get(own) ?? []), file]);
    }
  }

  /** Keeps the survey's findings only for the units that will be loaded again, and will then be read in the same way. */
  private forgetUnneeded(members: readonly SurveyedFile[]): void {
    const needed = new Set([...members.map(({ absolute }) => unitOf(absolute)), ...readersOf(members)]);
    const given = new Set(this.inputs);
    // A draft has every file of a module, whichever were given, and no `--var` values.
    const isWhole = (unit: string): boolean => this.cache.moduleIn(unit).every((input) => given.has(input));
    this.survey.earlierLint.keepOnly((unit) => needed.has(unit) && isWhole(unit) && !this.settings.given);
  }

  private hasRefusal(file: SurveyedFile): boolean {
    return hasRepairToTry(file) && this.results.get(file.absolute)?.left.length !== 0;
  }

  /** Gives each file the result that it has if no edit touches it. */
  private leaveUntried(group: Group): void {
    const remaining = collect(group, ({ absolute, wanted }) =>
      wanted.map(({ finding }) => remainingIn(absolute, finding)),
    );
    const untried = group.map(({ absolute, wanted }) => {
      const own = collect(wanted, ({ finding, reason }) => reason && { finding, reason });
      return [absolute, own.sort((a, b) => urgencyOf(a.finding) - urgencyOf(b.finding))] as const;
    });
    const left = leftAfterGrants(remaining, new Map(untried), holdBackFor(this.choices));
    for (const file of group.filter((each) => each.isJudged)) {
      const own = left.get(file.absolute)?.filter(({ finding }) => isShown(finding, this.choices)) ?? [];
      this.results.set(file.absolute, unrepaired(versionOf({ file, reported: file.reported }), own));
    }
  }

  private fixGroup(group: Group, seeds: readonly SurveyedFile[]): Outcome {
    const members = membersOf(group, seeds);
    const settings = { ...this.settings, tree: withTexts(this.settings.tree, this.texts) };
    const earlier = collect(members, ({ absolute }) => (this.texts.has(absolute) ? this.results.get(absolute) : undefined));
    const landmarks = new Map(earlier.map((result) => [result.after.file.absolute, result.landmarks]));
    const files = members.map((file) => ({ ...file, ...this.results.get(file.absolute)?.after.file }));
    const units = members.map(({ absolute }) => unitOf(absolute));
    const readers = readersOf(members);
    const { sizes, earlierLint } = this.survey;
    const outcome = inTurns(without(readers, units), sizes, (own) =>
      fixScope({ ...scopeOf(files, own, this.cache), earlierLint }, settings, this.choices, landmarks),
    );
    this.record(outcome, scopeOf(files, readers, this.cache).inputs);
    return outcome;
  }

  private record({ results, rewritten, granted }: Outcome, inputs: readonly InputFile[]): void {
    for (const result of results) {
      const { absolute, source } = result.after.file;
      const { before, repaired } = this.results.get(absolute) ?? { before: result.before, repaired: [] };
      this.results.set(absolute, { ...result, before, repaired: [...repaired, ...result.repaired] });
      if (result.repaired.length > 0) this.texts.set(absolute, source.text);
    }
    for (const change of [...withoutRepeats(rewritten), ...granted]) this.changes.push(change);
    if (results.some(({ repaired }) => repaired.length > 0))
      for (const input of inputs) this.affected.set(input.absolute, input);
  }

  private fixed(): Fixed {
    const changes = groupBy(this.changes, ({ scope }) => scope);
    const outOfReach = new Map(this.surveyed.map((file) => [file.absolute, file.outOfReach]));
    const fixes = [...this.results].map(([absolute, result]) => ({
      ...result,
      left: [...result.left, ...(outOfReach.get(absolute) ?? [])],
      changes: changes.get(result.before.file.path) ?? [],
    }));
    return {
      fixes: fixes.sort((a, b) => byPath(a.before.file, b.before.file)),
      files: [...this.statuses, ...this.surveyed].sort(byPath),
      affected: [...this.affected.values()],
    };
  }
}

export function fixInputs(inputs: readonly InputFile[], settings: Settings, choices: Choices): Fixed {
  return new Fixer(inputs, settings, choices).fixAll();
}
