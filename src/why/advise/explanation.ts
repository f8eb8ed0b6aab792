// Puts the evaluation of a denied request into words: why it was denied, what to change, and what it will need next.
import { causesOf, type Cause } from "../../access/answer.js";
import { deploymentHolding, type KnownPolicies } from "../../access/can/known-policies.js";
import type { Blame } from "../../access/can/question.js";
import { findAssumed } from "../../access/can/resources-side.js";
import type { Decision } from "../../access/request/evaluate.js";
import type { Authorization, Judged, Situation } from "../../access/request/evaluation-order.js";
import { hasIdentityPolicies } from "../../access/request/principals.js";
import type { Holder } from "../../deployment/model.js";
import { describeCondition, nameOf } from "../../policy/describe.js";
import type { Statement } from "../../policy/model.js";
import { isOpaque } from "../../policy/tree.js";
import { LAYER_NAMES, TRUST_ACTION, type Layer } from "../../reference/calls/denials.js";
import { unique, uniqueBy } from "../../support/collections.js";
import { code, listOf } from "../../support/phrases.js";
import type { Denial } from "../denial.js";
import { cautionsOfAdding, cautionsOfRemoving, needsNext } from "./consequences.js";
import { closestIn, newStatements, type Addition, type Advice, type Closest, type LayerContext } from "./closest.js";

export interface Explanation {
  readonly decision: Decision;
  readonly reason?: Closest["reason"] | undefined;
  /** The statements that decide the request or, if none does, the statement that came closest to allowing it. */
  readonly statements: readonly Statement[];
  readonly message: string;
  readonly help: string;
  /** The policy edits that `help` and `next` describe, in machine-readable form. */
  readonly additions: readonly Addition[];
  /** Sentences on what else will deny the same call once `help` has been followed. */
  readonly next: readonly string[];
  /** When the decision is `depends`: the unknowns that it depends on, each with its place in the files. */
  readonly causes?: readonly Cause[] | undefined;
}

/** The evaluation of a denied request, on the assumption that `holder` is the caller. */
export interface CallerResult {
  readonly seen: KnownPolicies;
  readonly holder: Holder | undefined;
  readonly denial: Denial;
  readonly situation: Situation;
  readonly outcome: Authorization;
}

function isDeny({ statement }: Judged): boolean {
  return statement.effect === "Deny";
}

function isSure({ applies, binding }: Judged): boolean {
  return applies === "yes" && binding.applies === "yes";
}

/** Whether several holders have the statement. Compares file positions, since each call of a module gets its own copy. */
function isShared({ holders }: KnownPolicies, { node: { span } }: Statement): boolean {
  const isIt = ({ node }: Statement): boolean =>
    node.span.start === span.start && node.span.source.path === span.source.path;
  const hasStatement = ({ policies, trust, boundaries }: Holder): boolean =>
    [...policies, ...trust, ...boundaries.flatMap((each) => each.policies)].some((each) => each.statements.some(isIt));
  return holders.filter((holder) => holder.type !== "group" && hasStatement(holder)).length > 1;
}

function layerContextOf({ seen, holder, denial, outcome, situation }: CallerResult, layer: Layer): LayerContext {
  const bindings = situation.bindings.filter((binding) => binding.layer === layer);
  const passed = denial.action === "iam:PassRole" && denial.resource ? findAssumed(seen, denial) : undefined;
  return {
    layer,
    denial,
    holder,
    policies: unique(bindings.flatMap(({ parts }) => parts.map(({ policy }) => policy))),
    passed: passed?.by === "exact" || passed?.by === "pattern" ? passed.candidates.map(([role]) => role) : [],
    // Skip a statement that could match only through a variable, such as `var.actions`, so it is never shown as the closest.
    allows: outcome.judged.filter(
      (each) =>
        each.binding.layer === layer &&
        !isDeny(each) &&
        (each.action === "yes" || !each.statement.actions?.values.some(isOpaque)),
    ),
    isShared: (statement) => isShared(seen, statement),
  };
}

