// The unknown parts of a policy that the request settles: its own account and stack, and what its references stand for.
import { principalArnOf } from "../request/principals.js";
import type { Request } from "../request/request.js";
import type { Deployment, Holder } from "../../deployment/model.js";
import { partsOfMasked, partsOfReference } from "../../policy/references.js";
import type { Part, Unknown } from "../../policy/text.js";
import { generatedNames, stackNameIn } from "../../reference/roles/generated-names.js";
import { meaningOf, type Form } from "../../reference/aws/references.js";
import { UNKNOWN } from "../../support/masks.js";
import { maskAccount, type Question } from "./question.js";
import { deployedNameOf, pathOf } from "./holders.js";

const ACCOUNT = /^\$\{(AWS::AccountId|aws:accountId|data\.aws_caller_identity\.[\w-]+\.(account_id|id))\}$/;
const REGION = /^\$\{(AWS::Region|aws:region|data\.aws_region\.[\w-]+\.(name|id|region))\}$/;

/** How many names may lead one to another, so that a cycle ends. */
const MAX_STEPS = 3;

export interface Home {
  /** Where the policy is deployed, as far as the request shows. */
  readonly account: string | undefined;
  readonly region?: string | undefined;
  readonly deployment: Deployment | undefined;
}

/** A nested stack has a name of its own, so the caller's tells only of a template that has none. */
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

export function fillFor(home: Home, question: Question, own?: Holder): Request["fill"] {
  if (question.fill) return question.fill;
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
    const meaning = refersTo && !refersTo.isOneOfSeveral && steps < MAX_STEPS ? meaningOf(refersTo) : undefined;
    if (!refersTo || !meaning) return undefined;
    const holder = home.deployment?.holders.find(
      (each) => each.declaration && (each.alias ?? each.name) === refersTo.address,
    );
    if (holder?.type === "role" || holder?.type === "user") {
      const masked = holderAs(meaning.form, holder, account, question, own);
      return masked === undefined ? undefined : partsOfMasked(masked, source);
    }
    // One Terraform module may have providers for several accounts.
    const isInAccount = refersTo.type?.startsWith("AWS::") === true || question.owner === account;
    const site = { partition, region, account: isInAccount ? account : undefined, generatedName };
    return partsOfReference(refersTo, source, site)?.flatMap((each) =>
      typeof each === "string" ? each : (fill(each, steps + 1) ?? each),
    );
  };
  return (part) => fill(part);
}
