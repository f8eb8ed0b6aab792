// Parses JSON that is written inside a string or a template: `!Sub`, a heredoc, a `.tftpl` file, a URL-encoded document.
import { fromText, type Derivation } from "../../policy/derivation.js";
import { derivationOfUnknown } from "../../policy/derive.js";
import { both, type Presence } from "../../policy/presence.js";
import { maskPlaceholders, plainText, textOf, type Part, type Text, type Unknown } from "../../policy/text.js";
import { isOpaque, mapTree, stringNode, valueAt, type Node, type Rewrite, type StringNode } from "../../policy/tree.js";
import { collect } from "../../support/collections.js";
import { UNKNOWN, withoutUnknown } from "../../support/masks.js";
import { contains, type Offsets, type Span } from "../../support/source.js";
import { withoutControlTags, type Directive, type Steering } from "./control-tags.js";
import { attempt, SyntaxFault } from "./fault.js";
import { parseJsonIn } from "./json.js";
import { Places } from "./places.js";
import { fixedSegment, splitPlaceholders, splitSegment, stretchesOf, unknownString, type Segment } from "./segments.js";

/** Segments joined into one text for the JSON parser. `unknowns` and `formulas` are keyed by offset in `text`. */
interface Flattened {
  text: string;
  readonly places: Places;
  readonly unknowns: Map<number, Unknown>;
  /** For characters that came from an evaluated reference: the reference as typed, such as `${local.name}`. */
  readonly formulas: Map<number, readonly Part[]>;
  readonly rewrites: { readonly at: number; readonly rewrite: Rewrite }[];
  /** For each `${jsonencode(x)}` outside quotes: the value `x`, which replaces the unknown part after parsing. */
  readonly spliced: Map<Unknown, Node>;
  /** Whether an unknown part lies outside quotes, where it may stand for a value, several values, or punctuation. */
  hasBareUnknown: boolean;
}

function flatten(segments: readonly Segment[], whole: Span): Flattened {
  const flat: Flattened = {
    text: "",
    places: new Places(whole),
    unknowns: new Map(),
    formulas: new Map(),
    rewrites: [],
    spliced: new Map(),
    hasBareUnknown: false,
  };
  let isInString = false;
  let isEscaped = false;
  const append = ({ part, place, json }: Segment): void => {
    if (typeof part !== "string") {
      const own = { ...part };
      flat.unknowns.set(flat.text.length + (isInString ? 0 : 1), own);
      if (json && !isInString) flat.spliced.set(own, json);
      const standIn = isInString ? UNKNOWN : `"${UNKNOWN}"`;
      flat.text += standIn;
      flat.hasBareUnknown ||= !isInString;
      flat.places.add(standIn.length, () => place(0));
      return;
    }
    flat.text += withoutUnknown(part);
    flat.places.add(part.length, place);
    for (let index = 0; index < part.length; index++) {
      if (part[index] === '"' && !isEscaped) isInString = !isInString;
      isEscaped = !isEscaped && part[index] === "\\";
    }
  };
  for (const segment of segments) {
    const start = flat.text.length;
    splitPlaceholders(segment).forEach(append);
    for (const rewrite of segment.rewrites ?? []) flat.rewrites.push({ at: start, rewrite });
    if (!segment.formula) continue;
    for (let at = start; at < flat.text.length; at++) flat.formulas.set(at, at === start ? segment.formula : []);
  }
  return flat;
}

function formulaAt({ text, unknowns, formulas }: Flattened, { start, end }: Offsets): Text | undefined {
  let first = start;
  while (first < end && !formulas.get(first)?.length) first++;
  if (first === end) return undefined;
  const parts: Part[] = [];
  for (let at = start; at < end; at++) {
    const isQuote = at === start || at === end - 1;
    parts.push(...(formulas.get(at) ?? (isQuote ? [] : [unknowns.get(at) ?? text.charAt(at)])));
  }
  return maskPlaceholders(textOf(parts));
}

