// Evaluates strings with `${...}` interpolations and `%{...}` directives, and parses the strings that hold JSON documents.
import { computedFrom } from "../../../policy/derive.js";
import { ALWAYS, both, type Presence } from "../../../policy/presence.js";
import { isOpaque, mapTree, onlyWhen, stringAt, stringNode, type Node } from "../../../policy/tree.js";
import { collect } from "../../../support/collections.js";
import type { Span } from "../../../support/source.js";
import { filledIn, seenFrom } from "../../filled-in.js";
import type { Directive } from "../../syntax/control-tags.js";
import { parseEmbedded } from "../../syntax/embedded-json.js";
import { attempt, SyntaxFault } from "../../syntax/fault.js";
import type { TemplatePart } from "../../syntax/hcl/ast.js";
import {
  concatenate,
  fixedSegment,
  segmentsWithin,
  unknownString,
  verbatimSegment,
  type Segment,
} from "../../syntax/segments.js";
import type { Evaluation } from "../definitions.js";
import { computedAt, isMerged, knownText, knownTruth, sourceText, type Scope, type Value } from "../values.js";
import { after, doubted } from "./failures.js";
import { afterLoop } from "./operations.js";
import { required } from "./operators.js";
import { STRING } from "./types.js";

type Kind<K extends TemplatePart["kind"]> = Extract<TemplatePart, { kind: K }>;

function textSegment({ text, span, place }: Kind<"text">): Segment {
  if (place) return { part: text, place };
  return text.length === span.end - span.start ? { ...verbatimSegment(span), part: text } : fixedSegment(text, span);
}

/** Evaluates one `${...}` and gives the result its span. For `${jsonencode(x)}`, keeps `x` for the JSON parser to insert. */
function interpolate({ expression, span }: Kind<"interpolation">, scope: Scope, evaluation: Evaluation): Value {
  const value = evaluation.evaluate(expression, scope);
  const { document } = value;
  if (value.kind !== "string") return value.kind === "choice" || value.kind === "literal" ? placed(value, span) : value;
  if (!document || !isOpaque(value) || isMerged(document) || isOpaque(document.tree)) return seenFrom(value, span);
  const json = filledIn(placed(document.tree, span), (value.formula ?? value).written);
  const segments = value.unknowns.map((part) => ({ ...fixedSegment(part, span), json }));
  return Object.assign({ ...value, span }, { segments });
}

/** Moves every node of `value` to `span`, because the JSON parser needs the positions of its input to be in order. */
function placed(value: Node, span: Span): Node {
  return mapTree(value, (node) => (node.kind === "string" ? (seenFrom(node, span) as typeof node) : { ...node, span }));
}

/** The iterations of a `%{ for }`. Fingerprints see a loop variable as its name, `${name}`, and not as its current value. */
function turnsOf(
  { loop }: Kind<"for">,
  scope: Scope,
  evaluation: Evaluation,
  collection?: Value,
): ReturnType<Evaluation["turns"]> {
  const names = [loop.keyName, loop.valueName];
  const named = ([name, value]: [string, Value]): [string, Value] => [
    name,
    names.includes(name) && stringAt(value) !== `\${${name}}` ? filledIn(value, `\${${name}}`) : value,
  ];
  return evaluation
    .turns(loop, scope, collection)
    .map((turn) => ({ ...turn, scope: new Map([...turn.scope].map(named)) }));
}

function render(parts: readonly TemplatePart[], span: Span, scope: Scope, evaluation: Evaluation): Value {
  const items = parts.map((part): Value | Segment => {
    switch (part.kind) {
      case "text":
        return textSegment(part);
      case "interpolation":
        return interpolate(part, scope, evaluation);
      case "if":
        return evaluation.choose(part.test, part.span, scope, (isTrue) =>
          render(isTrue ? part.then : part.otherwise, part.span, scope, evaluation),
        );
      case "for": {
        const collection = evaluation.evaluate(part.loop.collection, scope);
        const all = turnsOf(part, scope, evaluation, collection);
        const turns = all.map(
          evaluation.definitions.budget.paced(all.length, (turn) => ({
            ...turn,
            values: [render(part.body, part.span, turn.scope, evaluation)],
          })),
        );
        const bodies = turns.flatMap(({ values, presence }) => values.map((body) => onlyWhen(body, presence)));
        const text = turns.every(({ presence, isUnplaced }) => presence.length === 0 && !isUnplaced)
          ? filledIn(concatenate(bodies, part.span), sourceText(part.span))
          : unknownString(sourceText(part.span), part.span, computedFrom("for", ...bodies));
        return afterLoop(collection, turns, text);
      }
    }
  });
  const text = concatenate(items, span);
  if (!evaluation.definitions.spend(text.kind === "string" ? text.masked.length >> 4 : 1))
    return doubted(computedAt(span, "text", [text]));
  const inserted = items.flatMap((item) => ("kind" in item ? required(item, STRING) : []));
  return after(inserted, composed(text));
}

