// Finds `Resource` entries that fit none of the reference's ARN formats, because they are malformed or misspelt.
import type { Value } from "../../src/policy/model.js";
import { resourceTypesOf } from "../../src/reference/aws/actions.js";
import type { ResourceType } from "../../src/reference/aws/types.js";
import { memoize } from "../../src/support/collections.js";
import { firstMaskIn, literalPrefixOf } from "../../src/support/masks.js";
import {
  arnPattern,
  canBe,
  fieldFits,
  namesTemplate,
  parseTemplate,
  type ArnFields,
  type ArnPattern,
} from "../../src/access/resources/arn.js";

export type ArnFault =
  | { readonly kind: "not-an-arn" | "unsubstituted" | "partition" | "service-case" | "missing-field" }
  | {
      readonly kind: "region" | "account";
      readonly isEmpty: boolean;
      readonly type: ResourceType;
      readonly template: string;
    };

function fieldFault(pattern: ArnPattern, fields: ArnFields): ArnFault | undefined {
  const types = resourceTypesOf(fields.service);
  if (types.some((type) => canBe(pattern, type)) && !pattern.isShort) return undefined;
  const named = types.flatMap((type) =>
    type.arns.filter((template) => namesTemplate(fields, template)).map((template) => ({ type, template })),
  );
  const isAccountAName = /^[a-z][\w./-]*[/*]*$/.test(fields.account) && fields.account !== "aws";
  const isRegionAName = pattern.isShort && /^[a-z]{3}|\//.test(fields.region);
  if ((isAccountAName || isRegionAName) && types.length > 0 && (pattern.isShort || named.length === 0))
    return { kind: "missing-field" };
  const misfits = (template: string): ("region" | "account")[] =>
    (["region", "account"] as const).filter(
      (field) => !fieldFits(fields[field], parseTemplate(template).fields[field]),
    );
  const [nearest] = named.toSorted((a, b) => misfits(a.template).length - misfits(b.template).length);
  const [kind] = nearest ? misfits(nearest.template) : [];
  return nearest && kind && { kind, isEmpty: fields[kind] === "", ...nearest };
}

const faultOf = memoize((pattern: ArnPattern): ArnFault | undefined => {
  const { text, fields } = pattern;
  if (/(?<!\$)\{AWS::\w+\}/.test(text)) return { kind: "unsubstituted" };
  const maskAt = firstMaskIn(text);
  if (!text.startsWith("arn:"))
    return text === "*" || (maskAt >= 0 && "arn:".startsWith(text.slice(0, maskAt)))
      ? undefined
      : { kind: "not-an-arn" };
  if (!fields) return undefined;
  if (literalPrefixOf(fields.partition) === fields.partition && !/^aws(-[a-z]+)*$|^[^a-z]/.test(fields.partition))
    return { kind: "partition" };
  return /[A-Z]/.test(fields.service) ? { kind: "service-case" } : fieldFault(pattern, fields);
});

export function arnFault(value: Value): ArnFault | undefined {
  return faultOf(arnPattern(value));
}
