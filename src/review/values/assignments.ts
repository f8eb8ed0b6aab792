// Lists the `name = value` assignments that a change adds, removes or edits, in any kind of file that can hold values.
import { changedParts, type ChangedPart } from "../../diff/uncertain/value-edits.js";
import { digestOf } from "../../policy/identities.js";
import { membersOf, valueAt, visit, type Node } from "../../policy/tree.js";
import { parametersIn } from "../../readers/cloudformation/parameter-files.js";
import { formatOf, hasPolicyExtension } from "../../readers/formats.js";
import { settingsWithin } from "../../readers/settings.js";
import { SyntaxFault } from "../../readers/syntax/fault.js";
import { parseJson } from "../../readers/syntax/json.js";
import { yaml } from "../../readers/syntax/lazy.js";
import { unknownString } from "../../readers/syntax/segments.js";
import { valuesIn } from "../../readers/terraform/values-file.js";
import { collect } from "../../support/collections.js";
import { InputError } from "../../support/errors.js";
import { textAt, wholeOf, type Source, type Span } from "../../support/source.js";

export interface Assignment {
  /** What receives the value, judging by the syntax. `helper` is a Helm named template; `data` is whatever reads the file. */
  readonly to: "data" | "variable" | "parameter" | "environment" | "helper";
  /** The assigned name, then the keys within its value. Empty if the file could not be parsed and counts as one value. */
  readonly path: readonly string[];
  readonly value: string;
  readonly isOrder?: boolean;
  readonly isKey?: boolean;
  /** The value as it was parsed. Undefined for a Helm helper, and for a file that counts as one value. */
  readonly node?: Node;
  readonly span: Span;
}

const PARAMETERS = /^(stack[-_]?)?param(eter)?s?([-_]?overrides)?$/i;
const QUOTED = String.raw`(?:\\?["'][^"'\n]*["']|[^\s"']*)`;
/** Assignments in a script, `.env` file or `samconfig.toml`: the kind, a test for the file, and the pattern to extract. */
const IN_TEXT: readonly (readonly [Assignment["to"], RegExp, RegExp])[] = [
  [
    "variable",
    /TF_VAR_|-var[ =]/,
    new RegExp(String.raw`(?:TF_VAR_|-var[ =]["']?)(\w{1,200})["']?[ \t]*[=:][ \t]*(.*)`, "g"),
  ],
  ["parameter", /ParameterKey=/, new RegExp(String.raw`ParameterKey=(\w{1,255}),ParameterValue=(${QUOTED})`, "g")],
  ["parameter", /parameter[-_]overrides/i, new RegExp(String.raw`\b([A-Za-z\d]{1,255})=(${QUOTED})`, "g")],
];
const ENVIRONMENT_FILE = /(^|[/.])env(rc)?(\.[\w.-]+)?$/;
const ENVIRONMENT_LINE = /^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(.*)/gm;

function assignmentsIn(to: Assignment["to"], node: Node | undefined): Assignment[] {
  const parts = node ? settingsWithin(node, []) : [];
  return parts.filter(({ isKey, path }) => !isKey || path.length > 0).map((part) => ({ ...part, to }));
}

function inText(source: Source): Assignment[] {
  const text = source.text.replace(/^[ \t]*#.*/gm, (comment) => " ".repeat(comment.length));
  const forms = IN_TEXT.filter(([, mark]) => mark.test(text)).map(([to, , form]) => [to, form] as const);
  if (ENVIRONMENT_FILE.test(source.path)) forms.push(["environment", ENVIRONMENT_LINE]);
  return collect(forms, ([to, form]) =>
    [...text.matchAll(form)].map(({ 0: whole, 1: name = "", 2: typed = "", index }) => {
      const [value, span] = [typed.replace(/[\\"']|\s+$/g, ""), { source, start: index, end: index + whole.length }];
      // The text may hold `$NAME`, which the shell fills in, so the value is shown as typed but is not known.
      return { to, path: [name], value, span, node: unknownString(value, span, { derivation: { how: value } }) };
    }),
  );
}

/** The `{{ define }}` blocks of a Helm chart. Each runs to the next `define`, with comments and extra whitespace removed. */
export function helpersIn(source: Source): Assignment[] {
  const starts = [...source.text.matchAll(/\{\{-?\s*define\s+"([^"]+)"/g)];
  return starts.map(({ 1: name = "", index: start }, at) => {
    const span = { source, start, end: starts[at + 1]?.index ?? source.text.length };
    const value = textAt(span)
      .replace(/\{\{-?\s*\/\*.*?\*\/\s*-?\}\}/gs, "")
      .replace(/\s+/g, " ")
      .trim();
    return { to: "helper", path: [name], value, span };
  });
}

function parametersWithin(root: Node): Assignment[] {
  const lists: Node[] = root.kind === "array" ? [root] : [];
  visit(root, (node) => {
    for (const { key, value } of membersOf(node)) if (PARAMETERS.test(key.written)) lists.push(value);
  });
  return collect(lists, (list) =>
    [...(parametersIn(list) ?? [])].map(([name, value]): Assignment => ({
      to: "parameter",
      path: [name],
      value: digestOf(value),
      node: value,
      span: value.span,
    })),
  );
}

function inTree(source: Source): Assignment[] {
  const format = formatOf(source);
  if (format === "inputs") {
    const root = valuesIn(source);
    const variables = /\.tfvars$/i.test(source.path) ? root : valueAt(root, "inputs");
    return [...assignmentsIn("data", root), ...assignmentsIn("variable", variables)];
  }
  return collect(format === "json" ? [parseJson(source)] : yaml().parseYaml(source), (root) => [
    ...assignmentsIn("data", root),
    ...(/\.tfvars\.json$/i.test(source.path) ? assignmentsIn("variable", root) : []),
    // In a CloudFormation template (it has `Resources`), `Parameters` declares parameters and does not assign them.
    ...(valueAt(root, "Resources") ? [] : parametersWithin(root)),
  ]);
}

function everyAssignment(source: Source): Assignment[] {
  const helpers = helpersIn(source);
  if (helpers.length > 0 || source.text.trim() === "") return helpers;
  const whole: Assignment = {
    to: "data",
    path: [],
    value: source.text.replace(/^[ \t]*#.*|\s/gm, ""),
    span: wholeOf(source),
  };
  try {
    return [...inText(source), ...(hasPolicyExtension(source.path) ? inTree(source) : [whole])];
  } catch (error) {
    if (error instanceof SyntaxFault || error instanceof InputError) return [...inText(source), whole];
    throw error;
  }
}

export function changedAssignments(old: Source, now: Source): ChangedPart<Assignment>[] {
  return changedParts(everyAssignment(old), everyAssignment(now), ({ to }) => to);
}
