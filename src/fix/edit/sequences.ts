// Adds to and removes from a list's items or an object's members, keeping their layout and comments.
import type { Offsets } from "../../support/source.js";
import { insertAt, Unfixable, type Edit } from "./edit.js";
import type { Layout } from "./layout.js";

export interface Sequence {
  /** Including its brackets, if it has any. */
  readonly span: Offsets;
  readonly items: readonly Offsets[];
  /** JSON has them between items, block YAML never, and an HCL object may go either way. */
  readonly commas: "between" | "never" | "as-written";
  /** For a list that may be spread over several lines when it grows long: one level of indentation. */
  readonly step?: string | undefined;
}

const MAX_INLINE_LENGTH = 100;
const COMMENT = /(#|\/\/).*|\/\*.*?\*\//g;
export const COMPUTED = "that part of the statement is computed or conditional, so it cannot be edited in place";

function checkPlain({ text }: Layout, { span, items }: Sequence): void {
  const ends = [span.start, ...items.map(({ end }) => end)];
  const starts = [...items.map(({ start }) => start), span.end];
  const isPlain = ends.every(
    (end, index) =>
      end <= (starts[index] ?? 0) && /^[\s,[\]{}-]*$/.test(text.slice(end, starts[index]).replace(COMMENT, "")),
  );
  if (!isPlain || items.length === 0) throw new Unfixable(COMPUTED);
}

function isOnePerLine(layout: Layout, { items }: Sequence): boolean {
  return items.every(
    ({ start, end }) =>
      /^[\s-]*$/.test(layout.before(start)) && /^\s*,?\s*$/.test(layout.after(end).replace(COMMENT, "")),
  );
}

function editLines(
  layout: Layout,
  sequence: Sequence,
  kept: readonly Offsets[],
  added: readonly string[],
  last: Offsets,
): Edit[] {
  const { items, commas } = sequence;
  const commaAfter = ({ end }: Offsets): number => /^\s*,/.exec(layout.after(end))?.[0].length ?? 0;
  const hasTrailing = commaAfter(last) > 0;
  const hasCommas = commas === "between" || items.some((item) => commaAfter(item) > 0);
  const comma = (isLast: boolean): string => (hasCommas && (!isLast || hasTrailing) ? "," : "");
  const prefix =
    commas === "never" && !/^\s*-/.test(layout.text.slice(sequence.span.start, sequence.span.start + 1))
      ? layout.indentAt(last.start)
      : layout.before(last.start);
  const edits = items.flatMap((item): Edit[] => {
    if (kept.includes(item))
      return [
        {
          span: { start: item.end, end: item.end + commaAfter(item) },
          text: comma(added.length === 0 && item === kept.at(-1)),
        },
      ];
    // An item goes with the comments above it.
    const start = layout.startOfCommentsAbove(item.start) - layout.newline.length;
    return [{ span: { start, end: layout.lineEnd(item.end) }, text: "" }];
  });
  const lines = added.map((text, index) => layout.newline + prefix + text + comma(index === added.length - 1));
  return [...edits, insertAt(layout.lineEnd(last.end), lines.join(""))];
}

export function editSequence(
  layout: Layout,
  sequence: Sequence,
  keep: (item: Offsets) => boolean,
  added: readonly string[],
): Edit[] {
  const { items } = sequence;
  const kept = items.filter(keep);
  if (kept.length === items.length && added.length === 0) return [];
  checkPlain(layout, sequence);
  const [first = sequence.span, second] = items;
  const last = items.at(-1) ?? first;
  if (isOnePerLine(layout, sequence)) return editLines(layout, sequence, kept, added, last);
  const gap = second
    ? layout.text.slice(first.end, second.start)
    : /[:=] /.test(layout.before(last.end).slice(-400))
      ? ", "
      : ",";
  const separator = /^\s*,\s*$/.test(gap) ? gap : ", ";

  if (items.some((item, index) => /[#/]/.test(layout.text.slice(item.end, items[index + 1]?.start ?? item.end))))
    throw new Unfixable("a comment inside the list would be lost");
  const texts = [...kept.map(({ start, end }) => layout.text.slice(start, end)), ...added];
  if (
    sequence.step &&
    added.length > 0 &&
    texts.join(separator).length > MAX_INLINE_LENGTH &&
    !layout.text.slice(sequence.span.start, sequence.span.end).includes("\n")
  ) {
    const lineBreak = layout.newline + layout.indentAt(sequence.span.start);
    return [
      {
        span: sequence.span,
        text: `[${texts.map((text) => `${lineBreak}${sequence.step ?? ""}${text}`).join(",")}${lineBreak}]`,
      },
    ];
  }
  if (kept.length === items.length) return [insertAt(last.end, added.map((text) => separator + text).join(""))];
  return [{ span: { start: first.start, end: last.end }, text: texts.join(separator) }];
}
