// Works out the statements that would close a gap, with references as the template's author would type them.
import { asTyped, isTerraform, portable, typedName } from "../../src/advice/as-typed.js";
import { referenceTo, withTexts, wordsFor, type NewStatement } from "../../src/advice/new-statement.js";
import { nameOf } from "../../src/deployment/links/ends.js";
import type { Link } from "../../src/deployment/links/link.js";
import type { Resource } from "../../src/deployment/resources.js";
import { stackHome } from "../../src/policy/named-arns.js";
import { partsOf, plainText, textOf, type Text } from "../../src/policy/text.js";
import { REGIONAL_KEY_USERS, TARGET_POLICIES } from "../../src/reference/needs/target-policies.js";
import { groupBy, unique } from "../../src/support/collections.js";
import type { Gap, Lack } from "./gaps.js";
import { requirementsOf } from "./requirements.js";

/** The name of a function's own log group, if that is the target, with the function's name as typed. */
function ownLogGroupName({ from, to }: Link): Text | undefined {
  const own = from.type === "lambda:function" && to?.type === "logs:log-group" ? nameOf(from) : undefined;
  const isOwn = own && to?.name && textOf(partsOf(to.name)).written === `/aws/lambda/${textOf(partsOf(own)).written}`;
  return isOwn ? textOf(["/aws/lambda/", ...partsOf(typedName(from) ?? own)]) : undefined;
}

/** Gives a log group of the unit by a reference, unless its name will do and a reference would lead back to the function. */
function resourceFor(link: Link, resource: Text): Text {
  const { from, to } = link;
  const group = to?.type === "logs:log-group" ? to.resource : undefined;
  if (!group || !/:log-group:[^:*]+:\*$/.test(resource.masked)) return resource;
  const isAwkward = to?.name?.unresolved !== undefined || group.address !== group.alias;
  if (isAwkward && from.name && ownLogGroupName(link)) return resource;
  // CloudFormation ends a log group's `Arn` in `:*`, and Terraform does not.
  const arn = referenceTo(group.address, isTerraform(group) ? "arn" : "Arn");
  return isTerraform(group) ? textOf([...partsOf(arn), ":*"]) : arn;
}

/**
 * The conditions for a bucket as the source. Its ARN has no account, so that is tested too. CloudFormation sets up a bucket's
 * notifications as it creates the bucket, so a grant that has to be there first can give the bucket's name but no reference to it.
 */
function withBucketAsSource({ from }: Link, keys: Lack["keys"]): Lack["keys"] {
  const { "aws:SourceArn": arn, ...others } = keys;
  if (from.type !== "s3:bucket" || !arn) return keys;
  const account = { "aws:SourceAccount": textOf([stackHome("account")]), ...others };
  if (isTerraform(from)) return { "aws:SourceArn": arn, ...account };
  const named = from.name && textOf(["arn:", stackHome("partition"), ":s3:::", ...partsOf(asTyped(from.name))]);
  return named ? { "aws:SourceArn": named, ...account } : account;
}

/** A key's policy cannot refer to a resource that the key encrypts, so a name that AWS makes up for that becomes `*`. */
function withoutGeneratedNames(text: Text): Text {
  return textOf(
    partsOf(text).map((part) => (typeof part !== "string" && part.refersTo?.attribute === "(name)" ? "*" : part)),
  );
}

/** Keeps to a template's habit of typing out the partition, since `invalid-arn` reports a mix of the two ways. */
function withPartitionOf({ span: { source } }: Resource, text: Text): Text {
  const [{ written }, isTypedOut] = [textOf([stackHome("partition")]), source.text.includes("arn:aws:")];
  if (!isTypedOut || source.text.includes("AWS::Partition")) return text;
  return textOf(partsOf(text).map((part) => (typeof part !== "string" && part.source === written ? "aws" : part)));
}

function principalOf({ caller, from, to }: Link): NewStatement["principal"] {
  if (typeof caller !== "string")
    return { type: "AWS", value: referenceTo(caller.alias ?? caller.name, isTerraform(from) ? "arn" : "Arn") };
  if (to?.type !== "kms:key" || !REGIONAL_KEY_USERS.has(caller)) return { type: "Service", value: plainText(caller) };
  const dot = caller.indexOf(".");
  return { type: "Service", value: textOf([caller.slice(0, dot + 1), stackHome("region"), caller.slice(dot)]) };
}

/** Fits a statement to what the target's own policy accepts. */
function forTarget({ caller, to }: Link, statement: NewStatement): NewStatement {
  // In a key's policy `*` means that key, whose ARN there would be a reference to itself.
  if (to?.type === "kms:key") return { ...withTexts(statement, withoutGeneratedNames), resources: [plainText("*")] };
  const { isStrict, unconditioned = [] } = TARGET_POLICIES.get(to?.type ?? "") ?? {};
  return {
    ...statement,
    sid: isStrict ? `Allow${wordsFor([statement]).join("")}` : undefined,
    keys: typeof caller === "string" && unconditioned.includes(caller) ? {} : statement.keys,
  };
}

/** Joins the statements that differ only in their actions. */
function merged(statements: readonly NewStatement[]): NewStatement[] {
  const groups = groupBy(statements, (statement) => JSON.stringify({ ...statement, actions: [] }));
  return [...groups.values()].map((group) => ({
    ...group[0],
    actions: unique(group.flatMap(({ actions }) => actions)),
  }));
}

/** The calls of the modules around a Terraform address: `module.app.` for `module.app.aws_iam_role.job`. */
export function moduleOf(address: string): string {
  return /^(module\.[\w-]+(\[[^\]]*\])?\.)*/.exec(address)?.[0] ?? "";
}

/** Whether the role is in the module of the resource that uses it, so that the variables typed there mean the same in its policy. */
function sharesModule({ caller, from }: Link): boolean {
  return typeof caller === "string" || moduleOf(caller.name) === moduleOf(from.address);
}

/** `isOnTarget` says whether the statements are for the target's own policy, or for the role's. */
export function statementsFor({ link, lacks }: Gap, isOnTarget: boolean): NewStatement[] {
  const { to } = link;
  const name = ownLogGroupName(link) ?? (to?.name && asTyped(to.name));
  const typed =
    isOnTarget || sharesModule(link)
      ? requirementsOf({ ...link, to: to && { ...to, arn: to.arn && asTyped(to.arn), name } })
      : [];
  const statements = lacks.map((lack): NewStatement => {
    const { resources, keys } = typed.find(({ need }) => need === lack.need) ?? lack;
    const statement: NewStatement = {
      principal: isOnTarget ? principalOf(link) : undefined,
      actions: lack.actions,
      resources: [resourceFor(link, resources[0])],
      keys: withBucketAsSource(link, keys),
    };
    return isOnTarget ? forTarget(link, statement) : statement;
  });
  const spelt = (text: Text): Text =>
    isTerraform(link.from) ? portable(text) : withPartitionOf(link.from, portable(text));
  return merged(statements.map((statement) => withTexts(statement, spelt)));
}
