// The `open-principal` rule: trust and resource policies that let everyone in, or keep EKS pods out. OIDC is in oidc.ts,
// and Lambda permissions and their kin are in permissions.ts.
import { entryForId } from "../../src/access/grants/actions.js";
import type { Deployment } from "../../src/deployment/model.js";
import type { Resource } from "../../src/deployment/resources.js";
import type { Policy, Statement, Value } from "../../src/policy/model.js";
import { resolved } from "../../src/policy/references.js";
import { isOpaque, stringAt } from "../../src/policy/tree.js";
import { splitAction } from "../../src/reference/aws/actions.js";
import { citeTable, GUIDE } from "../../src/reference/aws/citations.js";
import { serviceIn } from "../../src/reference/aws/service-principals.js";
import { FENCED_SERVICES, onlyFilters, PASSWORD_KEYS, WEBSITE_ACTIONS } from "../../src/reference/keys/outsider.js";
import { POD_IDENTITY } from "../../src/reference/roles/oidc.js";
import { collect, groupBy, unique } from "../../src/support/collections.js";
import { agree, codeList } from "../../src/support/phrases.js";
import type { FindingOf, Messages, Rule, RuleFinding } from "../rule.js";
import { callerNote, cite, IN_A_BRANCH, unseenBy, written, type Unseen } from "../shared/helpers.js";
import { OIDC_MESSAGES, openToTokens } from "./oidc.js";
import { everyoneIn, isForPublicUrl, keepsStrangersOut, undeniedEntries } from "./outsiders.js";
import { openPermission, PERMISSION_MESSAGES } from "./permissions.js";
import { sourceCondition } from "./sources.js";

/** Reasons why a resource policy that is open to everyone may be intended. Each lowers the finding to info. */
const DOUBTS = {
  website: "That may be meant, for a website or downloads.",
  fenced: "A VPC or an authoriser, which the policy does not show, may keep strangers from getting this far.",
  endpoint: "If this is a VPC endpoint's policy, it grants nothing by itself.",
  option: "Only some deployments have the statement, so that may be meant.",
  url: "That may be meant, for a function's public URL.",
  password: "Whoever learns the header's value can send it.",
};

interface Open {
  readonly isNotPrincipal: boolean;
  /** The keys of the statement's conditions, all of which a stranger can meet. */
  readonly keys: readonly string[];
  readonly unseen: Unseen;
}

function who({ isNotPrincipal }: Open): string {
  return isNotPrincipal ? "`NotPrincipal` lets anyone that it does not list" : "The principal `*` lets anyone";
}

function notes({ keys, unseen }: Open): string {
  const met = ` A stranger can meet the ${agree(keys, "condition", "conditions")} on ${codeList(keys, 3)}.`;
  return `${keys.length > 0 ? met : ""}${callerNote(unseen)}`;
}

const EVERYONE_MESSAGES = {
  "anyone-assumes": (data: Open) => ({
    summary: `${who(data)} assume the role.`,
    consequence: `That is any AWS account, and not only this one.${notes(data)}`,
    help: "Name the accounts or roles in `Principal`, or require `aws:PrincipalOrgID` or `aws:PrincipalAccount` with `StringEquals`.",
    citations: [GUIDE.principal, cite("sts:AssumeRole")],
  }),
  "anyone-calls": (
    data: Open & { actions: readonly string[]; doubt: keyof typeof DOUBTS | undefined; limit: string | undefined },
  ) => ({
    summary: `${who(data)} call ${codeList(data.actions, 2)}.`,
    consequence: `That is any AWS account, and not only this one.${notes(data)}${data.doubt ? ` ${DOUBTS[data.doubt]}` : ""}`,
    help:
      data.limit ??
      "Name the accounts, roles or service in `Principal`. Or require `aws:PrincipalOrgID` or `aws:PrincipalAccount`, or for a service's calls `aws:SourceArn` or `aws:SourceAccount`. If it is meant to be public, suppress this with that reason.",
    citations: [GUIDE.principal, citeTable(splitAction(data.actions[0]?.toLowerCase() ?? "")[0], "actions")],
  }),
} satisfies Messages;

