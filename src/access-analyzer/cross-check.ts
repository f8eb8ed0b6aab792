// Merges Access Analyzer's findings with policy-lint's. A finding of ours is never removed because AWS did not report it.
import { hash } from "node:crypto";
import { ACCESS_ANALYZER_PREFIX, ANALYZER_MESSAGES } from "../../rules/access-analyzer.js";
import { isAtLeast, type CrossCheck, type Finding } from "../../rules/finding.js";
import type { FindingOf } from "../../rules/rule.js";
import { subjectsOf, toFinding } from "../lint/findings.js";
import type { CrossChecker } from "../lint/run.js";
import type { Policy, Statement } from "../policy/model.js";
import { isKnown } from "../policy/text.js";
import { isOpaque, membersOf, openingOf, type Node } from "../policy/tree.js";
import { collect, groupBy, memoizeWeakly, unique } from "../support/collections.js";
import { foreign, listOf } from "../support/phrases.js";
import { contains, positionOf } from "../support/source.js";
import type { LoadedFile } from "../workspace/files.js";
import { validateAll, type AwsFinding, type PathStep, type Reply, type ValidateOptions } from "./client.js";
import { counterpartOf, hasCounterpart, isAboutKnownText, severityOf } from "./codes.js";
import { identityOf, requestFor, sentName, type ValidationRequest } from "./request.js";

/** A finding from Access Analyzer, with the nodes of the user's file that the finding points at. */
interface Placed extends AwsFinding {
  readonly policy: Policy;
  /** The node at each of the finding's locations, or the whole document if the finding has no location. */
  readonly nodes: readonly [Node, ...Node[]];
  readonly statement: Statement | undefined;
  /** The object keys on the paths to `nodes`, in lower case, such as `condition` and `stringequals`. */
  readonly names: readonly string[];
}

/** Follows a path from AWS's reply through the document. Returns every node visited, and the object keys passed. */
function walk(document: Node, path: readonly PathStep[]): { nodes: Node[]; keys: Node[] } {
  const [nodes, keys]: [Node[], Node[]] = [[document], []];
  for (const { index, key, value } of path) {
    const node = nodes.at(-1);
    const member = membersOf(node).findLast((candidate) => sentName(candidate) === (key ?? value));
    // AWS's path may have index 0 where the policy has a single value and not a list. Such a step stays on the current node.
    const named = key === undefined ? member?.value : member?.key;
    const next = index === undefined ? named : node?.kind === "array" ? node.items[index] : node;
    if (!next) break;
    nodes.push(next);
    if (member) keys.push(member.key);
  }
  return { nodes, keys };
}

/** Finds the nodes that AWS's finding is about. Undefined if it is about a placeholder that we sent for an unknown value. */
function locate(finding: AwsFinding, policy: Policy): Placed | undefined {
  const walks = finding.paths.map((path) => walk(policy.document, path));
  const [first = policy.document, ...rest] = walks.flatMap(({ nodes }) => nodes.at(-1) ?? []);
  const isPlaceholder = (node: Node): boolean =>
    node.kind === "string" && !isKnown(node) && (node.masked.length === 1 || !isAboutKnownText(finding.issueCode));
  const keys = walks.flatMap((each) => each.keys);
  const isFromCaller = policy.openStatements.some((span) => walks[0]?.nodes.some((node) => node.span === span));
  if (
    [first, ...rest].some(isPlaceholder) ||
    keys.some(isOpaque) ||
    (isFromCaller && !isAboutKnownText(finding.issueCode))
  )
    return undefined;
  return {
    ...finding,
    policy,
    nodes: [first, ...rest],
    statement: policy.statements.find(({ node }) => walks[0]?.nodes.includes(node)),
    names: keys.flatMap((key) => (key.kind === "string" ? [key.masked.toLowerCase()] : [])),
  };
}

type ReplyTo = (policy: Policy) => Reply | undefined;

function isSameElement({ nodes, names }: Placed, { rule, place, subject = "", actions }: Finding): boolean {
  const isNamed = (node: Node): boolean =>
    rule === "unknown-action" && node.kind === "string" && actions.includes(node.written);
  const isKey = (name: string): boolean => name.includes(":") && (subject === name || subject.endsWith(` ${name}`));
  return nodes.some((node) => contains(node.span, place) || isNamed(node)) || names.some(isKey);
}

function agrees(theirs: Placed, ours: Finding, file: LoadedFile): boolean {
  const counterpart = counterpartOf(theirs.issueCode);
  const { policy, statement } = subjectsOf(ours, file);
  return (
    counterpart?.rule === ours.rule &&
    (counterpart.messageIds?.includes(ours.messageId) ?? true) &&
    policy?.document.span.start === theirs.policy.document.span.start &&
    statement?.node.span.start === theirs.statement?.node.span.start &&
    (counterpart.agreesOn === "statement" || isSameElement(theirs, ours))
  );
}

