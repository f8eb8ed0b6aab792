// What makes a `Resource` entry match nothing, whatever the action.
import { resourceTypesOf } from "../reference/actions.js";
import type { ResourceType } from "../reference/types.js";
import { memoize } from "../support/collections.js";
import { arnPattern, canBe, fieldFits, namesTemplate, parseTemplate, type ArnFields, type ArnPattern } from "./arn.js";
import type { Value } from "./model.js";

export type ArnFault =
  | { readonly kind: "not-an-arn" | "unsubstituted" | "partition" | "service-case" | "missing-field" }
  | {
      readonly kind: "region" | "account";
      readonly isEmpty: boolean;
      readonly type: ResourceType;
      readonly template: string;
    };

const MASKED = /[\ufffe\uffff]/;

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
  const [known = ""] = text.split(MASKED);
  if (!text.startsWith("arn:"))
    return text === "*" || (MASKED.test(text) && "arn:".startsWith(known)) ? undefined : { kind: "not-an-arn" };
  if (!fields) return undefined;
  if (!/^aws(-[a-z]+)*$|[*?\ufffe\uffff]|^[^a-z]/.test(fields.partition)) return { kind: "partition" };
  return /[A-Z]/.test(fields.service) ? { kind: "service-case" } : fieldFault(pattern, fields);
});

export function arnFault(value: Value): ArnFault | undefined {
  return faultOf(arnPattern(value));
}
