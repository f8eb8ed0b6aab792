// A module's input variables: converts a value to the variable's `type`, and finds the variable's defaults and `.tfvars`
// values.
import { isNull, isOpaque, listNode, memberOf, stringNode, type Member } from "../../../policy/tree.js";
import type { Expression } from "../../syntax/hcl/ast.js";
import type { Evaluation } from "../definitions.js";
import { toSet } from "../functions/collections.js";
import { knownNumber, knownText, knownTruth, literal, TOP_LEVEL, type Value } from "../values.js";

function conformPrimitive(value: Value, type: string): Value {
  const converted = type === "bool" ? knownTruth(value) : type === "number" ? knownNumber(value) : undefined;
  if (converted !== undefined) return literal(converted, value.span);
  return type === "string" && value.kind === "literal" ? stringNode(knownText(value) ?? "", value.span) : value;
}

function conformObject(
  value: Value & { kind: "object" },
  shape: Expression | undefined,
  evaluation: Evaluation,
): Value {
  if (shape?.kind !== "object") return value;
  const members = shape.entries.flatMap(({ key, value: type }): Member[] => {
    const name = key.kind === "variable" ? key.name : (knownText(evaluation.evaluate(key, TOP_LEVEL)) ?? "");
    const given = memberOf(value, name);
    const [inner, fallback] = type.kind === "call" && type.name === "optional" ? type.args : [type];
    const own =
      given && !isNull(given.value)
        ? given.value
        : fallback
          ? evaluation.evaluate(fallback, TOP_LEVEL)
          : literal(null, value.span);
    return [{ key: given?.key ?? stringNode(name, value.span), value: conform(own, inner, evaluation) }];
  });
  return { ...value, members };
}

/** Converts `value` to a variable's `type`: fills in `optional` attributes, and converts to sets and primitive types. */
export function conform(value: Value, type: Expression | undefined, evaluation: Evaluation): Value {
  if (!type || isNull(value) || isOpaque(value)) return value;
  if (value.kind === "choice")
    return { ...value, options: value.options.map((option) => option && conform(option, type, evaluation)) };
  if (type.kind === "variable") return conformPrimitive(value, type.name);
  if (type.kind !== "call") return value;
  const [inner] = type.args;
  if (value.kind === "array" && (type.name === "list" || type.name === "set")) {
    const list = listNode(
      value.items.map((item) => conform(item, inner, evaluation)),
      value.span,
    );
    return type.name === "set" ? toSet(list) : list;
  }
  if (value.kind !== "object") return value;
  if (type.name === "object") return conformObject(value, inner, evaluation);
  return {
    ...value,
    members: value.members.map((member) => ({ ...member, value: conform(member.value, inner, evaluation) })),
  };
}
