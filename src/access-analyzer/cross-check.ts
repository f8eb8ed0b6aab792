// Merges AWS's view with ours. Its silence is not disagreement, and never removes a finding.
import { ACCESS_ANALYZER_PREFIX } from "../../rules/index.js";
import { isAtLeast } from "../../rules/rule.js";
import type { AnalyzerFinding, CrossCheck, Detection } from "../lint/detection.js";
import { policiesOf, type LoadedFile } from "../workspace/load.js";
import type { Policy } from "../policy/model.js";
import { isOpaque, openingOf, type Node } from "../policy/tree.js";
import { REFERENCE_INDEX } from "../reference/citations.js";
import { groupBy, unique } from "../support/collections.js";
import { foreign, listOf } from "../support/phrases.js";
import { contains } from "../support/source.js";
import type { Failure } from "./client.js";
import { counterpartOf, hasCounterpart, severityOf } from "./codes.js";
import { place, type Placed } from "./locate.js";
import { validateAll, type Answer, type ValidateOptions } from "./validate-all.js";

function isSameElement({ nodes, names }: Placed, { rule, span, subject = "", actions = [] }: Detection): boolean {
  const isNamed = (node: Node): boolean =>
    rule === "unknown-action" && node.kind === "string" && actions.includes(node.written);
  const isKey = (name: string): boolean => name.includes(":") && (subject === name || subject.endsWith(` ${name}`));
  return nodes.some((node) => contains(node.span, span) || isNamed(node)) || names.some(isKey);
}

function isSameProblem(finding: Placed, detection: Detection): boolean {
  const counterpart = counterpartOf(finding.issueCode);
  return (
    counterpart?.rule === detection.rule &&
    (detection.subject ?? "").startsWith(counterpart.subject ?? "") &&
    detection.policy?.document.span.start === finding.policy.document.span.start &&
    detection.statement?.node.span.start === finding.statement?.node.span.start &&
    (counterpart.agreesOn === "statement" || isSameElement(finding, detection))
  );
}

function toListed({ issueCode, findingDetails, learnMoreLink, nodes }: Placed): AnalyzerFinding {
  return { issueCode, message: findingDetails, url: learnMoreLink, span: nodes[0].span };
}

function toDetection(finding: Placed): Detection {
  const { issueCode, findingType, findingDetails, learnMoreLink, policy, statement, nodes } = finding;
  const strings = nodes.filter((node) => node.kind === "string");
  return {
    rule: ACCESS_ANALYZER_PREFIX + issueCode.replace(/\W/g, "_"),
    severity: severityOf(findingType),
    summary: foreign(findingDetails || issueCode),
    help: "Follow the link for AWS's advice.",
    source: policy.source,
    policy,
    statement,
    span: openingOf(nodes[0]),
    actions: unique(strings.filter((node) => statement?.actions?.values.includes(node)).map(({ written }) => written)),
    subject: strings.map(({ written }) => written).join(" "),
    citations: [learnMoreLink.startsWith("https://") ? { title: issueCode, url: learnMoreLink } : REFERENCE_INDEX],
    crossCheck: { verdict: "confirmed", findings: [toListed(finding)] },
  };
}

function verdictWithout(detection: Detection, answer: Answer | undefined): CrossCheck {
  if (!answer) return { verdict: "not-checked", reason: "the policy could not be read", findings: [] };
  if (!Array.isArray(answer)) return { verdict: "not-checked", reason: foreign(answer.message), findings: [] };
  return { verdict: hasCounterpart(detection.rule) ? "not-reported" : "not-covered", findings: [] };
}

function merge(
  ours: readonly Detection[],
  theirs: readonly Placed[],
  answers: ReadonlyMap<Policy, Answer>,
): Detection[] {
  const byOurs = groupBy(theirs, (finding) => ours.find((detection) => isSameProblem(finding, detection)));
  const judged = ours.map((detection): Detection => {
    const agreeing = byOurs.get(detection);
    if (!agreeing)
      return { ...detection, crossCheck: verdictWithout(detection, detection.policy && answers.get(detection.policy)) };
    const severity = agreeing
      .map(({ findingType }) => severityOf(findingType))
      .reduce((a, b) => (isAtLeast(a, b) ? a : b), detection.severity);
    return { ...detection, severity, crossCheck: { verdict: "confirmed", findings: agreeing.map(toListed) } };
  });
  return [...judged, ...(byOurs.get(undefined) ?? []).map(toDetection)];
}

/** The branches of a conditional document repeat each other's findings. */
function placedFindings(policies: readonly Policy[], answers: ReadonlyMap<Policy, Answer>): Placed[] {
  const all = policies.flatMap((policy) => {
    const answer = answers.get(policy);
    return Array.isArray(answer) ? answer.flatMap((finding) => place(finding, policy) ?? []) : [];
  });
  const groups = groupBy(all, ({ issueCode, findingDetails, nodes }) =>
    JSON.stringify([issueCode, findingDetails, nodes.map(({ span }) => span)]),
  );
  return [...groups.values()].flatMap((group) => group.filter(({ policy }) => policy === group[0].policy));
}

function describeFailures(policies: readonly Policy[], answers: ReadonlyMap<Policy, Answer>): string[] {
  const failed = policies.flatMap((policy): [Policy, Failure][] => {
    const answer = answers.get(policy);
    return answer && !Array.isArray(answer) ? [[policy, answer]] : [];
  });
  return [...groupBy(failed, ([, { message }]) => message)].map(
    ([message, group]) =>
      `Access Analyzer did not check ${listOf(unique(group.map(([{ source }]) => source.path)), 2)}: ${message}.`,
  );
}

export async function crossCheck(
  files: readonly LoadedFile[],
  detections: readonly Detection[],
  options: ValidateOptions,
): Promise<{ detections: Detection[]; errors: string[] }> {
  const policies = policiesOf(files).filter(({ document }) => !isOpaque(document));
  const answers = await validateAll(policies, options);
  const bySource = groupBy(detections, ({ source }) => source);
  return {
    detections: files.flatMap((file) =>
      merge(bySource.get(file.source) ?? [], placedFindings(file.policies, answers), answers),
    ),
    errors: describeFailures(policies, answers),
  };
}
