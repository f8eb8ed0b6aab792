// Terraform's functions on strings.
import path from "node:path";
import { partsOf } from "../../../policy/text.js";
import { isOpaque, listNode, stringNode, type Node, type StringNode } from "../../../policy/tree.js";
import { collect } from "../../../support/collections.js";
import type { Offsets, Span } from "../../../support/source.js";
import { filledIn, seenFrom } from "../../filled-in.js";
import {
  concatenate,
  fixedSegment,
  interleave,
  segmentsOf,
  splitAt,
  splitSegment,
  stretchesOf,
  stringOfParts,
} from "../../syntax/segments.js";
import type { Builtin } from "../definitions.js";
import { isCertain, isExactList, knownNumber, knownText, literal, type Value } from "../values.js";

/** For the result of `file()`, the string whose spans point into the file that was read. Any other string is returned as it is. */
function original(text: Value | undefined): StringNode | undefined {
  return text?.rendered ?? (text?.kind === "string" ? text : undefined);
}

/** Gives `value` the span `place` if the two are in different files, so that a string built around `value` points into one file. */
function insertedAt(value: Node | undefined, place: Span): Node | undefined {
  return value && value.span.source !== place.source ? seenFrom(value, place) : value;
}

function format([written, ...values]: readonly Value[], span: Span): Value | undefined {
  const template = original(written);
  if (!template || isOpaque(template) || /%(?!(\[\d+\])?[sdv])/.test(template.masked.replaceAll("%%", "")))
    return undefined;
  let next = 0;
  const items = segmentsOf(template).flatMap((segment) =>
    splitSegment(segment, stretchesOf(segment.part, /%(%|(\[\d+\])?[sdv])/g), (verb, place) => {
      if (verb === "%%") return fixedSegment("%", place);
      next = Number(/\d+/.exec(verb)?.[0] ?? next + 1);
      const value = values[next - 1];
      return insertedAt(value && written?.rendered ? filledIn(value, verb) : value, place);
    }),
  );
  return concatenate(items, written?.rendered?.span ?? span);
}

function occurrences(text: string, wanted: string): Offsets[] {
  const found: Offsets[] = [];
  for (let start = text.indexOf(wanted); start >= 0; start = text.indexOf(wanted, start + wanted.length))
    found.push({ start, end: start + wanted.length });
  return found;
}

/** A `/regex/` search gives an unknown result, because we never run a regular expression that comes from the input. */
const replace: Builtin = ([written, search, replacement]) => {
  const [text, wanted] = [original(written), knownText(search)];
  if (!text || !wanted || !replacement || /^\/.*\/$/s.test(wanted)) return undefined;
  const segments = segmentsOf(text);
  // The result is unknown if `text` has an unknown part, which may contain the search text. But in a policy document,
  // we replace within the known parts, so that the document can still be linted.
  if (isOpaque(text) || (!written?.document && knownText(text) === undefined)) return undefined;
  const whole = written?.document ? segments : segmentsOf(stringNode(text.written, text.span));
  const items = whole.flatMap((segment) =>
    splitSegment(segment, typeof segment.part === "string" ? occurrences(segment.part, wanted) : [], (found, place) =>
      seenFrom(filledIn(replacement, found), place),
    ),
  );
  return concatenate(items, text.span);
};

/** Makes `trimspace` or `chomp`. A document's text and a wholly unknown string are returned unchanged. */
const trimmer =
  (start: RegExp | undefined, end: RegExp): Builtin =>
  ([text]) => {
    if (text?.kind !== "string" || text.document || isOpaque(text)) return text;
    const source = original(text) ?? text;
    const [from, to] = [start?.exec(source.masked)?.[0].length ?? 0, source.masked.search(end)];
    if (from === 0 && to === source.masked.length) return text;
    return stringOfParts(partsOf(source, from, Math.max(from, to)), text.span);
  };

/** Makes a Terraform function from `apply`. The result is unknown unless every argument is fully known. */
const ofText =
  (apply: (...texts: string[]) => string | boolean): Builtin =>
  (args, span) => {
    const texts = collect(args, knownText);
    if (texts.length < Math.max(args.length, apply.length)) return undefined;
    const result = apply(...texts);
    return typeof result === "string" ? stringNode(result, span) : literal(result, span);
  };

function trim(text: string, characters: string): string {
  let [start, end] = [0, text.length];
  while (start < end && characters.includes(text.charAt(start))) start++;
  while (start < end && characters.includes(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

export const STRING_FUNCTIONS: Record<string, Builtin> = {
  format,
  formatlist: (args, span) => {
    const lists = args.filter((arg) => arg.kind === "array");
    const [first] = lists;
    if (!first || args.some((arg) => isOpaque(arg) && !arg.unknowns[0]?.refersTo && !arg.unknowns[0]?.isIdentifier))
      return undefined;
    if (lists.length > 1 && !lists.every(isExactList)) return undefined;
    const items = collect(first.items, (item: Value, index) => {
      const row = args.map((arg) => (arg.kind === "array" ? (arg.items[index] ?? arg) : arg));
      const text = format(row, span);
      return text && { ...text, presence: item.presence, isSpread: item.isSpread };
    });
    const mayLackItem = first.items.some((item) => item.kind === "choice" && !isCertain(item));
    return items.length < first.items.length || mayLackItem ? undefined : listNode(items, span);
  },
  join: ([separator, list], span) => {
    const [only, ...more]: readonly Value[] = list?.kind === "array" ? list.items : [];
    if (only?.document && more.length === 0) return { ...only, presence: undefined };
    const isPlain = isExactList(list) && list.items.every(({ kind }) => kind === "string" || kind === "literal");
    return isPlain ? concatenate(interleave<Node | undefined>(list.items, separator), span) : undefined;
  },
  split: ([separator, text]) => {
    const wanted = knownText(separator);
    return wanted && text ? splitAt(original(text) ?? text, wanted) : undefined;
  },
  replace,
  trimspace: trimmer(/^\s*/, /(?<!\s)\s*$/),
  chomp: trimmer(undefined, /(?<![\r\n])[\r\n]*$/),
  trim: ofText(trim),
  trimprefix: ofText((text, prefix) => (text.startsWith(prefix) ? text.slice(prefix.length) : text)),
  trimsuffix: ofText((text, suffix) => (text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text)),
  lower: ofText((text) => text.toLowerCase()),
  upper: ofText((text) => text.toUpperCase()),
  title: ofText((text) => text.replace(/(?<![\p{L}\d_])\p{L}/gu, (letter) => letter.toUpperCase())),
  startswith: ofText((text, prefix) => text.startsWith(prefix)),
  endswith: ofText((text, suffix) => text.endsWith(suffix)),
  strcontains: ofText((text, wanted) => text.includes(wanted)),
  basename: ofText((file) => path.posix.basename(file)),
  dirname: ofText((file) => path.posix.dirname(file)),
  substr: ([written, offset, count], span) => {
    const [text, start, length] = [knownText(written), knownNumber(offset), knownNumber(count)];
    if (text === undefined || start === undefined || length === undefined || /[^ -~]/.test(text)) return undefined;
    return stringNode(text.slice(start).slice(0, length < 0 ? undefined : length), span);
  },
};
