// The files beside a template that give values to its parameters.
import type { VariableValue } from "../../policy/derivation.js";
import { itemsOf, membersOf, stringAt, valueAt, type Node } from "../../policy/tree.js";
import { collect, once } from "../../support/collections.js";
import type { Source } from "../../support/source.js";
import { mayHoldParameters } from "../formats.js";
import type { Files } from "../reader.js";
import { filesBeside, settingsIn } from "../settings.js";
import { attempt, SyntaxFault } from "../syntax/fault.js";
import { parseJson } from "../syntax/json.js";

/** An object by name, or a list of keys and values. Undefined for anything else. */
export function parametersIn(written: Node | undefined): Map<string, Node> | undefined {
  if (written && written.kind !== "object" && written.kind !== "array") return undefined;
  if (written?.kind !== "array") return new Map(membersOf(written).map(({ key, value }) => [key.written, value]));
  const pairs = collect(itemsOf(written), (item) => {
    const [name, value] = [stringAt(item, "ParameterKey"), valueAt(item, "ParameterValue")];
    return name !== undefined && value ? [[name, value] as const] : undefined;
  });
  return pairs.length === written.items.length ? new Map(pairs) : undefined;
}

export function parameterSettings(files: Files | undefined, template: Source): (parameter: string) => VariableValue[] {
  const given = once(() =>
    collect(
      filesBeside(files, template, (name) => /\.json$/i.test(name)),
      ({ name, source }) => {
        const root = mayHoldParameters(source) ? attempt(() => parseJson(source)) : undefined;
        if (!root || root instanceof SyntaxFault) return undefined;
        return { file: name, values: parametersIn(valueAt(root, "Parameters") ?? root) };
      },
    ),
  );
  return (parameter) =>
    collect(given() ?? [], ({ file, values }) => {
      const value = values?.get(parameter);
      return value && settingsIn(value, { file });
    });
}
