// Draws one graph of who can assume whom as SVG.
import { groupBy } from "../../../support/collections.js";
import { grouped, plural, printable } from "../../../support/phrases.js";
import { layOut, type Placed, type Size } from "./layout.js";
import { markup, type Markup } from "./markup.js";
import type { Box, Kind, TrustGraph } from "./trust-graph.js";

// In pixels, for the 12px monospaced type that assets/style.css gives the drawing.
const CHARACTER_WIDTH = 7.3;
const LINE_HEIGHT = 16;
const PADDING = 8;
const PAGE_WIDTH = 1180;

const LONGEST_LINE = 56;
const MOST_NAMES = 5;

const CAPTIONS: Readonly<Record<Kind, string | undefined>> = {
  administrator: "administrator",
  outside: "outside",
  account: "own account",
  holder: undefined,
};

interface Line {
  readonly text: string;
  readonly isName: boolean;
}

/** A name on one line or two. A longer name loses its middle, since addresses and ARNs differ at both ends. */
function wrapped(name: string): string[] {
  const characters = Array.from(printable(name));
  if (characters.length <= LONGEST_LINE) return [characters.join("")];
  const afterSlash = characters.lastIndexOf("/", LONGEST_LINE - 1) + 1;
  const cut = characters.length - afterSlash <= LONGEST_LINE - 2 ? afterSlash : LONGEST_LINE;
  const rest = characters.slice(cut);
  const end = rest.length > LONGEST_LINE - 2 ? ["…", ...rest.slice(3 - LONGEST_LINE)] : rest;
  // SVG drops ordinary spaces at the start of a line.
  return [characters.slice(0, cut).join(""), `\u00a0\u00a0${end.join("")}`];
}

function linesOf(box: Box): Line[] {
  const caption = CAPTIONS[box[0].kind];
  const namesakes = [...groupBy(box, ({ name }) => name).values()];
  const named = namesakes.length > MOST_NAMES + 1 ? namesakes.slice(0, MOST_NAMES) : namesakes;
  const names = named.flatMap(([{ name }, ...others]) =>
    wrapped(others.length > 0 ? `${name} ×${others.length + 1}` : name),
  );
  const unnamed = box.length - named.flat().length;
  return [
    ...(caption ? [{ text: caption, isName: false }] : []),
    ...names.map((text) => ({ text, isName: true })),
    ...(unnamed > 0 ? [{ text: `and ${grouped(unnamed)} more`, isName: false }] : []),
  ];
}

function sizeOf(box: Box): Size {
  const lines = linesOf(box);
  const longest = Math.max(...lines.map(({ text }) => text.length));
  return { width: Math.ceil(longest * CHARACTER_WIDTH) + 2 * PADDING, height: lines.length * LINE_HEIGHT + PADDING };
}

function holderIds(boxes: readonly Box[]): string {
  return boxes.flatMap((box) => box.flatMap(({ holder }) => holder?.id ?? [])).join(" ");
}

function boxMarkup(box: Box, { x, y, width, height }: Placed): Markup {
  const lines = linesOf(box).map(
    ({ text, isName }, index) =>
      markup`<text x="${PADDING}" y="${(index + 1) * LINE_HEIGHT}"${!isName && markup` class="note"`}>${text}</text>`,
  );
  const ids = holderIds([box]);
  const corner = `${Math.round(x - width / 2)} ${Math.round(y - height / 2)}`;
  const title = markup`<title>${box.map(({ name }) => name).join(", ")}</title>`;
  return markup`<g class="${box[0].kind}-box" transform="translate(${corner})"${ids !== "" && markup` data-holders="${ids}"`}>${title}<rect width="${width}" height="${height}" rx="4"/>${lines}</g>\n`;
}

/** `id` tells this drawing's arrowhead from those of the page's other drawings, which the search box may hide. */
export function drawing({ boxes, arrows }: TrustGraph, id: number): Markup {
  const ends = arrows.map(({ from, to }) => [boxes.indexOf(from), boxes.indexOf(to)] as const);
  const { x, y, width, height, ...layout } = layOut(boxes.map(sizeOf), ends, PAGE_WIDTH);
  const paths = arrows.map(
    ({ decision }, index) =>
      markup`<path class="${decision}" d="${layout.paths[index]}" marker-end="url(#arrow-${id})"/>\n`,
  );
  const label = `${plural(arrows.length, "arrow")} around ${boxes[0]?.[0].name ?? ""}. The table after the drawings lists them.`;
  return markup`<figure data-holders="${holderIds(boxes)}"${width > PAGE_WIDTH && markup` tabindex="0"`}><svg role="img" aria-label="${label}" width="${width}" height="${height}" viewBox="${x} ${y} ${width} ${height}">
<marker id="arrow-${id}" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" orient="auto"><polygon points="0,0 8,4 0,8"/></marker>
${paths}${layout.boxes.map((placed, index) => boxes[index] && boxMarkup(boxes[index], placed))}</svg></figure>\n`;
}
