// JSON that is written inside a string or a template: `!Sub`, a heredoc, a `.tftpl` file, a URL-encoded document.
import { maskPlaceholders, textOf, type Unknown } from "../../policy/text.js";
import { mapTree, stringNode, type Node, type StringNode } from "../../policy/tree.js";
import { UNKNOWN, withoutUnknown } from "../../support/masks.js";
import { contains, type Offsets, type Span } from "../../support/source.js";
import { attempt, SyntaxFault } from "./fault.js";
import { parseJsonIn } from "./json.js";
import { fixedSegment, splitPlaceholders, splitSegment, stretchesOf, unknownString, type Segment } from "./segments.js";

interface Flattened {
  text: string;
  readonly places: Span[];
  readonly unknowns: Map<number, Unknown>;
  /** An unknown part outside any string may be a value, several values, or punctuation. */
  hasBareUnknown: boolean;
}

function flatten(segments: readonly Segment[]): Flattened {
  const flat: Flattened = { text: "", places: [], unknowns: new Map(), hasBareUnknown: false };
  let isInString = false;
  let isEscaped = false;
  for (const { part, place } of segments.flatMap(splitPlaceholders)) {
    if (typeof part !== "string") {
      flat.unknowns.set(flat.places.length + (isInString ? 0 : 1), part);
      flat.text += isInString ? UNKNOWN : `"${UNKNOWN}"`;
      flat.hasBareUnknown ||= !isInString;
      while (flat.places.length < flat.text.length) flat.places.push(place(0));
      continue;
    }
    flat.text += withoutUnknown(part);
    for (let index = 0; index < part.length; index++) {
      flat.places.push(place(index));
      if (part[index] === '"' && !isEscaped) isInString = !isInString;
      isEscaped = !isEscaped && part[index] === "\\";
    }
  }
  return flat;
}

/**
 * `optional` is where a template's loops and conditionals are. Text that cannot be parsed because of what
 * is unknown becomes one unknown value; any other fault is thrown.
 */
export function parseEmbedded(segments: readonly Segment[], whole: Span, optional: readonly Span[] = []): Node {
  const { text, places, unknowns, hasBareUnknown } = flatten(segments);
  const place = ({ start, end }: Offsets): Span => {
    const from = places[start]?.start ?? whole.start;
    return { source: whole.source, start: from, end: Math.max(from, places[end - 1]?.end ?? whole.end) };
  };
  const string = (value: string, span: Offsets): StringNode => {
    const own: Unknown[] = [];
    for (let index = span.start; index < span.end; index++) own.push(...[unknowns.get(index) ?? []].flat());
    const parts = value
      .split(UNKNOWN)
      .flatMap((literal, index) => (index > 0 ? [own[index - 1] ?? UNKNOWN, literal] : [literal]));
    return stringNode(maskPlaceholders(textOf(parts)), place(span));
  };
  const isTemplate = hasBareUnknown || optional.length > 0;
  const tree = attempt(() => parseJsonIn(text, { place, string, forgivesCommas: isTemplate }));
  if (tree instanceof SyntaxFault) {
    if (isTemplate) return unknownString("${(a template that is not JSON until it is rendered)}", whole);
    throw tree;
  }
  const quote = places[text.indexOf('"')];
  const isIndirect = quote !== undefined && quote.end - quote.start !== 1;
  if (!isIndirect && optional.length === 0) return tree;
  return mapTree(tree, (node) => ({
    ...node,
    isIndirect,
    isConditional: optional.some((span) => contains(span, node.span)),
  }));
}

export function isUrlEncoded(text: string): boolean {
  return /^\s*%7B/i.test(text);
}

/** IAM's API returns documents in this form. */
export function urlDecoded(segment: Segment): Segment[] {
  const escapes = stretchesOf(segment.part, /%[0-7][\da-f]|%[c-f][\da-f](%[89ab][\da-f])+/gi);
  return splitSegment(segment, escapes, (text, span) =>
    fixedSegment(Buffer.from(text.replaceAll("%", ""), "hex").toString(), span),
  );
}