/** The kinds of policy that lack an `Allow`. For a `depends` decision, `identity` if no `Allow` in the user's files fits. */
function layersLackingAllow(result: CallerResult): Layer[] {
  const { outcome, holder, denial, situation } = result;
  if (outcome.decision !== "depends") return outcome.decision === "implicit-deny" ? [...outcome.lacking] : [];
  const { allows, policies } = layerContextOf(result, "identity");
  const isSeen = hasIdentityPolicies(denial.caller) && (holder !== undefined || policies.length > 0);
  const isByResource =
    situation.isSameAccount === "yes" &&
    outcome.judged.some(
      (each) =>
        !isDeny(each) &&
        isSure(each) &&
        each.naming.account !== "yes" &&
        ["resource", "trust"].includes(each.binding.layer),
    );
  return isSeen && !isByResource && allows.every(({ applies }) => applies === "no") ? ["identity"] : [];
}

function sayStatements(some: readonly Judged[]): string {
  const names = some.map(({ statement, policy, binding: { layer } }) => {
    if (statement.supplier) return nameOf(statement) + (layer === "boundary" ? `, the ${LAYER_NAMES[layer]}` : "");
    const owner = [
      layer === "identity" ? "" : `the ${LAYER_NAMES[layer]}`,
      policy.isBare && layer === "identity" ? "" : code(policy.name),
    ];
    return [nameOf(statement), owner.filter(Boolean).join(" ")].filter(Boolean).join(" of ");
  });
  return listOf(unique(names), 3);
}

/** Where the user can find each kind of policy. Each text completes the sentence "Look ...". */
const WHERE: Readonly<Record<Layer, string>> = {
  scp: "among the SCPs of the caller's account and of each organizational unit above it, which the organization's administrator manages",
  rcp: "among the RCPs of the resource's account and of each organizational unit above it, which the organization's administrator manages",
  endpoint: "in the policy of the VPC endpoint that the request went through",
  resource: "in the resource's own policy, such as a bucket's or a key's",
  trust: "in the trust policy of the role to be assumed",
  identity: "among the policies that are attached to the caller or its groups",
  boundary: "in the permissions boundary that is set on the caller",
  session: "in the policy that was passed when the session was made",
};

export function sayBlame({ layer, how, policy }: Blame): string {
  if (how === "setting") return "AWS says that S3's Block Public Access refused the request, and not a policy.";
  if (how === "either")
    return "AWS says that the key's policy does not allow the request, or that there is no such key in this region.";
  const kind = layer ? LAYER_NAMES[layer] : "policy";
  if (how === "implicit") return `AWS says that no ${kind} allows the request.`;
  return `AWS says that a \`Deny\` in ${layer === "identity" ? "an" : "a"} ${kind}${policy ? `, ${code(policy)},` : ""} stopped the request.`;
}

const SETTING_HELP =
  "No `Allow` can override that setting. Make the policy or ACL one that is not public, or turn the setting off for the bucket and the account.";

/** Says where to look when AWS blames an explicit `Deny` and the user's files have no statement that matches. */
function findDeny({ layer, policy }: Blame): string {
  const where = policy?.startsWith("arn:")
    ? `in ${code(policy)}`
    : layer
      ? WHERE[layer]
      : "in each policy that binds the caller or the resource";
  return `No \`Deny\` in the paths is that one. Look for it ${where}, and narrow it or make the request meet its conditions. No \`Allow\` can override it.`;
}

const ELSEWHERE: readonly Layer[] = ["resource", "trust", "scp", "rcp", "boundary", "session", "endpoint"];

function whereElse({ situation, denial }: CallerResult): string {
  const isSeen = (layer: Layer): boolean =>
    situation.bindings.some((each) => each.layer === layer && each.applies === "yes");
  const own: Layer = TRUST_ACTION.test(denial.action) ? "trust" : "resource";
  const unseen = ELSEWHERE.filter(
    (layer) => !isSeen(layer) && (layer === own || !["resource", "trust"].includes(layer)),
  );
  const isNeeded = !isSeen(own) && (situation.needsOwnPolicy || situation.isSameAccount === "no");
  const first = isNeeded ? `Look first ${WHERE[own]}, which must allow it too, and is not in the paths. ` : "";
  const rest = unseen.filter((layer) => !isNeeded || layer !== own).map((layer) => `a ${LAYER_NAMES[layer]}`);
  return `${first}Check that this version is deployed and attached${rest.length > 0 ? `, then look for ${listOf(rest, Infinity, "or")}` : ""}.`;
}

type FromFiles = Pick<Explanation, "statements" | "message" | "causes"> & Advice;

