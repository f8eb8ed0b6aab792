// Strings that remember where each character came from, so that findings in JSON inside a string point to the right place.
import type { Derivation } from "../../policy/derivation.js";
import { derivationOf, derivationOfText } from "../../policy/derive.js";
import {
  findPlaceholders,
  maskPlaceholders,
  partsOf,
  textOf,
  unknownPart,
  type Part,
  type Unknown,
} from "../../policy/text.js";
import { listNode, type ChoiceNode, type Node, type Rewrite, type StringNode } from "../../policy/tree.js";
import { collect } from "../../support/collections.js";
import { UNKNOWN } from "../../support/masks.js";
import { textAt, type Offsets, type Span } from "../../support/source.js";

/** A run of known text, or one unknown part, within a string. */
export interface Segment {
  readonly part: Part;
  /** The source position of the character at `index` in `part`. */
  readonly place: (index: number) => Span;
  /** The reference that gave this text, such as `${local.x}`. If it gave several segments, those after the first have `[]`. */
  readonly formula?: readonly Part[] | undefined;
  /** For an unknown part that stands for `jsonencode(x)`: the value `x`. */
  readonly json?: Node | undefined;
  readonly rewrites?: readonly Rewrite[] | undefined;
}

export interface SegmentedString extends StringNode {
  readonly segments?: readonly Segment[];
}

export function fixedSegment(part: Part, span: Span): Segment {
  return { part, place: () => span };
}

/** A segment whose text is exactly the source text at `span`, with no escapes. */
export function verbatimSegment(span: Span): Segment {
  const { source, start } = span;
  return { part: textAt(span), place: (index) => ({ source, start: start + index, end: start + index + 1 }) };
}

const ESCAPE = /\\(u[\da-f]{4}|x[\da-f]{2}|\r?\n[ \t]*|[^])/iy;

