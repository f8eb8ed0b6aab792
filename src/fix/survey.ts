// Lints linked units one at a time, and keeps of each file only what `fix` needs to choose the units that are worth loading again.
import type { Finding, Refusal } from "../../rules/finding.js";
import { subjectsOf } from "../lint/findings.js";
import { judged } from "../lint/judge.js";
import { withMergedFindings, type JudgedFile, type JudgedPolicy } from "../lint/judged.js";
import { ruleChecker } from "../lint/run-rules.js";
import type { Settings } from "../lint/settings.js";
import { collect, unique } from "../support/collections.js";
import type { InputFile } from "../workspace/discover.js";
import type { FileStatus, LoadedFile } from "../workspace/files.js";
import { loadLinked } from "../workspace/load.js";
import { FileCache } from "../workspace/unit.js";
import type { FindCallers } from "./callers.js";
import { holdBackFor, isShown, isWanted, valuesFor, type Choices } from "./choices.js";
import { isGrant, isOwnResource } from "./grant/index.js";
import { alternativesOf, isAboutGrant, leave, type Left } from "./left.js";
import { noRepairFor, reasonOf, THE_HELP, withInferred, type Reason } from "./reasons.js";
import { inUseBy, lackOfValues, type ValuesInUse } from "./repair.js";
import type { ScopeFile } from "./scope.js";
import { counterpartIn, reportedOf, withEveryRule, withoutCallers } from "./verify/draft.js";
import { EarlierLint } from "./verify/earlier-lint.js";

export interface SurveyedFile extends FileStatus, ScopeFile {
  readonly isJudged: boolean;
  readonly hasFaults: boolean;
  /** The other units that read the file, and those outside the paths given that may override one of its statements. */
  readonly readers: readonly string[];
  /** The units in which a grant that the file's findings ask for would be written. */
  readonly granters: readonly string[];
  /** As in a `LintedFile`, but without the info findings that nobody asked for. */
  readonly reported: readonly Finding[];
  /** The findings to repair, each with the reason why no repair can be tried, or undefined if one can. */
  readonly wanted: readonly { readonly finding: Finding; readonly reason: Reason | undefined }[];
  /** The findings that no edit of this run is meant to repair. */
  readonly outOfReach: readonly Left[];
}

/** A file as one unit reads it. */
interface Outline extends JudgedFile {
  readonly policies: readonly (JudgedPolicy & { readonly inUse?: ValuesInUse | undefined })[];
  readonly callers: readonly string[];
  /** Whether the unit makes a role or target that a finding in the file asks a grant for. */
  readonly isGranter: boolean;
}

const NOT_GIVEN: Refusal = { cause: "its file is not among the paths given", remedy: "Run `fix` on that file too" };
const FROM_CALLER: Refusal = {
  cause: "it arises only with a caller's arguments",
  remedy: `Change what the caller passes or, if every caller needs the edit, edit the module as ${THE_HELP} says`,
};

/** How many characters of parsed files stay cached for later units. */
const KEPT_TEXT = 500_000;

export class Survey {
  /** How many characters each unit reads, which stands for the memory that it takes. */
  readonly sizes = new Map<string, number>();
  readonly earlierLint = new EarlierLint();
  private readonly check: ReturnType<typeof ruleChecker>;

  constructor(
    private readonly settings: Settings,
    private readonly choices: Choices,
    private readonly callersOf: FindCallers,
  ) {
    this.check = ruleChecker(withEveryRule(settings));
  }

  /** Surveys the units that read other files, and those files. The remaining inputs are returned, unloaded, in `alone`. */
  ofLinked(inputs: readonly InputFile[]): { files: SurveyedFile[]; alone: InputFile[] } {
    const cache = new FileCache(inputs, this.settings);
    const { linked, alone } = loadLinked(inputs, cache, (file) => this.outline(file), { keptText: KEPT_TEXT });
    return { files: linked.map((file) => this.summary(file)), alone };
  }

  of(file: LoadedFile): SurveyedFile {
    return this.summary(this.outline(file));
  }

  private outline(file: LoadedFile): Outline {
    const { unit, source, policies, deployment } = file;
    this.sizes.set(unit, (this.sizes.get(unit) ?? 0) + source.text.length);
    const found = this.check(file);
    this.earlierLint.add(file, found);
    const lean = judged(file, found, this.settings);
    const owners = collect(lean.findings.filter(isGrant), ({ repair }) => deployment.resources.at(repair.owner));
    return {
      ...lean,
      parts: undefined,
      policies: lean.policies.map((policy) => {
        const written = policies[policy.index];
        return { ...policy, inUse: written && inUseBy(written) };
      }),
      callers: this.callersOf(file),
      isGranter: owners.some(isOwnResource),
    };
  }

  private summary(file: Outline): SurveyedFile {
    const { settings, choices } = this;
    const { path, absolute, source, status, reason, isBroughtIn, parts = [file] } = file;
    const [own, merged] = [withoutCallers(file), withMergedFindings(file)];
    const all = reportedOf(merged, settings);
    const reported = own ? reportedOf(withMergedFindings({ ...own, parts: [own] }), settings) : all;
    // A grant for a file that is only read, such as a state machine's definition, is written in the file that reads it.
    const wanted = reported.filter((each) => isWanted(each, choices) && (!isBroughtIn || isAboutGrant(each)));
    const shown = all.filter((each) => isShown(each, choices));
    const notGiven = isBroughtIn ? shown.filter((each) => !isAboutGrant(each)) : [];
    const fromCallers = own ? shown.filter((each) => !counterpartIn(reported, each)) : [];
    return {
      ...{ path, absolute, source, status, reason, isBroughtIn },
      reported: reported.filter((each) => isWanted(each, choices)),
      isJudged: parts.some(({ isJudged }) => isJudged) && status !== "failed",
      hasFaults: file.faults.length > 0,
      readers: unique([...(file.readBy ?? []), ...collect(parts, ({ callers }) => callers)]),
      granters: collect(parts, ({ unit, isGranter }) => (isGranter ? unit : undefined)),
      wanted: wanted.map((finding) => ({ finding, reason: this.reasonFor(finding, own ?? file) })),
      outOfReach: [...leave(notGiven, NOT_GIVEN), ...leave(fromCallers, FROM_CALLER)],
    };
  }

  /** The reason that a `Repairer` would give without trying anything. */
  private reasonFor(finding: Finding, file: Outline): Reason | undefined {
    const { settings, choices } = this;
    const holdBack = holdBackFor(choices);
    // Which findings arise without the `--var` values is known only once the file is linted without them.
    if (settings.given || (isGrant(finding) && !holdBack(finding))) return undefined;
    const { policy, statement } = subjectsOf(finding, file);
    const obstacleTo = (alternative: Finding): Reason | undefined => {
      const { repair } = alternative;
      if (repair?.kind === "name-source") return undefined;
      if (!repair || repair.kind === "add-grant" || !policy?.inUse || !statement)
        return reasonOf(noRepairFor(alternative));
      return lackOfValues(repair, valuesFor(file.absolute, settings, choices.values), policy.inUse);
    };
    const reasons = alternativesOf(finding).map((each) => holdBack(each) ?? obstacleTo(each));
    const [own, inferred] = reasons;
    return own === undefined || reasons.includes(undefined) ? undefined : withInferred(own, inferred);
  }
}