/** Whether the author says that the bucket is public: in the `Sid` of a statement that opens it, or by making it a website. */
function isPublicOnPurpose({ statements }: Policy, own: Statement, { resources }: Deployment): boolean {
  const bucketsOf = (statement: Statement): string[] =>
    statement.resources?.values.map((value) => resolved(value).written.replace(/\/\*$/, "")) ?? [];
  const saysSo = (other: Statement): boolean =>
    other.effect === "Allow" &&
    everyoneIn(other) !== undefined &&
    /public|website/i.test(other.sid?.written ?? "") &&
    bucketsOf(own).every((bucket) => bucketsOf(other).includes(bucket));
  const isServed = (bucket: Resource): boolean =>
    bucketsOf(own).includes(bucket.arn?.written ?? "") &&
    (bucket.property("WebsiteConfiguration").length > 0 ||
      bucket.property("AccessControl").some((acl) => stringAt(acl) === "PublicRead"));
  return (
    statements.some(saysSo) || resources.ofType("s3:website").length > 0 || resources.ofType("s3:bucket").some(isServed)
  );
}

function doubtAbout(
  policy: Policy,
  statement: Statement,
  entries: readonly Value[],
  isAttached: boolean,
  deployment: Deployment,
): keyof typeof DOUBTS | undefined {
  const { conditions, resources, presence } = statement;
  const ids = entries.map(({ masked }) => masked.toLowerCase());
  const services = unique(ids.map((id) => splitAction(id)[0]));
  if (services.every((service) => FENCED_SERVICES.has(service))) return "fenced";
  if (presence.length > 0) return "option";
  if (conditions.some(isForPublicUrl)) return "url";
  if (conditions.some(({ name }) => PASSWORD_KEYS.has(name))) return "password";
  // Actions of several services, or S3 or DynamoDB actions on `*`, suggest a VPC endpoint's policy: a bucket's or table's
  // policy must name its resource.
  const isOnAll = resources?.values.some(({ written }) => written === "*") === true;
  if (!isAttached && (services.length > 1 || (isOnAll && ["*", "s3", "dynamodb"].includes(services[0] ?? ""))))
    return "endpoint";
  return ids.every((id) => WEBSITE_ACTIONS.has(id)) && isPublicOnPurpose(policy, statement, deployment)
    ? "website"
    : undefined;
}

function openToEveryone(
  policy: Policy,
  statement: Statement,
  deployment: Deployment,
): FindingOf<typeof EVERYONE_MESSAGES> | undefined {
  const { conditions, principals, hasUnknownConditions } = statement;
  const everyone = everyoneIn(statement);
  if (!everyone || hasUnknownConditions || conditions.some((each) => keepsStrangersOut(each, statement)))
    return undefined;
  const attachments = deployment.resourcePolicies.filter(({ policies }) => policies.includes(policy));
  if (attachments.length > 0 && attachments.every(({ type }) => onlyFilters(type))) return undefined;
  const isTrust = policy.kind === "trust";
  const entries = undeniedEntries(policy, statement).filter(
    ({ masked }) => masked !== "" && (!isTrust || /^sts:assumerole|\*/i.test(masked)),
  );
  if (entries.length === 0) return undefined;
  const actions = written(entries);
  const identity = { statement, span: everyone.span, subject: "everyone", actions };
  const data = {
    isNotPrincipal: principals?.isNegated ?? false,
    keys: written(conditions.map(({ key }) => key)),
    unseen: unseenBy(policy, []),
  };
  if (isTrust) return { ...identity, severity: "error", messageId: "anyone-assumes", data };
  const doubt = doubtAbout(policy, statement, entries, attachments.length > 0, deployment);
  return {
    ...identity,
    severity: doubt ? "info" : "warning",
    messageId: "anyone-calls",
    data: { ...data, actions, doubt, limit: doubt ? undefined : sourceCondition(policy, attachments, deployment) },
  };
}

