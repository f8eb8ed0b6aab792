import { everyoneIn, keepsStrangersOut, undeniedEntries } from "./outsiders.js";
import type { Deployment } from "../../src/deployment/model.js";
import type { Policy, Statement, Value } from "../../src/policy/model.js";
import { splitAction } from "../../src/reference/aws/actions.js";
import { citeTable, GUIDE } from "../../src/reference/aws/citations.js";
import { FENCED_SERVICES, onlyFilters, PASSWORD_KEYS, WEBSITE_ACTIONS } from "../../src/reference/keys/outsider.js";
import { unique } from "../../src/support/collections.js";
import { agree, codeList } from "../../src/support/phrases.js";
import { callerNote, cite, unseenBy, written, type Unseen } from "../shared/helpers.js";
import type { FindingOf, Messages } from "../rule.js";

/** Reasons why a resource policy that is open to everyone may be intended. Each lowers the finding to info. */
const DOUBTS = {
  website: "That may be meant, for a website.",
  fenced: "A VPC or an authoriser, which the policy does not show, may keep strangers from getting this far.",
  endpoint: "If this is a VPC endpoint's policy, it grants nothing by itself.",
  option: "Only some deployments have the statement, so that may be meant.",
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

export const EVERYONE_MESSAGES = {
  "anyone-assumes": (data: Open) => ({
    summary: `${who(data)} assume the role.`,
    consequence: `That is any AWS account, and not only this one.${notes(data)}`,
    help: "Name the accounts or roles in `Principal`, or require `aws:PrincipalOrgID` or `aws:PrincipalAccount` with `StringEquals`.",
    citations: [GUIDE.principal, cite("sts:AssumeRole")],
  }),
  "anyone-calls": (data: Open & { actions: readonly string[]; doubt: keyof typeof DOUBTS | undefined }) => ({
    summary: `${who(data)} call ${codeList(data.actions, 2)}.`,
    consequence: `That is any AWS account, and not only this one.${notes(data)}${data.doubt ? ` ${DOUBTS[data.doubt]}` : ""}`,
    help: "Name the accounts, roles or service in `Principal`. Or require `aws:PrincipalOrgID` or `aws:PrincipalAccount`, or for a service's calls `aws:SourceArn` or `aws:SourceAccount`. If it is meant to be public, suppress this with that reason.",
    citations: [GUIDE.principal, citeTable(splitAction(data.actions[0]?.toLowerCase() ?? "")[0], "actions")],
  }),
} satisfies Messages;

function doubtAbout(
  { sid, conditions, resources, presence }: Statement,
  entries: readonly Value[],
  isCarried: boolean,
  deployment: Deployment,
): keyof typeof DOUBTS | undefined {
  const ids = entries.map(({ masked }) => masked.toLowerCase());
  const services = unique(ids.map((id) => splitAction(id)[0]));
  if (services.every((service) => FENCED_SERVICES.has(service))) return "fenced";
  if (presence.length > 0) return "option";
  if (conditions.some(({ name }) => PASSWORD_KEYS.has(name))) return "password";
  // Actions of several services, or S3 or DynamoDB actions on `*`, suggest a VPC endpoint's policy: a bucket's or table's
  // policy must name its resource.
  const isOnAll = resources?.values.some(({ written }) => written === "*") === true;
  if (!isCarried && (services.length > 1 || (isOnAll && ["*", "s3", "dynamodb"].includes(services[0] ?? ""))))
    return "endpoint";
  const isWebsite = /public|website/i.test(sid?.written ?? "") || deployment.resources.declares("s3:website");
  return isWebsite && ids.every((id) => WEBSITE_ACTIONS.has(id)) ? "website" : undefined;
}

export function openToEveryone(
  policy: Policy,
  statement: Statement,
  deployment: Deployment,
): FindingOf<typeof EVERYONE_MESSAGES> | undefined {
  const { conditions, principals, hasUnknownConditions } = statement;
  const everyone = everyoneIn(statement);
  if (!everyone || hasUnknownConditions || conditions.some((each) => keepsStrangersOut(each, statement)))
    return undefined;
  const carriers = deployment.resourcePolicies.filter(({ policies }) => policies.includes(policy));
  if (carriers.length > 0 && carriers.every(({ type }) => onlyFilters(type))) return undefined;
  const isTrust = policy.kind === "trust";
  const entries = undeniedEntries(policy, statement).filter(
    ({ masked }) => !isTrust || /^sts:assumerole|\*/i.test(masked),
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
  const doubt = doubtAbout(statement, entries, carriers.length > 0, deployment);
  return {
    ...identity,
    severity: doubt ? "info" : "warning",
    messageId: "anyone-calls",
    data: { ...data, actions, doubt },
  };
}