/** The explanation that follows from the user's files alone, ignoring which kind of policy AWS's message blames. */
function explainFromFiles(result: CallerResult, closest: Closest | undefined): FromFiles {
  const { decision, isAllowed, judged } = result.outcome;
  if (decision === "implicit-deny" && closest) return closest;
  if (decision === "explicit-deny") {
    const denies = judged.filter((each) => isDeny(each) && isSure(each));
    const terms = denies.length === 1 ? (denies[0]?.statement.conditions.map(describeCondition) ?? []) : [];
    return {
      statements: denies.map(({ statement }) => statement),
      message: `The request is denied by ${sayStatements(denies)}${terms.length > 0 ? `, which applies when ${listOf(terms, 4)}` : ""}.`,
      help: `${denies.every(({ statement }) => statement.supplier) ? "That text cannot be edited here, so replace what brings it in" : "Narrow or remove that `Deny`"}. No \`Allow\` can override it.`,
      additions: [],
    };
  }
  if (decision === "allowed") {
    const allows = judged.filter(
      (each) => !isDeny(each) && isSure(each) && ["identity", "resource", "trust"].includes(each.binding.layer),
    );
    const message =
      allows.length > 0
        ? `The request is allowed by ${sayStatements(allows)}`
        : "The root user needs no policy to be allowed";
    return {
      statements: allows.map(({ statement }) => statement),
      message: `${message}, so the cause lies elsewhere.`,
      help: whereElse(result),
      additions: [],
    };
  }
  const causes = uniqueBy(causesOf([isAllowed]), ({ reason, span }) => `${span.source.path} ${span.start} ${reason}`);
  const open = judged.filter(
    (each) =>
      each.applies !== "no" &&
      causesOf([each.applies, each.binding.applies]).some((cause) => causesOf([isAllowed]).includes(cause)),
  );
  const message = `The answer depends on ${listOf(unique(causes.map(({ reason }) => reason)), 6)}.`;
  if (closest) {
    const help = `${closest.help} That is needless if what was not seen already allows it.`;
    return { ...closest, causes, help, message: `${closest.message} ${message}` };
  }
  const needs = (what: Cause["needs"]): boolean => causes.some((cause) => cause.needs === what);
  const [region] = result.denial.context.get("aws:requestedregion") ?? [];
  const isOnRole = needs("role") && !hasIdentityPolicies(result.denial.caller);
  const check =
    region !== undefined && needs("region")
      ? `The request went to ${code(region)}. Check that the template is deployed there, and any other value against what is deployed.`
      : "Check these against what is deployed.";
  const help = `${isOnRole ? "Pass `--role NAME` to say which role is assumed. " : ""}${check}${needs("key") ? " The call's CloudTrail record, or a decoded authorization message where AWS gives one, holds more of the request's keys." : ""}`;
  return { statements: unique(open.map(({ statement }) => statement)), message, causes, help, additions: [] };
}

/** Advice on the kind of policy that AWS's error blames, such as an SCP. Undefined if the user's files give better advice. */
function adviceForBlame(result: CallerResult, closest: Closest | undefined): Advice | undefined {
  const { denial, outcome, situation } = result;
  const isOwnSeen = situation.bindings.some((binding) => binding.layer === "resource" && binding.parts.length > 0);
  // Only the target's own policy can let a service in, so a service's refusal blames that policy without saying so.
  const isImplied = denial.refusal && denial.caller.type === "service" && !isOwnSeen;
  const blame: Blame | undefined = denial.blame ?? (isImplied ? { layer: "resource", how: "implicit" } : undefined);
  if (!blame) return undefined;
  const { layer, how } = blame;
  if (how === "setting") return { help: SETTING_HELP, additions: [] };
  if (how === "explicit") {
    // A lone JSON policy is read as an identity policy but may be an SCP, so its `Deny` counts whichever kind the error names.
    const denies = outcome.judged.filter(
      (each) =>
        isDeny(each) &&
        each.applies !== "no" &&
        ((layer ?? each.binding.layer) === each.binding.layer ||
          (each.policy.isBare && each.binding.layer === "identity" && isSure(each))),
    );
    if (denies.some(isSure)) return undefined;
    const help = `It may be ${sayStatements(denies)}. If so, narrow it or make the request meet its conditions. No \`Allow\` can override it.`;
    return { help: denies.length > 0 ? help : findDeny(blame), additions: [] };
  }
  if (!layer || closest?.layer === layer || (isImplied && outcome.decision === "allowed")) return undefined;
  const lead = how === "either" ? "Check the key's id and region. " : "";
  const isSeen = situation.bindings.some((binding) => binding.layer === layer && binding.parts.length > 0);
  if (isSeen && outcome.decision === "allowed") {
    const help = `${lead}The ${LAYER_NAMES[layer]} in the paths does allow it, so AWS is going by another text. Check that this version is deployed and attached.`;
    return { help, additions: [] };
  }
  if (isSeen || layer === "identity") return undefined;
  const look = `${lead}Look ${WHERE[layer]}. It is not in the paths. Add`;
  return newStatements(layer, layerContextOf(result, layer), look);
}

