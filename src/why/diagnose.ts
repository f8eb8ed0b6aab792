// Answers one denial: finds the caller in the user's files, evaluates its policies, and lists the assumptions made.
import type { Cause } from "../access/answer.js";
import { authorize } from "../access/can/authorize.js";
import { callerOfArn } from "../access/can/caller.js";
import { byFit, deployedNameOf, findHolder, namesOf, pathOf, type HolderMatches } from "../access/can/holders.js";
import type { Candidate, KnownPolicies } from "../access/can/known-policies.js";
import { serviceOf, withCaller } from "../access/can/question.js";
import { findAssumed } from "../access/can/resources-side.js";
import { listedEntries } from "../access/grants/actions.js";
import { evaluate } from "../access/request/evaluate.js";
import { hasIdentityPolicies } from "../access/request/principals.js";
import { unseenPoliciesOf } from "../deployment/holdings.js";
import type { Holder } from "../deployment/model.js";
import type { Value } from "../policy/model.js";
import { isKnown } from "../policy/text.js";
import { citeAction, type Citation } from "../reference/aws/citations.js";
import { managedPoliciesDate } from "../reference/aws/managed-policies.js";
import { TRUST_ACTION } from "../reference/calls/denials.js";
import { unique } from "../support/collections.js";
import { UNKNOWN } from "../support/masks.js";
import { code, codeList } from "../support/phrases.js";
import { explanationOf, sayBlame, type CallerResult, type Explanation } from "./advise/explanation.js";
import type { Denial } from "./denial.js";
import { traceRefusal, type Traced } from "./links/index.js";

export interface Diagnosis extends Explanation {
  readonly request: Denial;
  /** The role or user that was taken to be the caller. Undefined if none fits, or if the choice is in doubt. */
  readonly holder: Holder | undefined;
  /** The assumptions behind the answer, as sentences for the user. */
  readonly notes: readonly string[];
  readonly citations: readonly Citation[];
}

function ifFullyKnown(masked: string | undefined): string | undefined {
  return masked?.includes(UNKNOWN) ? undefined : masked;
}

/** Restores from the template the path that IAM's messages omit, so that a denied `role/app` becomes `role/team/app`. */
function withResourcesPath({ holders }: KnownPolicies, denial: Denial): Denial {
  const { resource, hidden } = denial;
  if (resource === undefined || !hidden.pathless.includes(resource)) return denial;
  const { candidates, by } = byFit(holders, { ...callerOfArn(resource), path: undefined }, hidden);
  const [first, ...others] = candidates;
  const path = by === "exact" && first && others.length === 0 ? ifFullyKnown(pathOf(first[0])) : undefined;
  const pathless = hidden.pathless.filter((arn) => arn !== resource);
  return path ? { ...denial, resource: resource.replace("/", () => path), hidden: { ...hidden, pathless } } : denial;
}

/** Fills in the caller's path, and its name if the message gave none, from the template that declares `holder`. */
function asHolder(denial: Denial, holder: Holder): Denial {
  const { caller } = denial;
  if (holder.type !== "role" && holder.type !== "user") return denial;
  const path = caller.path ?? ifFullyKnown(pathOf(holder));
  const named = caller.type === "unnamed" ? { type: holder.type, name: ifFullyKnown(deployedNameOf(holder)) } : {};
  return withCaller(denial, { ...caller, ...named, path });
}

function resultFor(seen: KnownPolicies, candidate: Candidate | undefined, given: Denial): CallerResult {
  const holder = candidate?.[0];
  const denial = holder ? asHolder(given, holder) : given;
  return { seen, holder, denial: { ...denial, ...denial.shown }, ...authorize(seen, candidate, denial) };
}

const CHOOSE = "Pass `--role NAME` to say which holder is the caller.";

