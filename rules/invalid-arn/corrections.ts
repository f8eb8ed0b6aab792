// Builds the ARN to write in place of one that has a wrong region or account, or of a reference to a name.
import { arnPattern, fieldFits, parseTemplate } from "../../src/access/resources/arn.js";
import { onOneLine } from "../../src/advice/snippet.js";
import type { Policy, Syntax, Value } from "../../src/policy/model.js";
import { soleReference, stackHome, withAttribute } from "../../src/policy/named-arns.js";
import { partsOf, textOf, type Part, type Text } from "../../src/policy/text.js";
import { resourceTypesOf } from "../../src/reference/aws/actions.js";
import type { Meaning } from "../../src/reference/aws/references.js";
import { HAS_ARN_ATTRIBUTE } from "../../src/reference/resources/arns.js";
import { collect } from "../../src/support/collections.js";

/** An ARN as the policy's file writes it, with `!Sub` or `!GetAtt` if it needs one. */
export function spelt(arn: Text, { format, needsSub, isInSub }: Syntax): string {
  if (arn.unknowns.length === 0 || isInSub) return arn.written;
  if (format === "json" || format === "yaml") return needsSub ? onOneLine(arn, format) : arn.written;
  return onOneLine(arn, "hcl");
}

function fieldOf(arn: Text, index: number): Part[] {
  const fields = arn.masked.split(":");
  const start = fields.slice(0, index).join(":").length + 1;
  return fields[0] === "arn" && fields.length > 5 ? partsOf(arn, start, start + (fields[index]?.length ?? 0)) : [];
}

/**
 * The ARN with its region and account as `template` has them. An empty field gets the stack's own, or that of another ARN in the
 * policy. Failing those it gets `*`, and `isOpen` says whether that was the account.
 */
export function withFieldsOf(template: string, value: Value, policy: Policy): { arn: Text; isOpen: boolean } {
  const [own, wanted] = [arnPattern(value).fields, parseTemplate(template).fields];
  const others = collect(policy.statements, ({ resources }) => resources?.values).filter(
    ({ span }) => span.source === value.span.source,
  );
  const fitted = (field: "region" | "account", index: number): Part[] => {
    if (!own || fieldFits(own[field], wanted[field])) return fieldOf(value, index);
    if (own[field] !== "") return [];
    if (policy.syntax.needsSub) return [stackHome(field)];
    const fields = others.map((other) => textOf(fieldOf(other, index)));
    const model = fields.find(({ masked }) => !["", "*", "aws"].includes(masked));
    return model ? partsOf(model) : ["*"];
  };
  const [region, account] = [fitted("region", 3), fitted("account", 4)];
  const offsetOf = (index: number): number => value.masked.split(":", index).join(":").length;
  const arn = textOf([
    ...partsOf(value, 0, offsetOf(3)),
    ":",
    ...region,
    ":",
    ...account,
    ...partsOf(value, offsetOf(5)),
  ]);
  return { arn, isOpen: own?.account === "" && account[0] === "*" };
}

/** A stack's ARN for the resource that `name` names. Undefined unless that is all that the type's ARN needs. */
function arnAround(name: Text, { service, resourceType, form }: Meaning): Text | undefined {
  const [template = ""] = resourceTypesOf(service).find((type) => type.name === resourceType)?.arns ?? [];
  const [, middle] =
    /^arn:\$\{Partition\}:[\w-]+:\$\{Region\}:\$\{Account\}(:[\w-]+[/:])\$\{\w+\}$/.exec(template) ?? [];
  if (middle === undefined || !template.toLowerCase().endsWith(`${form}}`)) return undefined;
  const home = [stackHome("region"), ":", stackHome("account")];
  return textOf(["arn:", stackHome("partition"), `:${service}:`, ...home, middle, ...partsOf(name)]);
}

/** The value with a reference to the resource's ARN in place of its leading reference to a name, id or URL. */
export function withArnReference(value: Value, meaning: Meaning): Text | undefined {
  const head = textOf(partsOf(value, 0, 1));
  const { type = "", attribute } = soleReference(head) ?? {};
  // A module's output or a parameter hides the reference, so another attribute cannot be written in its place.
  if (
    !head.written.endsWith(attribute === undefined ? "}" : `.${attribute}}`) ||
    /^\$\{(module|var)\./.test(head.written)
  )
    return undefined;
  const dotted = attribute === undefined ? { ...head, written: head.written.replace(/\}$/, ".Ref}") } : head;
  const arn = !type.includes("::")
    ? withAttribute(head, "arn")
    : HAS_ARN_ATTRIBUTE.test(type)
      ? withAttribute(dotted, "Arn")
      : arnAround(head, meaning);
  return arn && textOf([...partsOf(arn), ...partsOf(value, 1)]);
}
