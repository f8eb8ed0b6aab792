// Reads policy-lint's own JSON files, the configuration and the baseline, and reports a mistake with its line and column.
import { follow, memberOf, membersOf, toPlain, visit, type Node } from "../policy/tree.js";
import { SyntaxFault } from "../readers/syntax/fault.js";
import { parseJson } from "../readers/syntax/json.js";
import { causeInFile, InputError } from "../support/errors.js";
import { displayPath } from "../support/paths.js";
import { code, codeList } from "../support/phrases.js";
import { pathOf, schemaErrors, type SchemaError, type Validator } from "../support/schema.js";
import { formatPlace, placeOf, type Source, type Span } from "../support/source.js";
import { didYouMean } from "../support/spelling.js";
import { readText, type Tree } from "../tree/tree.js";

export interface OwnFile {
  readonly source: Source;
  readonly root: Node;
  readonly data: unknown;
}

export function mistakeAt(span: Span, message: string): InputError {
  return new InputError(`${formatPlace(placeOf(span))}: ${message}`);
}

function explain(root: Node, error: SchemaError): [Span, string] {
  const path = pathOf(error);
  const node = follow(root, path);
  const { additionalProperty, missingProperty, allowedValues } = error.params;
  if (additionalProperty !== undefined) {
    const known = Object.keys(error.parentSchema?.properties ?? {});
    const hint = didYouMean(additionalProperty, known) || ` The settings here are ${codeList(known, Infinity)}.`;
    const span = memberOf(node, additionalProperty)?.key.span ?? node.span;
    return [span, `${code(additionalProperty)} is not a setting.${hint}`];
  }
  if (missingProperty !== undefined) return [node.span, `${code(missingProperty)} is missing.`];
  const subject = path.length > 0 ? code(path.join(".")) : "The file";
  if (!allowedValues) return [node.span, `${subject} must be ${error.parentSchema?.description ?? "of another form"}.`];
  const allowed = allowedValues.map(String);
  const hint = node.kind === "string" ? didYouMean(node.written, allowed) : "";
  return [node.span, `${subject} must be ${codeList(allowed, Infinity, "or")}.${hint}`];
}

export function readOwnFile(file: string, cwd: string, tree: Tree, validate: Validator): OwnFile {
  let source: Source = { path: displayPath(cwd, file), text: "" };
  let root: Node;
  try {
    source = { ...source, text: readText(tree, file) };
    root = parseJson(source);
  } catch (error) {
    throw error instanceof SyntaxFault
      ? mistakeAt(error.span, error.message)
      : new InputError(`${source.path}: ${causeInFile(error)}`);
  }
  visit(root, (node) => {
    const repeat = membersOf(node).find(({ key }) => memberOf(node, key.written)?.key !== key);
    if (repeat) throw mistakeAt(repeat.key.span, `${code(repeat.key.written)} appears more than once.`);
  });
  const data = toPlain(root);
  const errors = schemaErrors(validate, data);
  // A misspelt required key gives two errors, "unknown key" and "missing key". The first is the more helpful to report.
  const error = errors.find(({ keyword }) => keyword === "additionalProperties") ?? errors[0];
  if (error) throw mistakeAt(...explain(root, error));
  return { source, root, data };
}
