// Parses values for a template's parameters, in each form that AWS's tools take, and finds such files beside a template.
import type { VariableValue } from "../../policy/derivation.js";
import { membersOf, stringAt, stringNode, valueAt, type Node } from "../../policy/tree.js";
import { collect, once } from "../../support/collections.js";
import type { Source } from "../../support/source.js";
import { mayHoldParameters } from "../formats.js";
import type { Files } from "../reader.js";
import { filesBeside, settingsIn } from "../settings.js";
import { attempt, SyntaxFault } from "../syntax/fault.js";
import { parseJson } from "../syntax/json.js";

/** Parses one item of a parameter list: `{ "ParameterKey": ..., "ParameterValue": ... }` or `"NAME=VALUE"`. */
export function parameterIn(item: Node): { name: string; value: Node | undefined } | undefined {
  const [name, value] = [stringAt(item, "ParameterKey"), valueAt(item, "ParameterValue")];
  if (name !== undefined) return (value ?? valueAt(item, "UsePreviousValue")) && { name, value };
  const [, key, text = ""] = /^([^=]+)=(.*)$/s.exec(stringAt(item) ?? "") ?? [];
  return key === undefined ? undefined : { name: key, value: stringNode(text, item.span) };
}

/** The values by name, from an object or a list of parameters; otherwise undefined. Skips those with `UsePreviousValue`. */
export function parametersIn(written: Node | undefined): Map<string, Node> | undefined {
  if (written && written.kind !== "object" && written.kind !== "array") return undefined;
  if (written?.kind !== "array") return new Map(membersOf(written).map(({ key, value }) => [key.written, value]));
  const parameters = collect(written.items, parameterIn);
  if (parameters.length < written.items.length) return undefined;
  return new Map(parameters.flatMap(({ name, value }) => (value ? [[name, value] as const] : [])));
}

/** The part of a parameter file that holds the values. CodePipeline's files have other sections too. */
export function parametersSectionOf(root: Node): Node {
  return valueAt(root, "Parameters") ?? valueAt(root, "parameters") ?? root;
}

export function parameterSettings(files: Files | undefined, template: Source): (parameter: string) => VariableValue[] {
  const given = once(() =>
    collect(
      filesBeside(files, template, (name) => /\.json$/i.test(name)),
      ({ name, source }) => {
        const root = mayHoldParameters(source) ? attempt(() => parseJson(source)) : undefined;
        if (!root || root instanceof SyntaxFault) return undefined;
        return { file: name, values: parametersIn(parametersSectionOf(root)) };
      },
    ),
  );
  return (parameter) =>
    collect(given() ?? [], ({ file, values }) => {
      const value = values?.get(parameter);
      return value && settingsIn(value, { file });
    });
}