function confirmedBy(theirs: readonly Placed[]): CrossCheck {
  const findings = theirs.map(({ issueCode, findingDetails, learnMoreLink, nodes: [{ span }] }) => ({
    issueCode,
    message: findingDetails,
    url: learnMoreLink,
    ...positionOf(span.source, span.start),
  }));
  return { verdict: "confirmed", findings };
}

/** Turns a finding that only Access Analyzer made into a policy-lint finding. */
function adopt(theirs: Placed, { policies }: LoadedFile): Finding {
  const { issueCode, findingType, findingDetails, learnMoreLink, policy, statement, nodes } = theirs;
  const strings = nodes.filter((node) => node.kind === "string");
  const found: FindingOf<typeof ANALYZER_MESSAGES> = {
    severity: severityOf(findingType),
    messageId: "reported",
    data: { issueCode, details: findingDetails, url: learnMoreLink },
    statement,
    span: openingOf(nodes[0]),
    actions: unique(strings.filter((node) => statement?.actions?.values.includes(node)).map(({ written }) => written)),
    subject: strings.map(({ written }) => written).join(" "),
  };
  const rule = { id: ACCESS_ANALYZER_PREFIX + issueCode.replace(/\W/g, "_") };
  return { ...toFinding(rule, found, { policy, index: policies.indexOf(policy) }), crossCheck: confirmedBy([theirs]) };
}

function verdictWithout(finding: Finding, reply: Reply | undefined): CrossCheck {
  // A finding about a resource, such as a missing permission, is in no policy that could have been sent.
  if (!finding.policy && !hasCounterpart(finding.rule)) return { verdict: "not-covered", findings: [] };
  if (!reply) return { verdict: "not-checked", reason: "the policy could not be read", findings: [] };
  if (!Array.isArray(reply)) return { verdict: "not-checked", reason: foreign(reply.message), findings: [] };
  return { verdict: hasCounterpart(finding.rule) ? "not-reported" : "not-covered", findings: [] };
}

/** Locates AWS's findings in the file. If several branches of a conditional document give the same finding, one is kept. */
function placedFindings(policies: readonly Policy[], replyTo: ReplyTo): Placed[] {
  const all = policies.flatMap((policy) => {
    const reply = replyTo(policy);
    return Array.isArray(reply) ? reply.flatMap((finding) => locate(finding, policy) ?? []) : [];
  });
  const groups = groupBy(all, ({ issueCode, findingDetails, nodes }) =>
    JSON.stringify([issueCode, findingDetails, nodes.map(({ span }) => [span.start, span.end])]),
  );
  return [...groups.values()].flatMap((group) => group.filter(({ policy }) => policy === group[0].policy));
}

function merge(file: LoadedFile, ours: readonly Finding[], replyTo: ReplyTo): Finding[] {
  const byOurs = groupBy(placedFindings(file.policies, replyTo), (theirs) =>
    ours.find((finding) => agrees(theirs, finding, file)),
  );
  const judged = ours.map((finding): Finding => {
    const [agreeing, { policy }] = [byOurs.get(finding), subjectsOf(finding, file)];
    if (!agreeing) return { ...finding, crossCheck: verdictWithout(finding, policy && replyTo(policy)) };
    const severity = agreeing
      .map(({ findingType }) => severityOf(findingType))
      .reduce((a, b) => (isAtLeast(a, b) ? a : b), finding.severity);
    return { ...finding, severity, crossCheck: confirmedBy(agreeing) };
  });
  return [...judged, ...(byOurs.get(undefined) ?? []).map((theirs) => adopt(theirs, file))];
}

function describeFailures(
  sent: readonly { file: string; key: string }[],
  replies: ReadonlyMap<string, Reply>,
): string[] {
  const failed = collect(sent, ({ file, key }) => {
    const reply = replies.get(key);
    return reply && !Array.isArray(reply) ? { file, message: reply.message } : undefined;
  });
  return [...groupBy(failed, ({ message }) => message)].map(
    ([message, group]) =>
      `Access Analyzer did not check ${listOf(unique(group.map(({ file }) => file)), 2)}: ${message}.`,
  );
}

/** Validates the files' policies with Access Analyzer. Identical documents are sent only once. */
export async function crossCheck(files: Iterable<LoadedFile>, options: ValidateOptions): ReturnType<CrossChecker> {
  const keyOf = memoizeWeakly((policy: Policy) =>
    isOpaque(policy.document) ? undefined : hash("sha256", identityOf(policy)),
  );
  const requests = new Map<string, ValidationRequest>();
  const sent = Array.from(files, ({ path: file, policies }) =>
    collect(policies, (policy) => {
      const key = keyOf(policy);
      if (key && !requests.has(key)) requests.set(key, requestFor(policy));
      return key ? { file, key } : undefined;
    }),
  ).flat();
  const replies = await validateAll(requests, options);
  return {
    merge: (file, findings) => merge(file, findings, (policy) => replies.get(keyOf(policy) ?? "")),
    errors: describeFailures(sent, replies),
  };
}