/** Explains that the answer depends on which holder is the caller. `first` is the result for the likeliest holder. */
function undecided(first: CallerResult, { candidates, by }: HolderMatches): Explanation {
  const holders = candidates.map(([holder]) => holder);
  const reason =
    holders.length > 1 ? `which of ${namesOf(holders)} is the caller` : `whether ${namesOf(holders)} is the caller`;
  const { span, blame } = first.denial;
  const causes = holders.slice(0, 5).map(({ declaration, deployedName }): Cause => ({
    kind: "value",
    reason,
    span: deployedName?.span ?? declaration ?? span,
  }));
  const message = `The answer depends on ${reason}.`;
  const base = { decision: "depends", causes, additions: [], next: [] } as const;
  if (by === "unnamed")
    return { ...base, statements: [], message: blame ? `${sayBlame(blame)} ${message}` : message, help: CHOOSE };
  const own = explanationOf(first);
  const supposing = `If it is ${code(first.holder?.name ?? "")}:`;
  return {
    ...own,
    decision: "depends",
    causes: [...causes, ...(own.causes ?? [])],
    message: blame
      ? `${own.message} That is for ${code(first.holder?.name ?? "")}. ${message}`
      : `${message} ${supposing} ${own.message}`,
    help: `${CHOOSE} ${supposing} ${own.help}`,
  };
}

function noteOnCaller(
  { seen, denial: { caller, refusal }, situation }: CallerResult,
  { candidates, by }: HolderMatches,
): string | undefined {
  const holders = candidates.map(([holder]) => holder);
  const names = namesOf(holders);
  if (holders.length > 1) return `The caller may be any of ${names}.`;
  if (by === "unnamed" && refusal?.wording.role)
    return `The message does not name ${refusal.wording.role.noun}, which is taken to be ${names}, the only role in the paths that can be it.`;
  if (by === "unnamed")
    return `The message does not name the caller, which is taken to be ${names}, the only holder in the paths.`;
  if (by === "pattern") return `${code(caller.name ?? "")} is taken to be ${names}, whose deployed name it fits.`;
  const hasBareDocuments = situation.bindings.some(({ layer, parts }) => layer === "identity" && parts.length > 0);
  return by === "none" && seen.holders.length > 0 && hasBareDocuments
    ? `The caller is not among the holders in the paths, ${namesOf(seen.holders)}, so only the bare documents count.`
    : undefined;
}

/** A note that names the identity policies which would allow the request, but are not attached to the caller. */
function noteOnUnheld({ seen, holder, denial, outcome }: CallerResult): string | undefined {
  if (outcome.decision === "allowed" || outcome.decision === "explicit-deny") return undefined;
  const unheld = seen.policies.filter(
    (policy) =>
      policy.kind === "identity" &&
      (seen.isAllBare || !seen.placed.has(policy)) &&
      !outcome.judged.some((each) => each.policy === policy) &&
      policy.statements.some(
        (statement) => statement.effect === "Allow" && evaluate(statement, denial).applies === "yes",
      ),
  );
  const names = unique(unheld.map(({ name, isBare, source }) => (isBare ? source.path : name)));
  // A policy that the caller gets by `Fn::ImportValue` or a parameter is unseen, and may be one of these.
  const rest =
    holder && unseenPoliciesOf(holder).some(({ arn }) => !isKnown(arn))
      ? "if that is among the caller's managed policies"
      : "but nothing in the paths attaches that to the caller";
  return names.length > 0 ? `${codeList(names)} would allow it, ${rest}.` : undefined;
}

function notesOn(result: CallerResult, search: HolderMatches): string[] {
  const { seen, holder, denial, outcome, situation } = result;
  const { decision } = outcome;
  // The answer rests on AWS's text if one of its policies has the action, or has another of the same service and may gain this one.
  const isOfService = ({ masked }: Value): boolean => masked.toLowerCase().startsWith(`${serviceOf(denial)}:`);
  const restsOnAws = outcome.judged.some(
    ({ statement, action }) =>
      statement.supplier?.kind === "aws" && (action !== "no" || listedEntries(statement).some(isOfService)),
  );
  const hasResourcePolicy = situation.bindings.some(({ layer, parts }) => layer === "resource" && parts.length > 0);
  const assumed = TRUST_ACTION.test(denial.action) ? findAssumed(seen, denial) : undefined;
  const [role, ...others] = assumed?.candidates ?? [];
  return [
    ...denial.notes,
    hasIdentityPolicies(denial.caller) && noteOnCaller(result, search),
    holder &&
      !holder.declaration &&
      `${code(holder.name)} is made elsewhere, and may have policies that are not in the paths.`,
    role &&
      others.length === 0 &&
      assumed?.by === "unnamed" &&
      !hasIdentityPolicies(denial.caller) &&
      `The message does not name the role, which is taken to be ${code(role[0].name)}, the only one in the paths.`,
    noteOnUnheld(result),
    restsOnAws && `AWS's managed policies are as of ${managedPoliciesDate()}.`,
    decision === "allowed" &&
      hasResourcePolicy &&
      hasIdentityPolicies(denial.caller) &&
      typeof situation.isSameAccount !== "string" &&
      "The resource is taken to be in the caller's account. In another, its own policy must allow the request too.",
  ].filter((note) => typeof note === "string");
}

