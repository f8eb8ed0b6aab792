// Strings that remember where each character came from, so that JSON inside them can be placed in the file.
import { findPlaceholders, maskPlaceholders, textOf, unknownPart, type Part, type Unknown } from "../policy/text.js";
import { stringNode, type Node, type StringNode } from "../policy/tree.js";
import type { Source, Span } from "../support/source.js";

export interface Piece {
  readonly part: Part;
  /** Where the character at this index of the part is written. */
  readonly place: (index: number) => Span;
}

export interface PiecedString extends StringNode {
  readonly pieces?: readonly Piece[];
}

export function fixedPiece(part: Part, span: Span): Piece {
  return { part, place: () => span };
}

/** Text that stands in the file exactly as it is, from `start`. */
export function verbatimPiece(part: string, start: number): Piece {
  return { part, place: (index) => ({ start: start + index, end: start + index + 1 }) };
}

const ESCAPE = /\\(u[\da-f]{4}|x[\da-f]{2}|\r?\n[ \t]*|[^])/iy;

/** Finds each character of a JSON or YAML string in its source, past quotes, escapes, indentation and folding. */
function align(value: string, text: string, span: Span): Span[] {
  const header = /^(?:[!&]\S+\s+)*([|>].*|["']?)/.exec(text.slice(span.start, span.end));
  const hasEscapes = header?.[1] === '"';
  const places: Span[] = [];
  let at = span.start + (header?.[0].length ?? 0);
  while (places.length < value.length) {
    const [wanted, found] = [value.charAt(places.length), at < span.end ? text.charAt(at) : ""];
    ESCAPE.lastIndex = at;
    const escape = hasEscapes && found === "\\" ? ESCAPE.exec(text)?.[0] : undefined;
    if (escape) {
      if (!escape.includes("\n")) places.push({ start: at, end: at + escape.length });
      at += escape.length;
    } else if (found === wanted) {
      places.push({ start: at, end: ++at });
    } else if (found === "" || (wanted.trim() === "" && found.trim() !== "")) {
      places.push({ start: at, end: at });
    } else {
      at++;
    }
  }
  return places;
}

export function piecesOf(node: PiecedString, source: Source): readonly Piece[] {
  if (node.pieces) return node.pieces;
  let places: Span[] | undefined;
  return [
    {
      part: node.written,
      place: (index) => (places ??= align(node.written, source.text, node.span))[index] ?? node.span,
    },
  ];
}

export function joinPieces(pieces: readonly Piece[], span: Span): PiecedString {
  return { ...stringNode(maskPlaceholders(textOf(pieces.map(({ part }) => part))), span), pieces };
}

export function unknownString(source: string, span: Span): PiecedString {
  return joinPieces([fixedPiece(unknownPart(source), span)], span);
}

/** Replaces stretches of a literal piece with whatever `replace` makes of each. */
export function splitPiece<T>(
  piece: Piece,
  stretches: readonly Span[],
  replace: (text: string, span: Span) => T,
): (Piece | T)[] {
  const { part, place } = piece;
  if (typeof part !== "string") return [piece];
  const slice = (start: number, end: number): Piece => ({
    part: part.slice(start, end),
    place: (index) => place(start + index),
  });
  let done = 0;
  const replaced = stretches.flatMap(({ start, end }) => {
    const before = slice(done, start);
    done = end;
    return [before, replace(part.slice(start, end), { start: place(start).start, end: place(end - 1).end })];
  });
  return [...replaced, slice(done, part.length)];
}

export function stretchesOf(text: Part, pattern: RegExp): Span[] {
  return typeof text === "string"
    ? [...text.matchAll(pattern)].map(({ 0: found, index }) => ({ start: index, end: index + found.length }))
    : [];
}

export function splitPlaceholders(piece: Piece): Piece[] {
  const stretches = typeof piece.part === "string" ? findPlaceholders(piece.part) : [];
  return splitPiece(piece, stretches, (text, span) => fixedPiece(unknownPart(text), span));
}

const MAX_COMBINATIONS = 16;
const MAX_LENGTH = 1_000_000;
const COMPUTED: Unknown = { source: "${(computed)}" };

function countOptions(node: Node | Piece | undefined): number {
  return node && "kind" in node && node.kind === "choice"
    ? node.options.reduce((sum, option) => sum + countOptions(option), 0)
    : 1;
}

/** Joins strings into one. A choice among them makes a choice of whole strings. */
export function concatenate(items: readonly (Node | Piece | undefined)[], span: Span, source: Source): Node {
  const at = items.findIndex((item) => countOptions(item) > 1);
  const choice = items[at];
  if (
    choice &&
    "kind" in choice &&
    choice.kind === "choice" &&
    items.reduce((product, item) => product * countOptions(item), 1) <= MAX_COMBINATIONS
  ) {
    return {
      ...choice,
      span,
      options: choice.options.map((option) => concatenate(items.with(at, option), span, source)),
    };
  }
  const pieces = items.flatMap((item): readonly Piece[] => {
    if (!item || "part" in item) return item ? [item] : [];
    if (item.kind === "string") return piecesOf(item, source);
    return [fixedPiece(item.kind === "literal" ? String(item.value) : COMPUTED, item.span)];
  });
  // Strings that double at each step would otherwise fill the memory.
  const length = pieces.reduce((sum, { part }) => sum + 1 + (typeof part === "string" ? part.length : 0), 0);
  return joinPieces(length > MAX_LENGTH + source.text.length ? [fixedPiece(COMPUTED, span)] : pieces, span);
}

export function interleave<T>(items: readonly T[], separator: T): T[] {
  return items.flatMap((item, index) => (index > 0 ? [separator, item] : [item]));
}
