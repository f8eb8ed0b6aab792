// A module's input variables: converts a value to the variable's `type`, and finds its defaults and `.tfvars` values.
import type { VariableValue } from "../../../policy/derivation.js";
import {
  isNull,
  isOpaque,
  listNode,
  memberOf,
  stringNode,
  valueAt,
  type Member,
  type Node,
  type ObjectNode,
} from "../../../policy/tree.js";
import { collect } from "../../../support/collections.js";
import { isTerraformFile, isVariablesFile } from "../../formats.js";
import type { Files } from "../../reader.js";
import { filesBeside, settingsIn } from "../../settings.js";
import { attempt, SyntaxFault } from "../../syntax/fault.js";
import { attributeOf, type Block, type Expression } from "../../syntax/hcl/ast.js";
import { parseJson } from "../../syntax/json.js";
import type { Evaluation } from "../definitions.js";
import { toSet } from "../functions/collections.js";
import { knownNumber, knownText, knownTruth, literal, sourceText, TOP_LEVEL, type Value } from "../values.js";
import { parse, type Configuration } from "./configuration.js";

/** A `.tfvars` or `.tfvars.json` file in the root module's folder, or in a folder just under it. */
export interface VariablesFile {
  readonly name: string;
  readonly valueOf: (variable: string, evaluation: Evaluation) => Node | undefined;
}

export function readVariablesFiles(files: Files | undefined, { blocks: [first] }: Configuration): VariablesFile[] {
  const found =
    first && filesBeside(files, first.span.source, isVariablesFile, (names) => !names.some(isTerraformFile));
  return collect(found ?? [], ({ name, source }): VariablesFile | undefined => {
    if (/\.json$/i.test(name)) {
      const root = attempt(() => parseJson(source));
      return root instanceof SyntaxFault ? undefined : { name, valueOf: (variable) => valueAt(root, variable) };
    }
    const body = parse(source);
    if (!("attributes" in body)) return undefined;
    return {
      name,
      valueOf(variable, evaluation) {
        const attribute = attributeOf(body, variable);
        return attribute && evaluation.evaluate(attribute.value, TOP_LEVEL);
      },
    };
  });
}

/** The defaults written inside a variable's type, at any depth: `"a"` in `object({ x = optional(string, "a") })`. */
function defaultsInType(
  type: Expression | undefined,
  within: readonly string[],
  evaluation: Evaluation,
): VariableValue[] {
  if (type?.kind === "object")
    return type.entries.flatMap(({ key, value }) =>
      defaultsInType(value, [...within, sourceText(key.span).replaceAll('"', "")], evaluation),
    );
  if (type?.kind !== "call") return [];
  const [inner, fallback] = type.args;
  const own = type.name === "optional" && fallback ? evaluation.evaluate(fallback, TOP_LEVEL) : undefined;
  const isSet = own && !isNull(own);
  return [
    ...(isSet ? settingsIn(own, { within }, isObjectType(inner)) : []),
    ...defaultsInType(inner, within, evaluation),
  ];
}

function isObjectType(type: Expression | undefined): boolean {
  return type?.kind === "call" && type.name === "object";
}

/** The values a variable has unless someone passes another: its default, the defaults in its type, and `.tfvars` values. */
export function presetValuesOf(
  name: string,
  block: Block,
  fallback: Node | undefined,
  given: readonly VariablesFile[],
  evaluation: Evaluation,
): VariableValue[] {
  const type = attributeOf(block, "type")?.value;
  const span = attributeOf(block, "default")?.value.span;
  return [
    ...(fallback && span ? settingsIn(fallback, { span }, isObjectType(type)) : []),
    ...defaultsInType(type, [], evaluation),
    ...collect(given, (file) => {
      const value = file.valueOf(name, evaluation);
      return value && settingsIn(value, { file: file.name }, isObjectType(type));
    }),
  ];
}

function conformPrimitive(value: Value, type: string): Value {
  const converted = type === "bool" ? knownTruth(value) : type === "number" ? knownNumber(value) : undefined;
  if (converted !== undefined) return literal(converted, value.span);
  return type === "string" && value.kind === "literal" ? stringNode(knownText(value) ?? "", value.span) : value;
}

function conformObject(value: ObjectNode, fields: Expression | undefined, evaluation: Evaluation): Value {
  if (fields?.kind !== "object") return value;
  const members = fields.entries.flatMap(({ key, value: type }): Member[] => {
    const name = key.kind === "variable" ? key.name : (knownText(evaluation.evaluate(key, TOP_LEVEL)) ?? "");
    const given = memberOf(value, name);
    const [inner, fallback] = type.kind === "call" && type.name === "optional" ? type.args : [type];
    const byDefault = (): Value => (fallback ? evaluation.evaluate(fallback, TOP_LEVEL) : literal(null, value.span));
    const own = given && !isNull(given.value) ? given.value : byDefault();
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
    const items = value.items.map((item) => conform(item, inner, evaluation));
    return type.name === "set" ? toSet(listNode(items, value.span)) : listNode(items, value.span);
  }
  if (value.kind !== "object") return value;
  if (type.name === "object") return conformObject(value, inner, evaluation);
  const members = value.members.map((member) => ({ ...member, value: conform(member.value, inner, evaluation) }));
  return { ...value, members };
}