function parseRendered(
  segments: readonly Segment[],
  whole: Span,
  directives: readonly Directive[],
  hasTags = false,
): Node {
  const flat = flatten(segments, whole);
  const { text, places, unknowns, spliced } = flat;
  const place = places.spanOf;
  // An escape can write the character that stands for an unknown part.
  const isPlain = unknowns.size + flat.formulas.size + flat.rewrites.length === 0 && !text.includes("\\u");
  const string = (value: string, span: Offsets): StringNode => {
    if (isPlain) return stringNode(maskPlaceholders(plainText(value)), place(span));
    const own: Unknown[] = [];
    for (let index = span.start; index < span.end; index++) {
      const unknown = unknowns.get(index);
      if (unknown) own.push(unknown);
    }
    const parts = value
      .split(UNKNOWN)
      .flatMap((literal, index) => (index > 0 ? [own[index - 1] ?? UNKNOWN, literal] : [literal]));
    const [node, formula] = [stringNode(maskPlaceholders(textOf(parts)), place(span)), formulaAt(flat, span)];
    const rewrites = collect(flat.rewrites, ({ at, rewrite }) =>
      at > span.start && at < span.end ? rewrite : undefined,
    );
    return { ...node, ...(formula && { formula }), ...(rewrites.length > 0 && { rewrites }) };
  };
  const isTemplate = hasTags || flat.hasBareUnknown || directives.length > 0;
  const tree = attempt(() => parseJsonIn(text, { place, string, forgivesCommas: isTemplate }));
  if (tree instanceof SyntaxFault) {
    if (!isTemplate) throw tree;
    const from = (): Derivation[] => [
      fromText(text),
      ...collect(segments, ({ part }) => (typeof part === "string" ? undefined : derivationOfUnknown(part))),
    ];
    return unknownString("${(a template that is not JSON until it is rendered)}", whole, {
      derivation: { how: "template", from },
      isComputed: true,
    });
  }
  const quote = places.at(text.indexOf('"'));
  const isEscaped = quote !== undefined && quote.end - quote.start !== 1;
  if (!isEscaped && directives.length === 0 && spliced.size === 0) return tree;
  return mapTree(tree, (node) => {
    const json = isOpaque(node) ? node.unknowns.map((unknown) => spliced.get(unknown))[0] : undefined;
    const around = directives.filter(({ span }) => contains(span, node.span));
    // `fix` must not edit a statement with a `%{ if }` that we decided: another use of the template may take the other branch.
    const hasSettled =
      valueAt(node, "Effect") &&
      directives.some(({ span, presence }) => presence.length === 0 && contains(node.span, span));
    return {
      ...((json ?? node) as typeof node),
      isIndirect: isEscaped || json !== undefined || hasSettled,
      isRepeated: around.some(({ isRepeated }) => isRepeated),
      presence: around.reduce<Presence>((all, { presence }) => both(all, presence), []),
    };
  });
}

/** Gives each policy document in the tree, or the tree itself if it is unknown, the `steering` that bears on it. */
export function withSteering(tree: Node, steering: readonly Steering[]): Node {
  if (steering.length === 0) return tree;
  return mapTree(tree, (node) => {
    if (node !== tree && !valueAt(node, "Statement")) return node;
    const own = steering.filter(({ span }) => !span || contains(node.span, span));
    return own.length > 0 ? { ...node, steering: own.map(({ text }) => text).join("\n") } : node;
  });
}

/** Parses the JSON in `segments`. Invalid JSON throws, unless it has tags or unquoted `${...}`: then the result is one unknown. */
export function parseEmbedded(segments: readonly Segment[], whole: Span, directives: readonly Directive[] = []): Node {
  const parse = (hidesLoops: boolean): Node[] => {
    const { renderings, steering } = withoutControlTags(segments, hidesLoops);
    // `isIndirect` keeps `fix` away, because an edit could move text out from between a pair of Helm or Jinja tags.
    return renderings.map((each) => ({
      ...withSteering(parseRendered(each.segments, whole, [...directives, ...each.directives], true), steering),
      isIndirect: true,
    }));
  };
  const withBodies = parse(false);
  if (withBodies.length === 0) return parseRendered(segments, whole, directives);
  // If a loop's body is not JSON by itself, the whole loop is one unknown, so that the text around it is still read.
  const options = withBodies.some(isOpaque) ? parse(true) : withBodies;
  return options[1] || !options[0]
    ? { kind: "choice", test: "the first branch of each tag", options, span: whole }
    : options[0];
}

export function isUrlEncoded(text: string): boolean {
  return /^\s*%7B/i.test(text);
}

/** Decodes escapes such as `%7B`, keeping source positions. IAM's API returns policy documents URL-encoded. */
export function urlDecoded(segment: Segment): Segment[] {
  const escapes = stretchesOf(segment.part, /%[0-7][\da-f]|%[c-f][\da-f](%[89ab][\da-f])+/gi);
  return splitSegment(segment, escapes, (text, span) =>
    fixedSegment(Buffer.from(text.replaceAll("%", ""), "hex").toString(), span),
  );
}
