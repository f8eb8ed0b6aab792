// What a value's references to a template's own resources say about it.
import type { Statement, Value } from "../../policy/model.js";
import type { Reference, Text, Unknown } from "../../policy/text.js";
import { arnFormatOf } from "../../reference/resources/arns.js";
import { meaningOf, type Meaning } from "../../reference/aws/references.js";
import { memoizeWeakly } from "../../support/collections.js";
import { UNKNOWN } from "../../support/masks.js";

type Typed = Reference & { readonly type: string };

export function referenceOf(unknown: Unknown | undefined): Typed | undefined {
  const reference = unknown?.refersTo;
  return reference?.type === undefined || reference.isOneOfSeveral ? undefined : (reference as Typed);
}

export function meaningOfPart(unknown: Unknown | undefined): Meaning | undefined {
  const reference = referenceOf(unknown);
  // A data source takes a key's ARN or alias as its `key_id`, and gives it back.
  const isArgument = reference?.attribute === "key_id" && reference.isLookup;
  return reference && !isArgument ? meaningOf(reference) : undefined;
}

export function leadingPart({ masked, unknowns }: Text): Unknown | undefined {
  return masked.startsWith(UNKNOWN) ? unknowns[0] : undefined;
}

/** The name, id or URL that a value starts with, in the place of an ARN. */
export function leadingNonArn(value: Text): Meaning | undefined {
  const meaning = meaningOfPart(leadingPart(value));
  return meaning?.form === "arn" ? undefined : meaning;
}

const withSample = memoizeWeakly((value: Value): Value => {
  const reference = referenceOf(value.unknowns[0]);
  const sample = (reference && arnFormatOf(reference))
    ?.replace(/\$\{(Partition|Region|Account(Id)?)\}(?=:)/g, "*")
    .replace(/\$\{[^}]*\}/g, "name");
  return sample ? { ...value, masked: sample + value.masked.slice(1), unknowns: value.unknowns.slice(1) } : value;
});

/** With a sample of the ARN that it starts with a reference to. This tells its type, and not which resource it is. */
export function typedValue(value: Value): Value {
  return referenceOf(leadingPart(value)) ? withSample(value) : value;
}

export function typedStatement(statement: Statement): Statement {
  const { resources } = statement;
  if (!resources || resources.known === resources.values) return statement;
  const values = resources.values.map(typedValue);
  const isSame = values.every((value, index) => value === resources.values[index]);
  return isSame ? statement : { ...statement, resources: { ...resources, values } };
}
