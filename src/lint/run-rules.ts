// Runs the rules on a loaded file, and merges the repeated findings that loops and conditionals produce.
import { SEVERITIES, type Finding } from "../../rules/finding.js";
import { POLICY_RULES } from "../../rules/index.js";
import { policyGrammar } from "../../rules/policy-grammar/index.js";
import type { Context, Rule, RuleOptions } from "../../rules/rule.js";
import { holdersOf, NO_DEPLOYMENT, type Deployment } from "../deployment/model.js";
import { textHolders } from "../deployment/sharing.js";
import type { Policy } from "../policy/model.js";
import { withPasted } from "../readers/syntax/fault.js";
import { cached, collect, groupBy, memoizeWeakly, unique, uniqueBy } from "../support/collections.js";
import { ruleSetting, type Config } from "../workspace/config.js";
import { checkedPolicies, type LoadedFile } from "../workspace/files.js";
import { toFinding, wordingOf } from "./findings.js";
import { typedRecordsOf } from "./records.js";
import { isRun, isSelected, settingsFor, type Settings } from "./settings.js";
import { deploysResources, holdsInStack } from "./whole-stacks.js";

/** Returns the findings in one file, before suppressions and the baseline are applied. */
export type Finder = (file: LoadedFile) => Finding[];

/** Merges a finding that repeats across instances (as with `for_each`) into the most severe, listing all the resources. */
function foldInstances(findings: readonly Finding[]): Finding[] {
  const keyOf = (finding: Finding): string => {
    const [record] = typedRecordsOf(finding, "");
    return JSON.stringify({ ...record, severity: undefined, resources: undefined, excluded: undefined });
  };
  return collect([...groupBy(findings, keyOf).values()], (group) => {
    const [first] = group;
    if (group.every(({ policy, asTyped }) => policy?.index === first.policy?.index || !(asTyped ?? first.asTyped)))
      return group;
    const gravityOf = ({ severity, resources }: Finding): number =>
      2 * SEVERITIES.indexOf(severity) + Number(resources?.includes("*") !== true);
    const gravest = group.reduce((worst, each) => (gravityOf(each) < gravityOf(worst) ? each : worst));
    const resources = gravest.resources && unique(group.flatMap((each) => each.resources ?? []));
    const { policy, statement, subject } = first;
    const asTyped = first.asTyped ?? {
      policies: [policy?.name ?? ""],
      sid: statement?.sid,
      subject,
      resources: first.resources,
    };
    return { ...gravest, resources, asTyped };
  });
}

/**
 * One statement's finding may be harmless (`isExcused`) in one `Fn::If` branch and a warning or error in another. The harmless
 * one takes the other's severity and message. It keeps its other fields, so the fingerprint is the same whichever is worse.
 */
function withoutExcuses(group: readonly Finding[]): readonly Finding[] {
  const worse = group.find(({ severity }) => severity !== "info");
  if (!worse) return group;
  const { severity, messageId, data } = worse;
  return group.map((finding) => (finding.isExcused ? { ...finding, severity, messageId, data } : finding));
}

/** Keeps one of several equal findings at one place, as from two `Fn::If` branches. Its `repeats` field lists all of them. */
function withoutRepeats(findings: readonly Finding[]): readonly Finding[] {
  if (findings.length < 2) return findings;
  const groups = groupBy(findings, ({ rule, place }) => `${rule} ${place.start}`);
  return collect([...groups.values()], (group) => {
    if (group.length === 1) return group;
    const kept = uniqueBy(
      withoutExcuses(foldInstances(group)),
      (finding) => finding.severity + wordingOf(finding).summary,
    );
    if (kept.length === group.length) return kept;
    const repeats = group.map(({ policy, statement, grants, filled }) => ({ policy, statement, grants, filled }));
    return kept.map((finding) => ({ ...finding, repeats }));
  });
}

/** Lowers a finding in a CloudFormation custom resource to info, with no fix: its handler may rely on the policy's exact text. */
function forHandler(finding: Finding): Finding {
  return { ...finding, severity: "info", caveat: "custom-resource", repair: undefined, inference: undefined };
}

interface ConfiguredRule {
  readonly rule: Rule;
  readonly options: RuleOptions;
}

/** Caches each `checkDeployment` rule's findings, so that the rule runs once per unit and not once per file. */
const findingsByRule = memoizeWeakly<Deployment, WeakMap<ConfiguredRule, Finding[]>>(() => new WeakMap());

/** The findings that a `checkDeployment` rule places in `file`, from the deployment of every unit that reads the file. */
function aboutResources(file: LoadedFile, configured: ConfiguredRule, isShown: (id: string) => boolean): Finding[] {
  const { rule, options } = configured;
  const check = (deployment: Deployment): Finding[] =>
    (rule.checkDeployment?.(deployment, { options, isSelected: isShown }) ?? []).map((each) =>
      toFinding(rule, { ...each, subject: `${each.resource?.alias ?? ""} ${each.subject ?? ""}`.trim() }),
    );
  const findingsIn = ({ deployment }: LoadedFile): Finding[] =>
    cached(findingsByRule(deployment), configured, () => check(deployment)).filter(
      ({ place }) => place.file === file.source.path,
    );
  if (!file.parts) return findingsIn(file);
  const units = file.parts.map((part) => ({ findings: findingsIn(part), deploysResources: deploysResources(part) }));
  return collect(units, ({ findings }) => findings).filter(holdsInStack(file, units));
}