/** Terraform keeps every string in Unicode's composed form, so `e` and a combining accent become the one letter `é`. */
export function composed(value: Value): Value {
  if (value.kind === "choice") return { ...value, options: value.options.map((each) => each && composed(each)) };
  if (value.kind !== "string" || !/[\u0300-\ufffd]/.test(value.masked)) return value;
  const text = knownText(value)?.normalize();
  return text === undefined || text === value.written
    ? value
    : { ...value, ...stringNode(text, value.span), ...{ segments: undefined } };
}

function opensJson(parts: readonly TemplatePart[]): boolean {
  const first = parts.find((part) => part.kind !== "text" || part.text.trim() !== "");
  return first?.kind === "if"
    ? opensJson(first.then)
    : first?.kind === "text" && first.text.trimStart().startsWith("{");
}

/**
 * Parses JSON that has `%{ if }` or `%{ for }` around its items. A loop over an unknown collection is read once. If an
 * unknown condition has an `else`, the result is a choice of two documents: all `if` branches, and all `else` branches.
 */
export function jsonTemplate(parts: readonly TemplatePart[], span: Span, scope: Scope, evaluation: Evaluation): Node {
  let hasElse = false as boolean;
  const variant = (takesElse: boolean): Node => {
    const directives = new Map<Span, Directive>();
    const within = (part: TemplatePart, presence: Presence): void => {
      const known = directives.get(part.span)?.presence;
      directives.set(part.span, { span: part.span, presence: both(known, presence), isRepeated: part.kind === "for" });
    };
    const segmentsOf = (own: readonly TemplatePart[], inner: Scope): Segment[] =>
      collect(own, (part) => {
        if (!evaluation.definitions.spend(part.kind === "text" ? part.text.length : 1)) return undefined;
        if (part.kind === "text") return textSegment(part);
        if (part.kind === "interpolation") {
          const value = interpolate(part, inner, evaluation);
          const isText = value.kind === "string" || value.kind === "literal";
          const { unknowns } = computedAt(part.span, "text", [value]);
          return segmentsWithin(isText ? value : unknownString(sourceText(part.span), part.span, unknowns[0]));
        }
        if (part.kind === "for") {
          const all = turnsOf(part, inner, evaluation);
          return collect(
            all,
            evaluation.definitions.budget.paced(all.length, (turn) => {
              within(part, turn.presence);
              return segmentsOf(part.body, turn.scope);
            }),
          );
        }
        const test = evaluation.evaluate(part.test, inner);
        const truth = knownTruth(test);
        const label = truth === undefined ? evaluation.labelOf(part.test, test) : "";
        const isTrue = truth ?? !(takesElse && part.otherwise.length > 0);
        hasElse ||= truth === undefined && part.otherwise.length > 0;
        within(part, truth === undefined ? [isTrue ? label : `not ${label}`] : ALWAYS);
        return segmentsOf(isTrue ? part.then : part.otherwise, inner);
      });
    const segments = segmentsOf(parts, scope);
    return parseEmbedded(segments, span, [...directives.values()]);
  };
  const first = variant(false);
  return hasElse
    ? { kind: "choice", test: "the first branch of each directive", options: [first, variant(true)], span }
    : first;
}

/** Attaches a `document` to a string that starts with `{`, since the string may be a JSON policy. */
export function asDocument(text: Value): Value {
  if (text.kind !== "string" || text.document || !text.masked.trimStart().startsWith("{")) return text;
  return { ...text, document: { tree: text, syntax: { format: "json" } } };
}

export function evaluateTemplate(
  parts: readonly TemplatePart[],
  span: Span,
  scope: Scope,
  evaluation: Evaluation,
): Value {
  const [only] = parts;
  if (only?.kind === "interpolation" && parts.length === 1) {
    const value = evaluation.evaluate(only.expression, scope);
    return value.kind === "string" ? { ...value, span } : value;
  }
  const text = render(parts, span, scope, evaluation);
  if (!opensJson(parts)) return text;
  const hasDirectives = parts.some(({ kind }) => kind === "if" || kind === "for");
  const tree = hasDirectives ? attempt(() => jsonTemplate(parts, span, scope, evaluation)) : text;
  const whole = text.kind === "string" ? text : after([text], computedAt(span, "text", [text]));
  return { ...whole, document: { tree: tree instanceof SyntaxFault ? text : tree, syntax: { format: "json" } } };
}

/** Evaluates a file for `templatefile`. The file may be a single `${jsonencode(...)}`, as Terraform's manual advises. */
export function evaluateTemplateFile(
  parts: readonly TemplatePart[],
  span: Span,
  scope: Scope,
  evaluation: Evaluation,
): Value {
  const written = parts.filter((part) => part.kind !== "text" || part.text.trim() !== "");
  const [only] = written;
  const encoded =
    only?.kind === "interpolation" && written.length === 1 ? evaluation.evaluate(only.expression, scope) : undefined;
  if (!encoded?.document) return evaluateTemplate(parts, span, scope, evaluation);
  const tree = mapTree(encoded.document.tree, (node) => ({ ...node, isIndirect: true }));
  return { ...encoded, document: { ...encoded.document, tree } };
}
