// Repairs a set of related files in memory, such as a module and its callers, until no more findings can be repaired.
import type { Finding, Refusal } from "../../rules/finding.js";
import { addsAccess, basisOf, isTidying, type FixValues } from "../../rules/repairs.js";
import type { Change } from "../access/compare/changes.js";
import { isJudged, ruleFinder } from "../lint/run-rules.js";
import type { Settings } from "../lint/settings.js";
import { isTerraformFile } from "../readers/formats.js";
import { groupBy, memoizeWeakly } from "../support/collections.js";
import { code } from "../support/phrases.js";
import type { LoadedFile } from "../workspace/files.js";
import {
  isAboutGrant,
  Repairer,
  type HoldBack,
  type Landmark,
  type Left,
  type Repaired,
  type Wanted,
} from "./repairer.js";
import { NEEDS_FLAGS, reasonOf, THE_HELP, type Reason } from "./reasons.js";
import type { Scope } from "./scope.js";
import {
  counterpartIn,
  draftOf,
  lintFile,
  newWarnings,
  reportedOf,
  textsOf,
  withoutValues,
  type Draft,
  type LintedFile,
} from "./verify/draft.js";
import { accessChanges } from "./verify/holdings.js";

/** `first` is the files linted without `--var` values, and gets the edits. `withValues` relints with them, to choose findings. */
function draftsOf(scope: Scope, settings: Settings): { first: Draft; withValues: (draft: Draft) => Draft } {
  if (!settings.given) return { first: draftOf(scope, new Map(), settings), withValues: (draft) => draft };
  return {
    first: draftOf(scope, textsOf(scope.files), withoutValues(settings)),
    withValues: memoizeWeakly((draft) =>
      draftOf(scope, textsOf([...draft.values()].map(({ file }) => file)), settings),
    ),
  };
}

export interface Choices {
  readonly values: FixValues;
  readonly widens: boolean;
  readonly infers: boolean;
  readonly includesInfo: boolean;
}

export interface FileFix {
  readonly before: LintedFile;
  readonly after: LintedFile;
  readonly repaired: readonly Repaired[];
  readonly left: readonly Left[];
  /** How this file's repairs change each holder's access, including holders that other files define. */
  readonly changes: readonly Change[];
  readonly landmarks: readonly Landmark[];
}

/** Why the flags given do not allow a finding's repair, or undefined if they do. */
function missingFlagsOf(finding: Finding, { widens, infers }: Choices): Reason | undefined {
  const { repair } = finding;
  const needsWiden = repair !== undefined && addsAccess(repair) && !widens;
  if (basisOf(finding) !== undefined && !infers) return NEEDS_FLAGS[needsWiden ? "--infer --widen" : "--infer"];
  return needsWiden ? NEEDS_FLAGS["--widen"] : undefined;
}

const NOT_GIVEN: Refusal = { cause: "its file is not among the paths given", remedy: "Run `fix` on that file too" };
const FROM_CALLER: Refusal = {
  cause: "it arises only with a caller's arguments",
  remedy: `Change what the caller passes or, if every caller needs the edit, edit the module as ${THE_HELP} says`,
};
const FROM_VALUES: Refusal = {
  cause: "it arises only with the values given",
  remedy: `Change those values, or edit the statement as ${THE_HELP} says`,
};

function leave(findings: readonly Finding[], refusal: Refusal): Left[] {
  return findings.map((finding) => ({ finding, reason: reasonOf(refusal) }));
}

/** The findings in a Terraform module's file that arise only with the arguments that a calling module passes. */
function fromCallers(file: LoadedFile, { reported }: LintedFile, settings: Settings): Finding[] {
  if (!file.parts || !isTerraformFile(file.absolute)) return [];
  return reportedOf(file, ruleFinder(settings)(file), settings).filter((finding) => !counterpartIn(reported, finding));
}

function foundIn(draft: Draft): Finding[] {
  return [...draft.values()].flatMap(({ found }) => found);
}

function unrepaired(linted: LintedFile, isShown: (finding: Finding) => boolean, refusal: Refusal): FileFix {
  const left = leave(linted.reported.filter(isShown), refusal);
  return { before: linted, after: linted, repaired: [], left, changes: [], landmarks: [] };
}

/** Returns a `FileFix` for each linted file of the scope, whether or not anything in the file was repaired. */
export function fixScope(scope: Scope, settings: Settings, choices: Choices): FileFix[] {
  const { values, includesInfo } = choices;
  const files = scope.files.filter(isJudged);
  if (files.length === 0) return [];
  const isShown = ({ severity }: Finding): boolean => includesInfo || severity !== "info";
  const { first: start, withValues } = draftsOf(scope, settings);
  const repairer = new Repairer(scope, start, withoutValues(settings), values);
  const shownIn = (absolute: string): Finding[] =>
    withValues(repairer.draft)
      .get(absolute)
      ?.reported.filter((each) => isShown(each) || isTidying(each.repair)) ?? [];
  const wanted: Wanted = ({ file, reported }) => {
    const shown = shownIn(file.absolute);
    return settings.given ? reported.filter((finding) => counterpartIn(shown, finding)) : shown;
  };
  const holdBack: HoldBack = (finding) => missingFlagsOf(finding, choices);
  const leftByRounds = repairer.repairAll(wanted, holdBack);
  const rewritten = repairer.draft;
  const left = repairer.grantAll(wanted, holdBack, leftByRounds);
  const [first, last] = [withValues(start), withValues(repairer.draft)];
  const [fresh] = settings.given ? newWarnings(foundIn(first), foundIn(last)) : [];
  if (fresh) {
    const refusal = {
      cause: `with the values given, the repairs would bring a new ${code(fresh.rule)} finding`,
      remedy: "Repair one rule at a time with `--rule`, or run `fix` without the values and lint the result with them",
    };
    return files.map((file) => unrepaired(first.get(file.absolute) ?? lintFile(file, settings), isShown, refusal));
  }
  const allChanges = [...(rewritten === start ? [] : accessChanges(start, rewritten)), ...repairer.granted];
  const changes = groupBy(allChanges, (change) => change.scope);
  const fromValues = (absolute: string): Finding[] => {
    const known = left.get(absolute)?.map(({ finding }) => finding) ?? [];
    return settings.given ? shownIn(absolute).filter((finding) => !counterpartIn(known, finding)) : [];
  };
  return files.map((file) => {
    const { absolute, path, isBroughtIn } = file;
    const before = (isBroughtIn ? undefined : first.get(absolute)) ?? lintFile(file, settings);
    const others = isBroughtIn
      ? leave(
          before.reported.filter((finding) => !isAboutGrant(finding)),
          NOT_GIVEN,
        )
      : [...leave(fromCallers(file, before, settings), FROM_CALLER), ...leave(fromValues(absolute), FROM_VALUES)];
    return {
      before,
      after: (isBroughtIn ? undefined : last.get(absolute)) ?? before,
      repaired: repairer.repaired.get(absolute) ?? [],
      left: [...(left.get(absolute) ?? []), ...others].filter(({ finding }) => isShown(finding)),
      changes: changes.get(path) ?? [],
      landmarks: repairer.landmarks.get(absolute) ?? [],
    };
  });
}
