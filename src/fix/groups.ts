// Groups the files that are repaired together: those that the same root units read. A root module is grouped with the modules and
// policy files that only it reads, and a module that several roots share is not grouped with any of them.
import { isTerraformFile } from "../readers/formats.js";
import { collect, groupBy, unique } from "../support/collections.js";
import { unitOf } from "../workspace/unit.js";
import type { SurveyedFile } from "./survey.js";

export type Group = readonly SurveyedFile[];

function isGivenModule({ absolute, isBroughtIn }: SurveyedFile): boolean {
  return isTerraformFile(absolute) && !isBroughtIn;
}

export function readersOf(files: readonly SurveyedFile[]): string[] {
  return unique(collect(files, ({ readers }) => readers));
}

/** Groups files that have a link in common, directly or through a chain of other files. */
function connect(files: readonly SurveyedFile[], linksOf: (file: SurveyedFile) => readonly string[]): Group[] {
  const links = collect(files, (file) => linksOf(file).map((link) => ({ link, file })));
  const byLink = groupBy(links, ({ link }) => link);
  const seen = new Set<SurveyedFile>();
  return files.flatMap((first) => {
    if (seen.has(first)) return [];
    const group = new Set([first]);
    for (const file of group) {
      seen.add(file);
      for (const link of linksOf(file)) {
        for (const other of byLink.get(link) ?? []) group.add(other.file);
        byLink.delete(link);
      }
    }
    return [[...group]];
  });
}

/** A group comes before those that read it, so that a caller is repaired with its modules as they will be written. */
export function groupsOf(files: readonly SurveyedFile[]): Group[] {
  const units = [...groupBy(files, ({ absolute }) => unitOf(absolute))];
  const readers = new Map(units.map(([unit, own]) => [unit, readersOf(own)]));
  const rootsOf = (unit: string): string[] =>
    [unit, ...(readers.get(unit) ?? [])].filter((each) => !readers.get(each)?.length).sort();
  const keys = new Map(units.map(([unit]) => [unit, rootsOf(unit).join("\0")]));
  // A state machine's definition may need a grant in each unit that reads it, so it is repaired together with those.
  const groups = connect(files, (file) =>
    collect([unitOf(file.absolute), ...(isGivenModule(file) ? [] : file.granters)], (unit) => keys.get(unit)),
  );
  return groups
    .map((group) => ({ group, reach: readersOf(group).filter((unit) => !readers.get(unit)?.length).length }))
    .sort((a, b) => b.reach - a.reach)
    .map(({ group }) => group);
}

/** The files of a group to load in order to repair `seeds`: the whole of their units, and of the group's units that read those. */
export function membersOf(group: Group, seeds: readonly SurveyedFile[]): SurveyedFile[] {
  const byUnit = groupBy(group, ({ absolute }) => unitOf(absolute));
  const units = new Set(seeds.map(({ absolute }) => unitOf(absolute)));
  for (const unit of units) for (const reader of readersOf(byUnit.get(unit) ?? [])) units.add(reader);
  return group.filter(({ absolute }) => units.has(unitOf(absolute)));
}
