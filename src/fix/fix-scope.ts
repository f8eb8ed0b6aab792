// Repairs a scope's files in memory until no more findings can be repaired, and reduces the result to plain data.
import type { Finding, Refusal } from "../../rules/finding.js";
import type { Change } from "../access/compare/changes.js";
import { isJudged } from "../lint/run-rules.js";
import type { Settings } from "../lint/settings.js";
import { collect, memoizeWeakly, unique } from "../support/collections.js";
import { code } from "../support/phrases.js";
import { holdBackFor, isShown, isWanted, type Choices, type HoldBack } from "./choices.js";
import { isAboutGrant, leave, type Left } from "./left.js";
import { THE_HELP } from "./reasons.js";
import { Repairer, type Landmark, type Repaired, type Wanted } from "./repairer.js";
import type { Scope, ScopeFile } from "./scope.js";
import { counterpartIn, draftOf, newWarnings, textsOf, withoutValues, type Draft } from "./verify/draft.js";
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

/** Edits are made and checked without the `--var` values. This relints a draft with them, to choose the findings. */
function withValuesFor(scope: Scope, settings: Settings): (draft: Draft) => Draft {
  return settings.given ? memoizeWeakly((draft) => draftOf(scope, new Map(), settings, draft)) : (draft) => draft;
}

function repairerFor(scope: Scope, settings: Settings, { values }: Choices): Repairer {
  const texts = settings.given ? textsOf(scope.files) : new Map<string, string>();
  return new Repairer(scope, draftOf(scope, texts, withoutValues(settings)), withoutValues(settings), values);
}

function foundIn(draft: Draft): Finding[] {
  return [...draft.values()].flatMap(({ found }) => found);
}

function versionsIn(draft: Draft, { files }: Scope): (Version & Pick<ScopeFile, "isBroughtIn">)[] {
  return collect(files, ({ absolute, isBroughtIn }) => {
    const linted = draft.get(absolute);
    return linted && isJudged(linted.file) ? { ...versionOf(linted), isBroughtIn } : undefined;
  });
}

/** Runs the rounds. It returns only plain data, so that the first draft is freed before the grants make theirs. */
function rewriteAll(
  repairer: Repairer,
  wanted: Wanted,
  holdBack: HoldBack,
): Pick<Outcome, "rewritten" | "neighbours"> & { left: Map<string, Left[]> } {
  const start = repairer.draft;
  const left = repairer.repairAll(wanted, holdBack);
  const changed = repairer.draft === start ? [] : changedHoldings(start, repairer.draft);
  const neighbours = unique(collect(changed, ({ holding }) => holding.policies.map(({ source }) => source.path)));
  return { left, rewritten: accessChanges(changed), neighbours };
}

/** `landmarks` are those of the files that an earlier call has edited, by absolute path. */
export function fixScope(
  scope: Scope,
  settings: Settings,
  choices: Choices,
  landmarks: ReadonlyMap<string, readonly Landmark[]> = new Map(),
): Outcome {
  const [repairer, withValues] = [repairerFor(scope, settings, choices), withValuesFor(scope, settings)];
  for (const [absolute, own] of landmarks) repairer.landmarks.set(absolute, own);
  const current = (): Draft => withValues(repairer.draft);
  const wantedIn = (absolute: string): Finding[] =>
    current()
      .get(absolute)
      ?.reported.filter((each) => isWanted(each, choices)) ?? [];
  const wanted: Wanted = ({ file, reported }) => {
    const own = wantedIn(file.absolute);
    return settings.given ? reported.filter((finding) => counterpartIn(own, finding)) : own;
  };
  const shown = (left: readonly Left[]): Left[] => left.filter(({ finding }) => isShown(finding, choices));
  const foundWithValues = (): Finding[] => (settings.given ? foundIn(current()) : []);

  const [originals, found, holdBack] = [versionsIn(current(), scope), foundWithValues(), holdBackFor(choices)];
  const { left: leftByRounds, rewritten, neighbours } = rewriteAll(repairer, wanted, holdBack);
  const left = repairer.grantAll(wanted, holdBack, leftByRounds);
  const [fresh] = newWarnings(found, foundWithValues());
  if (fresh) {
    const refusal = {
      cause: `with the values given, the repairs would bring a new ${code(fresh.rule)} finding`,
      remedy: "Repair one rule at a time with `--rule`, or run `fix` without the values and lint the result with them",
    };
    const results = originals.map(({ isBroughtIn, ...before }) =>
      unrepaired(before, shown(leave(isBroughtIn ? before.reported.filter(isAboutGrant) : before.reported, refusal))),
    );
    return { results, rewritten: [], granted: [], neighbours: [], altered: [] };
  }
  const results = originals.map(({ isBroughtIn, ...before }): FileResult => {
    const { absolute } = before.file;
    const own = left.get(absolute) ?? [];
    if (isBroughtIn) return unrepaired(before, shown(own));
    const known = own.map(({ finding }) => finding);
    const fromValues = settings.given ? wantedIn(absolute).filter((finding) => !counterpartIn(known, finding)) : [];
    return {
      before,
      after: versionOf(current().get(absolute) ?? before),
      repaired: repairer.repaired.get(absolute) ?? [],
      left: shown([...own, ...leave(fromValues, FROM_VALUES)]),
      landmarks: repairer.landmarks.get(absolute) ?? [],
    };
  });
  return { results, rewritten, granted: repairer.granted, neighbours, altered: [...repairer.altered] };
}