/** Warnings about the further access that the caller would gain if the user followed the advice. */
function cautionsOf(result: CallerResult, additions: readonly Addition[], closest: Closest | undefined): string[] {
  const { seen, holder, denial, outcome } = result;
  const denied = {
    denial,
    holder,
    identityPolicies: layerContextOf(result, "identity").policies,
    boundaryPolicies: layerContextOf(result, "boundary").policies,
    deployment: (holder && deploymentHolding(seen, holder)) ?? seen.whole,
  };
  if (outcome.decision !== "explicit-deny")
    return cautionsOfAdding(denied, additions, closest?.reason === "condition-failed" ? closest.statements : []);
  const denies = outcome.judged.filter((each) => isDeny(each) && isSure(each)).map(({ statement }) => statement);
  return cautionsOfRemoving(denied, denies);
}

export function explanationOf(result: CallerResult): Explanation {
  const { denial, outcome } = result;
  const { blame } = denial;
  const layers = layersLackingAllow(result).toSorted((a, b) => Number(b === blame?.layer) - Number(a === blame?.layer));
  const [closest, ...further] = layers.map((layer) => closestIn(layerContextOf(result, layer)));
  const fromFiles = explainFromFiles(result, closest);
  const blamed = adviceForBlame(result, closest);
  // Within one account, a resource policy that names the caller is enough, so no identity policy needs to change too.
  const namesCaller = (blamed ?? fromFiles).additions.some(
    (each) => "statement" in each && (each.layer === "resource" || each.layer === "trust"),
  );
  const later = (blamed && closest ? [closest, ...further] : further).filter(
    ({ layer }) => !(layer === "identity" && namesCaller && result.situation.isSameAccount === "yes"),
  );
  // An explicit `Deny` or S3's Block Public Access overrides every `Allow`, so suggest no additions while either applies.
  const isBarred = blame?.how === "explicit" || blame?.how === "setting";
  const additions = isBarred ? [] : [blamed ?? fromFiles, ...later].flatMap((each) => each.additions);
  const mayDeny = outcome.judged.filter((each) => isDeny(each) && each.applies !== "no");
  const stillNeeds = (layer: Layer): string =>
    `The request will then still need an \`Allow\` in the ${LAYER_NAMES[layer]}.`;
  const next = later.map(({ layer, help }) =>
    isBarred ? stillNeeds(layer) : `The ${LAYER_NAMES[layer]} must allow it too. ${help}`,
  );
  if (outcome.decision === "implicit-deny" && mayDeny.length > 0 && !isBarred)
    next.push(`It may then be denied by ${sayStatements(mayDeny)}.`);
  if (outcome.decision === "explicit-deny") next.push(...outcome.lacking.map(stillNeeds));
  if (layers.includes("identity") && !isBarred) next.push(...needsNext(layerContextOf(result, "identity"), additions));
  // Do not quote AWS's "no identity-based policy allows" when our own explanation says the same.
  const isNews = blame && !(blame.layer === "identity" && blame.how === "implicit" && closest?.layer === "identity");
  const { statements, message, causes } = fromFiles;
  return {
    decision: outcome.decision,
    reason: closest?.reason,
    statements,
    message: isNews
      ? `${sayBlame(blame)} In the paths, ${message.replace(/^[A-Z]/, (first) => first.toLowerCase())}`
      : message,
    help: [(blamed ?? fromFiles).help, ...cautionsOf(result, additions, closest)].join(" "),
    additions,
    next,
    causes,
  };
}