/** With no sure match for the caller, takes the role from `FILE#PATTERN`. Not for `sts:AssumeRole`: that may be the role assumed. */
function orSelected(search: HolderMatches, { pools = [] }: KnownPolicies, { action }: Denial): HolderMatches {
  const [picked, ...more] = pools.flatMap(({ holder }) => holder ?? []);
  const isOpen = (search.by === "none" || search.by === "possible") && !TRUST_ACTION.test(action);
  return isOpen && picked && more.length === 0 ? { candidates: [[picked]], by: "flag" } : search;
}

function searchFor(seen: KnownPolicies, denial: Denial): HolderMatches {
  const { caller } = denial;
  if (!hasIdentityPolicies(caller) || caller.type === "root") return { candidates: [], by: "none" };
  // A federated user gets the policies of the IAM user who requested its token. Its ARN does not say which user that was.
  const who = caller.type === "federated-user" ? ({ type: "user" } as const) : caller;
  return findHolder(seen, who, denial.hidden, true);
}

function answer(seen: KnownPolicies, denial: Denial, found: HolderMatches): Diagnosis {
  const { caller, known } = denial;
  const canHold = hasIdentityPolicies(caller) && caller.type !== "root";
  const search = canHold ? orSelected(found, seen, denial) : found;
  const [likeliest, ...others] = search.candidates;
  const first = resultFor(seen, likeliest, denial);
  const rivals = search.by === "possible" ? [...others, undefined] : others;
  const isAgreed = rivals.every((rival) => resultFor(seen, rival, denial).outcome.decision === first.outcome.decision);
  const isSettled = isAgreed && (rivals.length === 0 || first.outcome.decision !== "depends");
  const explanation = isSettled ? explanationOf(first) : undecided(first, search);
  const isLost =
    search.by === "none" &&
    canHold &&
    seen.holders.length > 0 &&
    explanation.decision === "depends" &&
    !explanation.reason;
  const choice = "Name the files that define the caller, or pass `--role NAME` if it is one of these holders.";
  const isBlamedElsewhere = denial.blame && (denial.blame.layer !== "identity" || denial.blame.how === "explicit");
  return {
    ...explanation,
    help: isLost ? (isBlamedElsewhere ? `${explanation.help} ${choice}` : choice) : explanation.help,
    request: { ...denial, ...denial.shown },
    holder: rivals.length === 0 ? first.holder : undefined,
    notes: isSettled ? notesOn(first, search) : denial.notes,
    citations: known ? [citeAction(known)] : [],
  };
}

const TOO_EARLY =
  "If one deployment makes both the grant and what needs it, the grant may have come too late. Make the resource depend on the grant, and try again.";

function answerTraced(seen: KnownPolicies, { denial, search, lead, next }: Traced): Diagnosis {
  const own = answer(seen, denial, search);
  const added = own.additions.flatMap((each) => ("statement" in each ? each.statement.Action : each.values));
  const isAdvised = (action: string): boolean => added.includes(action) || own.help.includes(code(action));
  // What one role lacks says nothing while it is open which role was refused.
  const isOpen = own.decision === "depends" && search.candidates.length > 1;
  const left = isOpen ? [] : next.filter(({ actions }) => !actions.every(isAdvised));
  const mayBeEarly = own.decision === "allowed" && !denial.refusal?.wording.isAtRunTime;
  return {
    ...own,
    message: `${lead} ${own.message}`,
    help: mayBeEarly ? `${TOO_EARLY} ${own.help}` : own.help,
    next: [...own.next, ...left.map(({ sentence }) => sentence)],
  };
}

export function diagnose(seen: KnownPolicies, given: Denial): Diagnosis {
  const traced = given.refusal && traceRefusal(seen, given, given.refusal);
  if (traced) return answerTraced(seen, traced);
  const denial = withResourcesPath(seen, given);
  return answer(seen, denial, searchFor(seen, denial));
}
