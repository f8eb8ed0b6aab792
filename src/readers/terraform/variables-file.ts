// Parses the values that a user gives for variables, in a `.tfvars` file or with `--var`.
import { toPlain, unknownsIn } from "../../policy/tree.js";
import { InputError } from "../../support/errors.js";
import { code } from "../../support/phrases.js";
import { formatPlace, placeOf, type Source } from "../../support/source.js";
import type { GivenValue } from "../given.js";
import { attempt, SyntaxFault } from "../syntax/fault.js";
import type { Expression } from "../syntax/hcl/ast.js";
import { parseHcl } from "../syntax/hcl/parser.js";
import { evaluatorAlone } from "./template-file.js";
import { TOP_LEVEL, type Value } from "./values.js";

/** Whether `value` contains a reference, and so is not a constant. An escaped `$${name}` is only text, and is allowed. */
function refersToOthers(value: Value, { span }: Expression): boolean {
  return unknownsIn(value).some(({ source }) => !span.source.text.includes(`$${source}`) && source.startsWith("${"));
}

/** The variables that a `.tfvars` file sets. Throws `SyntaxFault`, or `InputError` for anything but `NAME = CONSTANT`. */
export function variablesIn(source: Source): [name: string, value: unknown][] {
  const [{ attributes, blocks }, evaluator] = [parseHcl(source), evaluatorAlone(source)];
  if (blocks[0])
    throw new InputError(`${formatPlace(placeOf(blocks[0].span))}: a file of values has only \`NAME = VALUE\`.`);
  return attributes.map(({ name, value: expression, span }) => {
    const value = evaluator.evaluate(expression, TOP_LEVEL);
    if (refersToOthers(value, expression))
      throw new InputError(
        `${formatPlace(placeOf(span))}: the value of ${code(name)} is not a constant. Text needs quotes.`,
      );
    return [name, toPlain(value)];
  });
}

/** Converts a `--var` value for the variable's `type`. As in Terraform, lists, maps and objects are HCL; the rest is text. */
export function dataForType({ name, value, file }: GivenValue, type: Expression | undefined): unknown {
  if (file !== undefined || typeof value !== "string") return value;
  // Terraform's own `-var` cannot pass `null`. We allow it, because modules often test a variable for `null`.
  if (value === "null") return null;
  const named = type?.kind === "variable" ? type.name : undefined;
  if (named === "bool" && !/^(true|false)$/.test(value))
    throw new InputError(`--var ${name}: the variable takes \`true\` or \`false\`, not ${code(value)}`);
  const needsHcl = type?.kind === "call" || named === "list" || named === "map";
  const isHcl = /^\s*[[{]/.test(value);
  // A JSON policy is also valid HCL, but must stay a string unless the variable's type is a collection.
  const isPolicyText = /^\s*\{\s*"(Version|Statement|Id)"\s*:/.test(value);
  if (!needsHcl && (isPolicyText || !(isHcl && (!type || named === "any")))) return value;
  const parsed = isHcl ? attempt(() => variablesIn({ path: "--var", text: `${name} = ${value}\n` })) : undefined;
  if (parsed && !(parsed instanceof SyntaxFault)) return parsed[0]?.[1];
  if (!needsHcl) return value;
  throw new InputError(`--var ${name}: the variable takes a value such as \`["a", "b"]\` or \`{ a = "b" }\``);
}