/** The source position of each character of a JSON or YAML string, allowing for quotes, escapes, indentation and folding. */
function align(value: string, span: Span): Span[] {
  const { source } = span;
  const { text } = source;
  const header = /^(?:[!&]\S+\s+)*([|>].*|["']?)/.exec(textAt(span));
  const hasEscapes = header?.[1] === '"';
  const places: Span[] = [];
  let at = span.start + (header?.[0].length ?? 0);
  while (places.length < value.length) {
    const [wanted, found] = [value.charAt(places.length), at < span.end ? text.charAt(at) : ""];
    ESCAPE.lastIndex = at;
    const escape = hasEscapes && found === "\\" ? ESCAPE.exec(text)?.[0] : undefined;
    if (escape) {
      if (!escape.includes("\n")) places.push({ source, start: at, end: at + escape.length });
      at += escape.length;
    } else if (found === wanted) {
      places.push({ source, start: at, end: ++at });
    } else if (found === "" || (wanted.trim() === "" && found.trim() !== "")) {
      places.push({ source, start: at, end: at });
    } else {
      at++;
    }
  }
  return places;
}

export function segmentsOf(node: SegmentedString): readonly Segment[] {
  if (node.segments) return node.segments;
  let places: Span[] | undefined;
  return [{ part: node.written, place: (index) => (places ??= align(node.written, node.span))[index] ?? node.span }];
}

export function joinSegments(segments: readonly Segment[], span: Span): SegmentedString {
  const { written, masked, unknowns } = maskPlaceholders(textOf(segments.map(({ part }) => part)));
  const node = { kind: "string", written, masked, unknowns, span, segments } as const;
  if (segments.some(({ rewrites }) => rewrites))
    Object.assign(node, { rewrites: segments.flatMap(({ rewrites = [] }) => rewrites) });
  if (!segments.some(({ formula }) => formula)) return node;
  return {
    ...node,
    formula: maskPlaceholders(textOf(collect<Segment, Part>(segments, ({ part, formula }) => formula ?? part))),
  };
}

/** Makes one segment of several that are all known text. `span` is the place of anything past their end. */
export function fuseSegments(segments: readonly Segment[], span: Span): Segment {
  const [only] = segments;
  if (only && segments.length === 1) return only;
  const { written } = textOf(segments.map(({ part }) => part));
  let places: Span[] | undefined;
  const placesOf = ({ part, place }: Segment): Span[] =>
    Array.from({ length: typeof part === "string" ? part.length : 0 }, (_, index) => place(index));
  return { part: written, place: (index) => (places ??= segments.flatMap(placesOf))[index] ?? span };
}

export function stringOfParts(parts: readonly Part[], span: Span): SegmentedString {
  const segments = parts.map((part) => fixedSegment(part, span));
  return joinSegments(segments, span);
}

/** A wholly unknown string, written as `source`. `about` adds what is known, such as the resource that it refers to. */
export function unknownString(source: string, span: Span, about?: Partial<Unknown>): SegmentedString {
  const part = { ...unknownPart(source), ...about, source };
  return {
    kind: "string",
    written: source,
    masked: UNKNOWN,
    unknowns: [part],
    span,
    segments: [fixedSegment(part, span)],
  };
}

/** The segments that `node` contributes when it is interpolated into a longer string. */
export function segmentsWithin(node: Node): readonly Segment[] {
  const text = node.kind === "literal" && node.value !== null ? String(node.value) : undefined;
  const own =
    node.kind === "string" ? segmentsOf(node) : [fixedSegment(text ?? computed(() => [derivationOf(node)]), node.span)];
  const { rewrites } = node;
  const segments = rewrites && !own.some((each) => each.rewrites) ? own.map((each) => ({ ...each, rewrites })) : own;
  if (!node.formula) return segments;
  const [first = fixedSegment("", node.span), ...rest] = segments;
  return [{ ...first, formula: partsOf(node.formula) }, ...rest.map((segment) => ({ ...segment, formula: [] }))];
}

/** Splits a segment of known text, putting the result of `replace` in place of each range in `stretches`. */
export function splitSegment<T>(
  segment: Segment,
  stretches: readonly Offsets[],
  replace: (text: string, span: Span) => T,
): (Segment | T)[] {
  const { part, place } = segment;
  if (typeof part !== "string" || stretches.length === 0) return [segment];
  const slice = (start: number, end: number): Segment => ({
    part: part.slice(start, end),
    place: (index) => place(start + index),
  });
  let done = 0;
  const replaced = stretches.flatMap(({ start, end }) => {
    const before = slice(done, start);
    done = end;
    return [before, replace(part.slice(start, end), { ...place(start), end: place(end - 1).end })];
  });
  return [...replaced, slice(done, part.length)];
}

export function stretchesOf(text: Part, pattern: RegExp): Offsets[] {
  return typeof text === "string"
    ? [...text.matchAll(pattern)].map(({ 0: found, index }) => ({ start: index, end: index + found.length }))
    : [];
}

export function splitPlaceholders(segment: Segment): Segment[] {
  const stretches = typeof segment.part === "string" ? findPlaceholders(segment.part) : [];
  return splitSegment(segment, stretches, (text, span) => fixedSegment(unknownPart(text), span));
}

const MAX_COMBINATIONS = 16;
/** The limits on a concatenated string, past which it becomes unknown. Both are far more than any policy needs. */
const MAX_LENGTH = 200_000;
const MAX_SEGMENTS = 5000;

function computed(from: Derivation["from"]): Unknown {
  return { source: "${(computed)}", derivation: { how: "text", from } };
}

function isChoice(item: Node | Segment | undefined): item is ChoiceNode {
  return item !== undefined && "kind" in item && item.kind === "choice";
}

function countOptions(item: Node | Segment | undefined): number {
  return isChoice(item) ? item.options.reduce((sum, option) => sum + countOptions(option), 0) : 1;
}

/** Joins strings. A conditional item makes the whole result conditional: `a` + (`b` or `c`) gives `ab` or `ac`. */
export function concatenate(items: readonly (Node | Segment | undefined)[], span: Span): Node {
  const at = items.findIndex((item) => countOptions(item) > 1);
  const choice = items[at];
  if (isChoice(choice) && items.reduce((product, item) => product * countOptions(item), 1) <= MAX_COMBINATIONS)
    return { ...choice, span, options: choice.options.map((option) => concatenate(items.with(at, option), span)) };
  const segments = collect(items, (item) => item && ("part" in item ? item : segmentsWithin(item)));
  // Limit the size, because a chain of strings that each repeat the last one twice would otherwise fill the memory.
  const length = segments.reduce((sum, { part }) => sum + (typeof part === "string" ? part.length : 0), 0);
  const isTooLong = length > MAX_LENGTH + span.source.text.length || segments.length > MAX_SEGMENTS + items.length;
  if (!isTooLong) return joinSegments(segments, span);
  const from = (): Derivation[] => [derivationOfText(textOf(segments.map(({ part }) => part)))];
  return joinSegments([fixedSegment({ ...computed(from), isComputed: true }, span)], span);
}

export function interleave<T>(items: readonly T[], separator: T): T[] {
  return items.flatMap((item, index) => (index > 0 ? [separator, item] : [item]));
}

/** Splits a string into a list at each `separator`. Undefined if an unknown part could contain the separator. */
export function splitAt(text: Node, separator: string): Node | undefined {
  if (text.kind !== "string") return undefined;
  const parts = partsOf(text);
  if (parts.some((part) => typeof part !== "string" && !part.isIdentifier)) return undefined;
  const pieces: Part[][] = [[]];
  for (const part of parts) {
    const [first = "", ...rest] = typeof part === "string" ? part.split(separator) : [part];
    pieces.at(-1)?.push(first);
    for (const piece of rest) pieces.push([piece]);
  }
  const piece = (own: Part[]): Node => ({ ...stringOfParts(own, text.span), origin: text.origin, isIndirect: true });
  return listNode(pieces.map(piece), text.span);
}