const TAG_SESSION = "sts:TagSession";

const POD_IDENTITY_MESSAGES = {
  "no-tag-session": ({ unseen }: { unseen: Unseen }) => ({
    summary: "EKS Pod Identity is allowed `sts:AssumeRole` without `sts:TagSession`.",
    consequence: `EKS tags each session unless the association turns that off, so the pods get no credentials.${callerNote(unseen)}`,
    help: "Add `sts:TagSession` to the statement's actions.",
    citations: [POD_IDENTITY.source, cite(TAG_SESSION)],
  }),
} satisfies Messages;

function namesPods({ principals }: Statement): boolean {
  return (
    principals?.isNegated === false &&
    principals.values.some(({ type, value }) => type === "Service" && serviceIn(value.masked) === POD_IDENTITY.service)
  );
}

function mayLetPodsTag(statement: Statement): boolean {
  const { effect, actions, principals } = statement;
  const mayName =
    namesPods(statement) ||
    principals?.values.some(({ type, value }) => value.written === "*" || (type === "Service" && isOpaque(value)));
  const mayTag = actions?.known !== actions?.values || entryForId(statement, TAG_SESSION.toLowerCase()) !== undefined;
  return effect !== "Deny" && mayName === true && mayTag;
}

/** Reports a role that EKS Pod Identity cannot assume, because its trust policy lacks `sts:TagSession`. */
function podsWithoutTags(policy: Policy, statement: Statement): FindingOf<typeof POD_IDENTITY_MESSAGES> | undefined {
  const entry = namesPods(statement) ? entryForId(statement, "sts:assumerole") : undefined;
  if (!entry || policy.statements.some(mayLetPodsTag)) return undefined;
  const unseen = unseenBy(policy, []);
  // Repair only if EKS is the sole principal: adding the action would let the others set session tags too.
  const isRepairable = statement.principals?.values.length === 1 && statement.actions?.isNegated === false;
  return {
    severity: "warning",
    statement,
    span: entry.span,
    subject: "pod identity",
    actions: [TAG_SESSION],
    messageId: "no-tag-session",
    data: { unseen },
    repair: isRepairable ? { kind: "add-action", name: TAG_SESSION } : undefined,
  };
}

export const openPrincipal: Rule = {
  id: "open-principal",
  description: "A trust or resource policy lets anyone in, or keeps out the workload that it is for",
  severity: "error",
  kinds: ["trust", "resource"],
  judgesExcess: true,
  checksSupplied: true,
  degrees: /^(everyone$|no subject$|wide )/,
  messages: { ...EVERYONE_MESSAGES, ...OIDC_MESSAGES, ...PERMISSION_MESSAGES, ...POD_IDENTITY_MESSAGES },
  check(policy, { deployment }) {
    // A resource control policy grants nothing, so `"Principal": "*"` in it lets nobody in.
    if (policy.attachedTo === "AWS::Organizations::Policy") return [];
    const allows = policy.statements.filter(({ effect }) => effect === "Allow");
    return collect([...groupBy(allows, ({ node }) => node.span).values()], (branches) => {
      const found = branches.map((statement) => checkStatement(policy, statement, deployment));
      // If the statement is safe in one branch of an `Fn::If` or the like, report the other branches only as info. Templates often
      // leave out a `Condition` on purpose when the parameter that it would test is empty.
      return found.some((own) => own.length === 0)
        ? found.flat().map((finding) => ({ ...finding, ...IN_A_BRANCH }))
        : found.flat();
    });
  },
};

function checkStatement(policy: Policy, statement: Statement, deployment: Deployment): RuleFinding[] {
  const permission =
    policy.supplier && deployment.resourcePolicies.find(({ addsTo, policies }) => addsTo && policies.includes(policy));
  if (permission) return openPermission(statement, permission, deployment);
  return [
    openToEveryone(policy, statement, deployment),
    podsWithoutTags(policy, statement),
    ...openToTokens(policy, statement),
  ].filter((found) => found !== undefined);
}
