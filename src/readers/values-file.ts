// Parses a `--var-file`: Terraform's `.tfvars`, or any form in which CloudFormation takes parameters.
import { toPlain, valueAt, type Node } from "../policy/tree.js";
import { InputError } from "../support/errors.js";
import { formatPlace, placeOf, textAt, type Source, type Span } from "../support/source.js";
import { parameterIn, parametersIn, parametersSectionOf } from "./cloudformation/parameter-files.js";
import { formatOf, isHclFormat, isVariablesFile } from "./formats.js";
import type { GivenValue } from "./given.js";
import { variablesFile } from "./lazy.js";
import { attempt, SyntaxFault } from "./syntax/fault.js";
import { parseJson } from "./syntax/json.js";
import { yaml } from "./syntax/lazy.js";

type Entry = readonly [name: string, value: unknown];

const ASSIGNMENT = /^[ \t]*[\w-]+[ \t]*=/m;

function faultAt(span: Span, message: string): InputError {
  return new InputError(`${formatPlace(placeOf(span))}: ${message}`);
}

/** A parameter's value as plain data. A number stays as typed, since an account id would lose its leading zeros. */
function dataOf(node: Node): unknown {
  return node.kind === "literal" && typeof node.value === "number" ? textAt(node.span) : toPlain(node);
}

function entriesIn(source: Source): Entry[] {
  const format = formatOf(source);
  if (isHclFormat(format) || (!/\.(json|ya?ml)$/i.test(source.path) && ASSIGNMENT.test(source.text)))
    return variablesFile().variablesIn(source);
  const [root] = format === "yaml" ? yaml().parseYaml(source) : [parseJson(source)];
  if (!root) return [];
  if (isVariablesFile(source.path) && root.kind === "object")
    return root.members.map(({ key, value }) => [key.written, toPlain(value)]);
  const section = parametersSectionOf(root);
  const stray = section.kind === "array" ? section.items.find((item) => !parameterIn(item)) : undefined;
  if (stray)
    throw faultAt(stray.span, "each parameter needs `ParameterKey` and `ParameterValue`, or the form `NAME=VALUE`.");
  const values = parametersIn(section);
  if (!values || (valueAt(root, "Resources") ?? valueAt(root, "Statement")))
    throw faultAt(root.span, "this is neither a `.tfvars` file nor a file of CloudFormation parameters.");
  return [...values].map(([name, value]) => [name, dataOf(value)]);
}

/** The values in a `--var-file`. Throws `InputError`, with the line and column, if the file is malformed. */
export function readValuesFile(source: Source): GivenValue[] {
  const entries = attempt(() => entriesIn(source));
  if (entries instanceof SyntaxFault) throw faultAt(entries.span, entries.message);
  return entries.map(([name, value]) => ({ name, value, file: source.path }));
}
