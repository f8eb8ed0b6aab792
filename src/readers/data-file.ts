// What the readers of JSON and YAML share. A file is parsed once, however many of them look at it.
import path from "node:path";
import type { PolicyKind } from "../policy/model.js";
import { findPlaceholders } from "../policy/text.js";
import type { Node } from "../policy/tree.js";
import { memoizeLast } from "../support/collections.js";
import { wholeOf, type Source, type Span } from "../support/source.js";
import { formatOf } from "./formats.js";
import * as lazy from "./lazy.js";
import { emptyReading, type Reading, type Unit } from "./reader.js";
import { isUrlEncoded, parseEmbedded, urlDecoded } from "./syntax/embedded-json.js";
import { attempt, SyntaxFault } from "./syntax/fault.js";
import { parseJson } from "./syntax/json.js";
import { verbatimSegment } from "./syntax/segments.js";

/** One document of a JSON or YAML file. */
export interface DataRoot {
  readonly root: Node;
  readonly format: "json" | "yaml";
  /** The file's name, without its extensions. */
  readonly name: string;
  readonly kind: PolicyKind | undefined;
}

/** Every file that holds a policy, or a role or user, says one of these. */
const MAY_HOLD_POLICY =
  /statement|20(12|08)-10-17|\bEffect\b|PolicyDocument|ManagedPolicyArns|AWS::(IAM|Serverless)::/i;
/** A template file for JSON starts with an object, or with a call of `jsonencode`. */
const JSON_TEMPLATE = /^\s*(\{\s*("|[$%]\{)|\$\{~?\s*jsonencode)/;
const JSON_IN_YAML = /^\s*\{\s*"/m;

/** Whether a file may hold a policy, and has the marks by which a reader knows its own in that syntax. */
export function hasMarks(source: Source, marks: { json: RegExp; yaml?: RegExp }): boolean {
  const { text } = source;
  const format = formatOf(source);
  if (format === "terraform" || (format === "template" && !JSON_TEMPLATE.test(text))) return false;
  const isMarked =
    format === "yaml"
      ? marks.yaml !== undefined && (marks.yaml.test(text) || JSON_IN_YAML.test(text))
      : marks.json.test(text);
  return isMarked && MAY_HOLD_POLICY.test(text);
}

function parseJsonFile(source: Source): Node {
  const { text } = source;
  const whole = wholeOf(source);
  if (isUrlEncoded(text)) return parseEmbedded(urlDecoded(verbatimSegment(whole)), whole);
  const asTemplate = (): Node | undefined => lazy.templateFile().parseJsonTemplate(source);
  const tree = (formatOf(source) === "template" ? asTemplate() : undefined) ?? attempt(() => parseJson(source));
  if (!(tree instanceof SyntaxFault)) return tree;
  // A placeholder outside a string is no fault, but one inside a string does not excuse the fault.
  const isAtPlaceholder = findPlaceholders(text).some(
    ({ start, end }) => start <= tree.span.start && tree.span.start < end && !text.slice(start, end).includes('":'),
  );
  if (!isAtPlaceholder) throw tree;
  return (text.includes("%{") ? asTemplate() : undefined) ?? parseEmbedded([verbatimSegment(whole)], whole);
}

/** Other tools' files need not parse, so a fault is ours only in a file that is evidently meant to hold a policy. */
function isMeantAsPolicy({ text }: Source, format: DataRoot["format"]): boolean {
  return format === "json"
    ? /["']Statement["']|\bStatement\s*:|20(12|08)-10-17|["']Effect["']|%22Statement|^\s*$/.test(text)
    : /\bStatement\b|PolicyDocument/.test(text) && !/^apiVersion:/m.test(text);
}

interface Parsed {
  readonly format: DataRoot["format"];
  readonly roots: readonly Node[] | SyntaxFault;
  readonly comments: readonly Span[];
}

const parse = memoizeLast(({ sources: [source] }: Unit): Parsed => {
  if (formatOf(source) !== "yaml")
    return { format: "json", roots: attempt(() => [parseJsonFile(source)]), comments: [] };
  const { parseYaml, findComments } = lazy.yaml();
  const roots = attempt(() => parseYaml(source));
  return { format: "yaml", roots, comments: roots instanceof SyntaxFault ? [] : findComments(source, roots) };
});

/** Offers each document of the file to `readRoot`, which adds to the reading and says whether the document was its own. */
export function readDataFile(unit: Unit, readRoot: (reading: Reading, root: DataRoot) => boolean): Reading | undefined {
  const [source] = unit.sources;
  const { format, roots, comments } = parse(unit);
  if (roots instanceof SyntaxFault)
    return { ...emptyReading(), faults: isMeantAsPolicy(source, format) ? [roots] : [] };
  const reading = { ...emptyReading(), comments: [...comments] };
  const name = path.basename(source.path).replace(/(?<=.)(\.(json|ya?ml))?\.[a-z]+$/i, "");
  const taken = roots.filter((root) => readRoot(reading, { root, format, name, kind: unit.kind }));
  return taken.length > 0 ? reading : undefined;
}
