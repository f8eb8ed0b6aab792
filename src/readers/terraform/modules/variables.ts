// A module's input variables: converts a value to the variable's `type`, and finds its defaults and `.tfvars` values.
import { EVERY_KEY, type VariableValue } from "../../../policy/derivation.js";
import { isNull, valueAt, type Node } from "../../../policy/tree.js";
import { collect } from "../../../support/collections.js";
import { isTerraformFile, isVariablesFile } from "../../formats.js";
import type { Files } from "../../reader.js";
import { filesBeside, settingsIn } from "../../settings.js";
import { attempt, SyntaxFault } from "../../syntax/fault.js";
import { attributeOf, type Block, type Expression } from "../../syntax/hcl/ast.js";
import { parseJson } from "../../syntax/json.js";
import type { Evaluation } from "../definitions.js";
import { convert } from "../evaluate/convert.js";
import { asStored } from "../evaluate/failures.js";
import { ANY, BOOL, listOf, mapOf, NUMBER, STRING } from "../evaluate/types.js";
import { knownText, literal, sourceText, TOP_LEVEL, type Type, type Value } from "../values.js";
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
    ...(isSet ? settingsIn(own, { within }) : []),
    ...defaultsInType(inner, /^(map|list|set|tuple)$/.test(type.name) ? [...within, EVERY_KEY] : within, evaluation),
  ];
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
    ...(fallback && span ? settingsIn(fallback, { span }) : []),
    ...defaultsInType(type, [], evaluation),
    ...collect(given, (file) => {
      const value = file.valueOf(name, evaluation);
      return value && settingsIn(value, { file: file.name });
    }),
  ];
}

const NAMED_TYPES = new Map<string, Type>([
  ["string", STRING],
  ["number", NUMBER],
  ["bool", BOOL],
  ["list", listOf(ANY)],
  ["map", mapOf(ANY)],
]);

/** The type that a variable's `type` argument spells. Anything that we do not recognise is `any`. */
function declaredType(type: Expression | undefined, evaluation: Evaluation): Type {
  if (type?.kind === "parentheses") return declaredType(type.inner, evaluation);
  if (type?.kind === "variable") return NAMED_TYPES.get(type.name) ?? ANY;
  if (type?.kind !== "call") return ANY;
  const {
    name,
    args: [inner],
  } = type;
  if (name === "list" || name === "set" || name === "map") return { kind: name, item: declaredType(inner, evaluation) };
  if (inner?.kind === "tuple")
    return { kind: "tuple", items: inner.items.map((item) => declaredType(item, evaluation)) };
  if (inner?.kind !== "object") return ANY;
  const [fields, optional] = [new Map<string, Type>(), new Map<string, Value>()];
  for (const { key, value } of inner.entries) {
    const field = key.kind === "variable" ? key.name : (knownText(evaluation.evaluate(key, TOP_LEVEL)) ?? "");
    const isOptional = value.kind === "call" && value.name === "optional";
    const [own, fallback] = isOptional ? value.args : [value];
    fields.set(field, declaredType(own, evaluation));
    if (isOptional)
      optional.set(field, fallback ? evaluation.evaluate(fallback, TOP_LEVEL) : literal(null, value.span));
  }
  return { kind: "object", fields, optional };
}

/** Converts `value` to a variable's `type`, which also fills in its `optional` attributes. */
export function conform(value: Value, type: Expression | undefined, evaluation: Evaluation): Value {
  return convert(asStored(value), declaredType(type, evaluation));
}