/** Whether to run the rules on the file. A file with resources but no policy is still checked by `checkDeployment` rules. */
export function isJudged({ status, deployment, source }: LoadedFile): boolean {
  if (status !== "skipped") return status === "linted";
  return source.text !== "" && deployment.resources.declarations.length > 0;
}

/** One policy that is being checked, and its findings so far. */
interface Checked extends Omit<Context, "options"> {
  readonly policy: Policy;
  readonly index: number;
  readonly rules: readonly ConfiguredRule[];
  readonly found: Finding[];
}

function checkPolicy(checked: Checked, { rule, options }: ConfiguredRule): void {
  const { policy, index, holders, holdersOfText, deployment, isSelected: isShown, found } = checked;
  if (!rule.check || rule.kinds?.includes(policy.kind) === false || (policy.supplier && !rule.checksSupplied)) return;
  for (const result of rule.check(policy, { options, holders, holdersOfText, deployment, isSelected: isShown })) {
    if (!(rule.checksSupplied ?? !result.statement?.supplier)) continue;
    const finding = toFinding(rule, result, { policy, index });
    found.push(policy.isForHandler && !rule.judgesExcess ? forHandler(finding) : finding);
  }
}

/** Returns a function that runs every enabled rule on each of some files. Repeated findings stay in: `findingsOf` merges them. */
export function batchChecker(settings: Settings): (files: readonly LoadedFile[]) => Finding[][] {
  const rulesUnder = memoizeWeakly((config: Config): ConfiguredRule[] =>
    [...POLICY_RULES, ...(config.house ?? [])]
      .filter(({ id }) => isRun({ ...settings, config }, id))
      .map((rule) => ({ rule, options: ruleSetting(config, rule.id).options })),
  );
  const prepare = (file: LoadedFile): { checks: Checked[]; finish: () => Finding[] } => {
    if (!isJudged(file)) return { checks: [], finish: () => [] };
    const { absolute, policies, deployment } = file;
    const ofFile = settingsFor(settings, absolute);
    const rules = rulesUnder(ofFile.config);
    const isShown = (id: string): boolean => isSelected(ofFile, id);
    const shared = policies.length > 1 ? textHolders({ policies, deployment }) : undefined;
    const checks = checkedPolicies(file).map((policy, index): Checked => {
      const holders = holdersOf(deployment, policy);
      const holdersOfText = shared && !policy.supplier ? shared : () => holders;
      return { policy, index, rules, holders, holdersOfText, deployment, isSelected: isShown, found: [] };
    });
    const finish = (): Finding[] => [
      ...collect(checks, ({ found }) => found),
      ...collect(rules, (each) => each.rule.checkDeployment && aboutResources(file, each, isShown)),
    ];
    return { checks, finish };
  };
  return (files) => {
    const prepared = files.map(prepare);
    const all = collect(prepared, ({ checks }) => checks);
    // One rule checks every policy before the next starts. The code of all the rules together overflows the processor's cache.
    for (let turn = 0; all.some(({ rules }) => turn < rules.length); turn++) {
      for (const checked of all) {
        const rule = checked.rules[turn];
        if (rule) checkPolicy(checked, rule);
      }
    }
    return prepared.map(({ finish }) => finish());
  };
}

/** Like `batchChecker`, for one file at a time. */
export function ruleChecker(settings: Settings): Finder {
  const check = batchChecker(settings);
  return (file) => check([file])[0] ?? [];
}

/** How many characters of files a batch holds. */
const BATCH_TEXT = 200_000;

/** Splits files into batches. A file with a deployment ends its batch, since its unit must be judged before the next is loaded. */
export function* batchesOf(files: Iterable<LoadedFile>): Generator<LoadedFile[]> {
  let [batch, characters] = [[] as LoadedFile[], 0];
  for (const file of files) {
    batch.push(file);
    characters += file.source.text.length;
    if (file.deployment === NO_DEPLOYMENT && characters < BATCH_TEXT) continue;
    yield batch;
    [batch, characters] = [[], 0];
  }
  yield batch;
}

/** A file's findings: its syntax errors, and the results of `ruleChecker` (`found`) with repeats merged. */
export function findingsOf({ faults }: Pick<LoadedFile, "faults">, found: readonly Finding[]): Finding[] {
  // No rule could check text that does not parse, so syntax errors are reported whichever rules were chosen.
  const unparsed = faults.map((fault) =>
    toFinding(policyGrammar, { severity: "error", span: fault.span, messageId: "syntax", data: withPasted(fault) }),
  );
  const ofResources = uniqueBy(
    found
      .filter(({ policy }) => !policy)
      .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity)),
    ({ rule, place, subject, actions }) => JSON.stringify([rule, place.start, subject, actions]),
  );
  return [...unparsed, ...withoutRepeats(found.filter(({ policy }) => policy)), ...ofResources];
}

export function ruleFinder(settings: Settings): Finder {
  const check = ruleChecker(settings);
  return (file) => (isJudged(file) ? findingsOf(file, check(file)) : []);
}
