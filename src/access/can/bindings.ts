// Prepares a policy for evaluating a request: is it deployed, and what do parts such as `${AWS::AccountId}` stand for?
import { whenOf } from "../../deployment/holdings.js";
import { holdersOf, NO_DEPLOYMENT, type Deployment, type Holder } from "../../deployment/model.js";
import type { Tests } from "../../policy/identities.js";
import { allOf, anyOf, canHold, entails } from "../../policy/logic.js";
import type { Policy, Statement } from "../../policy/model.js";
import { both, sharedBy, type Presence } from "../../policy/presence.js";
import { partsOfMasked, partsOfReference } from "../../policy/references.js";
import type { Part, Unknown } from "../../policy/text.js";
import { isOpaque } from "../../policy/tree.js";
import { meaningOf, type Form } from "../../reference/aws/references.js";
import type { Layer } from "../../reference/calls/denials.js";
import { generatedNames, stackNameIn } from "../../reference/roles/generated-names.js";
import { cached, groupBy, memoizeWeakly, unique } from "../../support/collections.js";
import { UNKNOWN } from "../../support/masks.js";
import { code, codeList } from "../../support/phrases.js";
import { textAt, type Span } from "../../support/source.js";
import { unknown, type Answer } from "../answer.js";
import type { Binding } from "../request/evaluation-order.js";
import { principalArnOf } from "../request/principals.js";
import type { Fill } from "../request/request.js";
import { deployedNameOf, pathOf } from "./holders.js";
import type { KnownPolicies } from "./known-policies.js";
import { maskAccount, type Question } from "./question.js";

const ACCOUNT = /^\$\{(AWS::AccountId|aws:accountId|data\.aws_caller_identity\.[\w-]+\.(account_id|id))\}$/;
const REGION = /^\$\{(AWS::Region|aws:region|data\.aws_region\.[\w-]+\.(name|id|region))\}$/;

/** The most references to follow in a chain. The limit stops a cycle of references. */
const MAX_STEPS = 3;

export interface Home {
  /** The account in which the policy is deployed, if the request shows it. */
  readonly account: string | undefined;
  readonly region?: string | undefined;
  readonly deployment: Deployment | undefined;
}

/**
 * The stack's name, read from the name that CloudFormation generated for the calling role. Undefined if the template has
 * nested stacks, since each nested stack has a different name.
 */
function stackOf(
  { deployment }: Home,
  { caller: { name }, hidden }: Question,
  own: Holder | undefined,
): string | undefined {
  if (!own || own.deployedName || !name || hidden.mask(name) !== name) return undefined;
  return deployment?.resources.declarations.some(({ address }) => address.includes("/"))
    ? undefined
    : stackNameIn(name, own.alias ?? own.name);
}

function holderAs(
  form: Form,
  holder: Holder,
  account: string | undefined,
  { caller }: Question,
  own?: Holder,
): string | undefined {
  const isCaller = holder === own && caller.name !== undefined;
  if (form === "name") return isCaller ? caller.name : deployedNameOf(holder);
  if (form !== "arn") return undefined;
  const start = `arn:${caller.partition ?? "aws"}:iam::${account ?? UNKNOWN}:${holder.type ?? ""}`;
  return (isCaller ? principalArnOf(caller) : undefined) ?? start + (pathOf(holder) ?? "/") + deployedNameOf(holder);
}

/** Returns a function that fills in a policy's account, region, stack name and references. `own` is the calling role or user. */
export function fillFor(home: Home, question: Question, own?: Holder): Fill {
  if (question.fillIn) return question.fillIn(home.deployment);
  const { hidden } = question;
  const account =
    home.account !== undefined && maskAccount(hidden, home.account) === home.account ? home.account : undefined;
  const region =
    home.region && home.region !== "*" && hidden.mask(home.region) === home.region ? home.region : undefined;
  const stack = stackOf(home, question, own);
  const partition = question.caller.partition ?? /^arn:([^:]*)/.exec(question.resource ?? "")?.[1] ?? "aws";
  const generatedName = generatedNames(stack, question.resource, (name) => hidden.mask(name) !== name);
  const fill = (part: Unknown, steps = 0): Part[] | undefined => {
    const { source, refersTo } = part;
    if (ACCOUNT.test(source)) return account ? [account] : undefined;
    if (REGION.test(source)) return region ? [region] : undefined;
    if (source === "${AWS::StackName}") return stack ? [stack] : undefined;
    if (!refersTo || refersTo.isOneOfSeveral || steps >= MAX_STEPS) return undefined;
    const meaning = meaningOf(refersTo);
    const holder = home.deployment?.holders.find(
      (each) => each.declaration && (each.alias ?? each.name) === refersTo.address,
    );
    if (meaning && (holder?.type === "role" || holder?.type === "user")) {
      const masked = holderAs(meaning.form, holder, account, question, own);
      return masked === undefined ? undefined : partsOfMasked(masked, source);
    }
    // A Terraform module may have providers for several accounts, so a Terraform resource may be in another account.
    const isInAccount = refersTo.type?.startsWith("AWS::") === true || question.owner === account;
    const site = { partition, region, account: isInAccount ? account : undefined, generatedName };
    return partsOfReference(refersTo, source, site)?.flatMap((each) =>
      typeof each === "string" ? each : (fill(each, steps + 1) ?? each),
    );
  };
  return (part) => fill(part);
}

