// Repairs a scope's files in memory until no more findings can be repaired, and reduces the result to plain data.
import type { Finding, Refusal } from "../../rules/finding.js";
import type { Change } from "../access/compare/changes.js";
import { recordOf } from "../lint/records.js";
import { isJudged } from "../lint/run-rules.js";
import type { Settings } from "../lint/settings.js";
import { isTerraformFile } from "../readers/formats.js";
import { collect, memoizeWeakly, unique } from "../support/collections.js";
import { code } from "../support/phrases.js";
import { holdBackFor, isShown, isWanted, type Choices } from "./choices.js";
import { isAboutGrant, leave, type Left } from "./left.js";
import { THE_HELP } from "./reasons.js";
import { Repairer, type Landmark, type Repaired, type Wanted } from "./repairer.js";
import type { Scope, ScopeFile } from "./scope.js";
import { counterpartIn, draftOf, filesOf, newWarnings, textsOf, withoutValues, type Draft } from "./verify/draft.js";
import { accessChanges, changedHoldings } from "./verify/holdings.js";

/** A file's text, and the findings that a lint reports in it. */
export interface Version {
  readonly file: Pick<ScopeFile, "path" | "absolute" | "source">;
  readonly reported: readonly Finding[];
}

export interface FileResult {
  readonly before: Version;
  readonly after: Version;
  readonly repaired: readonly Repaired[];
  readonly left: readonly Left[];
  readonly landmarks: readonly Landmark[];
}

/** What `fixScope` did. It holds on to no syntax tree or deployment. */
export interface Outcome {
  /** A result for each linted file of the scope, whether or not anything in the file was repaired. */
  readonly results: readonly FileResult[];
  /** How the rewritten statements change each holder's access, including holders that other files define. */
  readonly rewritten: readonly Change[];
  readonly granted: readonly Change[];
  /** The display paths of the files that have a policy of a holder whose statements were rewritten. */
  readonly neighbours: readonly string[];
  /** The display paths of the files outside the scope whose reported findings the edits changed. */
  readonly altered: readonly string[];
}

export function unrepaired(version: Version, left: readonly Left[]): FileResult {
  return { before: version, after: version, repaired: [], left, landmarks: [] };
}

export function versionOf({ file: { path, absolute, source }, reported }: Version): Version {
  // Parsers cache a syntax tree for as long as its `Source` object lives, so the version has a copy.
  return { file: { path, absolute, source: { ...source } }, reported };
}

const FROM_VALUES: Refusal = {
  cause: "it arises only with the values given",
  remedy: `Change those values, or edit the statement as ${THE_HELP} says`,
};

/** `start` is the files linted without `--var` values, and gets the edits. `withValues` relints with them, to choose findings. */
function draftsOf(scope: Scope, settings: Settings): { start: Draft; withValues: (draft: Draft) => Draft } {
  if (!settings.given) return { start: draftOf(scope, new Map(), settings), withValues: (draft) => draft };
  return {
    start: draftOf(scope, textsOf(scope.files), withoutValues(settings)),
    withValues: memoizeWeakly((draft) => draftOf(scope, new Map(), settings, draft)),
  };
}

function foundIn(draft: Draft): Finding[] {
  return [...draft.values()].flatMap(({ found }) => found);
}

function alteredBeside({ files }: Scope, first: Draft, last: Draft): string[] {
  const own = new Set(files.map(({ absolute }) => absolute));
  const recordsIn = (draft: Draft, absolute: string): string =>
    JSON.stringify(draft.get(absolute)?.reported.map((finding) => recordOf(finding, "")));
  // A called module is repaired as it reads by itself, which no edit to its caller changes.
  const others = filesOf(first).filter(
    ({ absolute, isBroughtIn }) => !own.has(absolute) && !(isBroughtIn && isTerraformFile(absolute)),
  );
  return collect(first === last ? [] : others, ({ absolute, path }) =>
    recordsIn(first, absolute) === recordsIn(last, absolute) ? undefined : path,
  );
}

/** `landmarks` are those of the files that an earlier call has edited, by absolute path. */
export function fixScope(
  scope: Scope,
  settings: Settings,
  choices: Choices,
  landmarks: ReadonlyMap<string, readonly Landmark[]> = new Map(),
): Outcome {
  const { start, withValues } = draftsOf(scope, settings);
  const repairer = new Repairer(scope, start, withoutValues(settings), choices.values);
  for (const [absolute, own] of landmarks) repairer.landmarks.set(absolute, own);
  const wantedIn = (absolute: string): Finding[] =>
    withValues(repairer.draft)
      .get(absolute)
      ?.reported.filter((each) => isWanted(each, choices)) ?? [];
  const wanted: Wanted = ({ file, reported }) => {
    const own = wantedIn(file.absolute);
    return settings.given ? reported.filter((finding) => counterpartIn(own, finding)) : own;
  };
  const holdBack = holdBackFor(choices);
  const leftByRounds = repairer.repairAll(wanted, holdBack);
  const changed = repairer.draft === start ? [] : changedHoldings(start, repairer.draft);
  const rewritten = accessChanges(changed);
  const neighbours = unique(collect(changed, ({ holding }) => holding.policies.map(({ source }) => source.path)));
  const left = repairer.grantAll(wanted, holdBack, leftByRounds);
  const [first, last] = [withValues(start), withValues(repairer.draft)];
  const resultsBy = (resultOf: (before: Version, file: ScopeFile) => FileResult): FileResult[] =>
    collect(scope.files, (file) => {
      const linted = first.get(file.absolute);
      if (!linted || !isJudged(linted.file)) return undefined;
      const result = resultOf(versionOf(linted), file);
      return { ...result, left: result.left.filter(({ finding }) => isShown(finding, choices)) };
    });
  const [fresh] = settings.given && first !== last ? newWarnings(foundIn(first), foundIn(last)) : [];
  if (fresh) {
    const refusal = {
      cause: `with the values given, the repairs would bring a new ${code(fresh.rule)} finding`,
      remedy: "Repair one rule at a time with `--rule`, or run `fix` without the values and lint the result with them",
    };
    const results = resultsBy((before, { isBroughtIn }) =>
      unrepaired(before, leave(isBroughtIn ? before.reported.filter(isAboutGrant) : before.reported, refusal)),
    );
    return { results, rewritten: [], granted: [], neighbours: [], altered: [] };
  }
  const results = resultsBy((before, { absolute, isBroughtIn }) => {
    const own = left.get(absolute) ?? [];
    if (isBroughtIn) return unrepaired(before, own);
    const known = own.map(({ finding }) => finding);
    const fromValues = settings.given ? wantedIn(absolute).filter((finding) => !counterpartIn(known, finding)) : [];
    return {
      before,
      after: versionOf(last.get(absolute) ?? before),
      repaired: repairer.repaired.get(absolute) ?? [],
      left: [...own, ...leave(fromValues, FROM_VALUES)],
      landmarks: repairer.landmarks.get(absolute) ?? [],
    };
  });
  return { results, rewritten, granted: repairer.granted, neighbours, altered: alteredBeside(scope, first, last) };
}
