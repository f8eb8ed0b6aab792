// Finds the topics, rules, buckets and APIs of the unit that call a resource, so that advice can name them.
import { withIndexes } from "../../src/advice/new-statement.js";
import { onOneLine, type Notation } from "../../src/advice/snippet.js";
import { linksOf } from "../../src/deployment/links/index.js";
import type { Deployment, ResourcePolicy } from "../../src/deployment/model.js";
import type { Resource } from "../../src/deployment/resources.js";
import type { Policy, Statement } from "../../src/policy/model.js";
import { soleReference, stackHome, withAttribute } from "../../src/policy/named-arns.js";
import { textOf, unknownPart, type Text } from "../../src/policy/text.js";
import { meaningOf } from "../../src/reference/aws/references.js";
import { serviceIn } from "../../src/reference/aws/service-principals.js";
import { collect, memoizeWeakly, unique, uniqueBy } from "../../src/support/collections.js";
import { code, codeList } from "../../src/support/phrases.js";
import { detached, type Inference } from "../repairs.js";

const serviceLinksOf = memoizeWeakly((deployment: Deployment) =>
  linksOf(deployment).filter(({ caller, through }) => typeof caller === "string" && !through),
);

/** The modules or stacks around a resource. A reference can be written only within the same ones. */
function scopeOf({ address, alias }: Resource): string {
  return address.slice(0, address.lastIndexOf(alias));
}

function notationOf({ templateType, span }: Resource): Notation {
  if (!templateType.includes("::")) return "hcl";
  return /^\s*\{/.test(span.source.text) ? "json" : "yaml";
}

/** A type whose `Ref` gives its ARN, as a topic's does, may have no `Arn` attribute. */
function asReferred(arn: Text): Text {
  const { type, attribute } = soleReference(arn) ?? {};
  const isRef = attribute === "Arn" && meaningOf({ type, attribute: undefined })?.form === "arn";
  return (isRef ? withAttribute(arn) : undefined) ?? arn;
}

interface Caller {
  readonly from: Resource;
  /** The `aws:SourceArn` of the calls. Undefined if `owner` cannot refer to it, or may be deployed without it. */
  readonly arn: Text | undefined;
}

/** The resources on whose behalf a service calls one of `targets`. `owner` is the permission or policy that would name them. */
function callersOf(deployment: Deployment, owner: Resource, targets: readonly Resource[], service?: string): Caller[] {
  const links = serviceLinksOf(deployment).filter(
    ({ to, caller }) =>
      targets.some((target) => target === to?.resource) &&
      (service === undefined || (typeof caller === "string" && serviceIn(caller) === service)),
  );
  const callers = links.map(({ from, source = from.arn?.unresolved ?? from.arn }): Caller => {
    // CloudFormation checks a bucket's notifications as it makes the bucket, so the grant has to be there first.
    const isNameable =
      from.templateType !== "AWS::S3::Bucket" &&
      from.address === scopeOf(owner) + from.alias &&
      from.presence.every((label) => owner.presence.includes(label)) &&
      source?.unknowns.every((part) => !part.source.includes("(")) === true;
    return { from, arn: isNameable ? withIndexes(asReferred(source), deployment.resources) : undefined };
  });
  return uniqueBy(callers, ({ from, arn }) => arn?.written ?? from.address);
}

/** The deployment's own account, by the module's `aws_caller_identity` in Terraform. `isDeclared` is false if that is lacking. */
function ownAccount(owner: Resource, { sources = [] }: Deployment): { value: Text; isDeclared: boolean } {
  if (notationOf(owner) !== "hcl") return { value: textOf([stackHome("account")]), isDeclared: true };
  const [name] = collect(sources, ({ text }) => /^data "aws_caller_identity" "([\w-]+)" \{\s*\}/m.exec(text)?.[1]);
  const value = textOf([unknownPart(`\${data.aws_caller_identity.${name ?? "current"}.account_id}`)]);
  return { value, isDeclared: name !== undefined };
}

/** The property that limits a permission to the unit's own callers: as advice, and as a repair. Undefined if none is known. */
export function sourceProperty(
  { name, addsTo, properties }: ResourcePolicy,
  statement: Statement,
  service: string,
  deployment: Deployment,
): { help: string; inference: Inference | undefined } | undefined {
  const { resources } = deployment;
  const owner = resources.at(name);
  if (!owner || !addsTo || !properties || owner.span.source !== statement.node.span.source) return undefined;
  const callers = callersOf(deployment, owner, resources.namedBy(addsTo.arn, "lambda:function"), service);
  const hasArn = statement.conditions.some((condition) => condition.name === "aws:sourcearn");
  // A bucket's ARN names no account, so for S3 the account is the limit that keeps strangers out.
  const arn = callers.length === 1 && !hasArn && service !== "s3" ? callers[0]?.arn : undefined;
  const { value, isDeclared } = arn ? { value: arn, isDeclared: true } : ownAccount(owner, deployment);
  const property = (arn ? properties.sourceArn : properties.sourceAccount) ?? "";
  const line = `${code(onOneLine({ [property]: value }, notationOf(owner)).slice(2, -2))}${isDeclared ? "" : ", and declare that data source"}`;
  // Lambda's guide gives the source account only for S3, so for other services it is advice and no repair.
  if (callers.length === 0 || (!arn && service !== "s3"))
    return {
      help: `If the caller is in this account, add ${line}. Its ARN in ${code(properties.sourceArn ?? "")} would be narrower.`,
      inference: undefined,
    };
  const names = codeList(unique(callers.map(({ from }) => from.alias)));
  const repair = { kind: "name-source", permission: name, property, value: detached(value) } as const;
  const basis = `${code(owner.alias)} is limited to ${arn ? names : `this account, which has ${names}`}. Check that nothing ${arn ? "else" : "in another account"} relies on it to invoke the function.`;
  return { help: `Add ${line}.`, inference: isDeclared && name === owner.alias ? { repair, basis } : undefined };
}

/** Advice that limits a queue's or topic's open statement to the unit's own callers. Undefined if it has none. */
export function sourceCondition(
  { syntax }: Policy,
  [attachment]: readonly ResourcePolicy[],
  deployment: Deployment,
): string | undefined {
  const { resources } = deployment;
  const owner = resources.at(attachment?.name);
  if (!attachment || !owner) return undefined;
  const named = collect(attachment.subjects, (subject) =>
    ["sqs:queue", "sns:topic"].flatMap((type) => resources.namedBy(subject, type)),
  );
  const callers = callersOf(deployment, owner, [owner, ...named]);
  if (callers.length === 0) return undefined;
  const arns = collect(callers, ({ arn }) => arn);
  const [test, variable, values] =
    arns.length === callers.length
      ? ["ArnLike", "aws:SourceArn", arns]
      : ["StringEquals", "aws:SourceAccount", [ownAccount(owner, deployment).value]];
  const names = codeList(unique(callers.map(({ from }) => from.alias)));
  if (syntax.format === "hcl-blocks") {
    const lines = Object.entries({ test, variable, values }).map(
      ([key, value]) => `${key} = ${onOneLine(value, "hcl")}`,
    );
    return `To let in only ${names}, add a \`condition\` block with ${codeList(lines)}.`;
  }
  const notation = notationOf(owner) === "hcl" && syntax.format === "json" ? "heredoc" : notationOf(owner);
  const condition = onOneLine({ Condition: { [test]: { [variable]: values } } }, notation).slice(2, -2);
  return `To let in only ${names}, add ${code(condition)}.`;
}