/** The template conditions that we assume to be true, because otherwise the caller or the resource would not exist. */
export interface Assumed {
  readonly tests: Tests;
  readonly presence: Presence;
}

/** Every request in a unit meets the same few conditions, and comparing them as logic is slow. */
const verdictsUnder = memoizeWeakly<Tests, Map<string, "yes" | "no" | "open">>(() => new Map());

/** Whether a policy or statement is deployed, given `assumed`. Each of `ways` lists template conditions that together deploy it. */
export function whether(ways: readonly Presence[], assumed: Assumed, span: Span): Answer {
  if (ways.some((way) => way.every((label) => assumed.presence.includes(label)))) return "yes";
  const verdict = cached(verdictsUnder(assumed.tests), JSON.stringify([assumed.presence, ways]), () => {
    const [given, when] = [whenOf(assumed, assumed.presence), anyOf(ways.map((way) => whenOf(assumed, way)))];
    return entails(given, when) ? "yes" : canHold(allOf([given, when])) ? "open" : "no";
  });
  if (verdict !== "open") return verdict;
  const open = unique(ways.flat()).filter((label) => !assumed.presence.includes(label));
  return unknown("presence", `whether ${codeList(open)} holds at deployment`, span);
}

export function unseenBinding(layer: Layer, doubt: Answer, canDeny: boolean): Binding {
  return { layer, applies: "yes", parts: [], unseen: { allows: doubt, denies: canDeny ? doubt : "no" } };
}

/** None of SAM's policy templates has a `Deny`. */
function isSamTemplate({ document }: Policy): boolean {
  return isOpaque(document) && document.unknowns[0]?.derivation?.how === "SAM";
}

export function bindingOf(
  layer: Layer,
  policies: readonly Policy[],
  applies: Answer,
  assumed = assumingDeployed(policies),
): Binding {
  const causes = policies.flatMap(({ openStatements, statements }) =>
    openStatements
      .filter((span) => !statements.some(({ node }) => node.span === span))
      .map((span) => {
        const text = textAt(span).trim().split("\n", 1)[0] ?? "";
        return { kind: "presence", reason: `the statements that ${code(text)} supplies`, span } as const;
      }),
  );
  const parts = policies
    .map((policy) => ({
      policy,
      isDeployed: whether([policy.presence], assumed, policy.document.span),
      has: ({ presence, node }: Statement) =>
        whether([presence], { ...assumed, presence: both(assumed.presence, policy.presence) }, node.span),
    }))
    .filter((part) => part.isDeployed !== "no");
  const denies: Answer = policies.every(isSamTemplate) ? "no" : { causes };
  return { layer, applies, parts, unseen: causes.length > 0 ? { allows: { causes }, denies } : undefined };
}

/** Takes these policies to be deployed, since the user asked about them: if all of them need `IsProd`, `IsProd` is assumed. */
function assumingDeployed(policies: readonly Policy[]): Assumed {
  return { tests: NO_DEPLOYMENT.tests, presence: sharedBy(policies.map(({ presence }) => presence)) };
}

/** Regroups the pieces of each policy document. A document that a template merges, or picks with an `if`, is read in pieces. */
export function documentsAmong(policies: readonly Policy[], { whole }: KnownPolicies): Policy[][] {
  return [
    ...groupBy(policies, (policy) => {
      const [holder] = holdersOf(whole, policy);
      return holder && whole.holders.includes(holder) ? holder : `${policy.source.path} ${policy.name}`;
    }).values(),
  ];
}

/**
 * We do not work out which accounts an SCP or RCP is attached to. It surely applies only if it is a standalone policy file that no
 * template uses, or if AWS's error message blames that kind of policy. Otherwise whether it applies is unknown.
 */
export function organizationBindings(
  layer: "scp" | "rcp",
  policies: Policy[],
  seen: KnownPolicies,
  question: Question,
): Binding[] {
  return documentsAmong(policies, seen).flatMap((parts) => {
    const [first] = parts;
    if (!first) return [];
    const account = layer === "scp" ? "the caller's account" : "the resource's account";
    const doubt = unknown("presence", `whether ${code(first.name)} is attached to ${account}`, first.document.span);
    const isTaken = (first.isBare && !seen.placed.has(first)) || question.blame?.layer === layer;
    return bindingOf(layer, parts, isTaken ? "yes" : doubt);
  });
}
