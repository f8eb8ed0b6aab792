// Draws one graph of who can assume whom as SVG. dagre places the boxes and routes the arrows.
import type * as Dagre from "@dagrejs/dagre";
import { load } from "../../../support/package.js";
import { grouped, plural, printable } from "../../../support/phrases.js";
import { markup, type Markup } from "./markup.js";
import type { Box, Kind, TrustGraph } from "./trust-graph.js";

// In pixels, for the 12px monospaced type that assets/style.css gives the drawing.
const CHARACTER_WIDTH = 7.3;
const LINE_HEIGHT = 16;
const PADDING = 8;
const PAGE_WIDTH = 1180;

const LONGEST_NAME = 52;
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

interface Point {
  readonly x: number;
  readonly y: number;
}

type Layout = Dagre.graphlib.Graph<
  { width?: number; height?: number },
  Partial<Point> & { width: number; height: number },
  { points?: Point[] }
>;

/** Cuts the middle out of a long name, since addresses and ARNs differ at both ends. */
function shortened(name: string): string {
  const characters = Array.from(printable(name));
  if (characters.length <= LONGEST_NAME) return characters.join("");
  return [...characters.slice(0, LONGEST_NAME / 2), "…", ...characters.slice(1 - LONGEST_NAME / 2)].join("");
}

function linesOf(box: Box): Line[] {
  const caption = CAPTIONS[box[0].kind];
  const named = box.length > MOST_NAMES + 1 ? box.slice(0, MOST_NAMES) : box;
  return [
    ...(caption ? [{ text: caption, isName: false }] : []),
    ...named.map(({ name }) => ({ text: shortened(name), isName: true })),
    ...(named === box ? [] : [{ text: `and ${grouped(box.length - named.length)} more`, isName: false }]),
  ];
}

function laidOut({ boxes, arrows }: TrustGraph, rankdir: "LR" | "TB"): Layout {
  const dagre = load("@dagrejs/dagre") as typeof Dagre;
  const layout: Layout = new dagre.graphlib.Graph();
  const options: Dagre.GraphLabel = { rankdir, nodesep: 14, edgesep: 10, ranksep: 56, marginx: 4, marginy: 4 };
  layout.setGraph(options);
  boxes.forEach((box, index) => {
    const lines = linesOf(box);
    layout.setNode(String(index), {
      width: Math.ceil(Math.max(...lines.map(({ text }) => text.length)) * CHARACTER_WIDTH) + 2 * PADDING,
      height: lines.length * LINE_HEIGHT + PADDING,
    });
  });
  for (const { from, to } of arrows) layout.setEdge(String(boxes.indexOf(from)), String(boxes.indexOf(to)), {});
  dagre.layout(layout);
  return layout;
}

/** Lays a graph out from left to right, or downwards if that is too wide for the page and downwards is narrower. */
function bestLayout(graph: TrustGraph): Layout {
  const widthOf = (layout: Layout): number => layout.graph().width ?? 0;
  const across = laidOut(graph, "LR");
  if (widthOf(across) <= PAGE_WIDTH) return across;
  const down = laidOut(graph, "TB");
  return widthOf(down) < widthOf(across) ? down : across;
}

/** A path from the first point to the last, which bends towards each point between. */
function curveThrough(points: readonly Point[]): string {
  const at = ({ x, y }: Point): string => `${Math.round(x)} ${Math.round(y)}`;
  return points
    .map((point, index) => {
      const next = points[index + 1];
      if (index === 0 || !next) return `${index === 0 ? "M" : "L"}${at(point)}`;
      return `Q${at(point)} ${at({ x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 })}`;
    })
    .join("");
}

function holderIds(boxes: readonly Box[]): string {
  return boxes.flatMap((box) => box.flatMap(({ holder }) => holder?.id ?? [])).join(" ");
}

function boxMarkup(box: Box, { x = 0, y = 0, width, height }: ReturnType<Layout["node"]>): Markup {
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
export function drawing(graph: TrustGraph, id: number): Markup {
  const { boxes, arrows } = graph;
  const layout = bestLayout(graph);
  const [width, height] = [Math.ceil(layout.graph().width ?? 0), Math.ceil(layout.graph().height ?? 0)];
  const paths = arrows.map(({ from, to, decision }) => {
    const { points = [] } = layout.edge(String(boxes.indexOf(from)), String(boxes.indexOf(to)));
    return markup`<path class="${decision}" d="${curveThrough(points)}" marker-end="url(#arrow-${id})"/>\n`;
  });
  const label = `${plural(arrows.length, "arrow")} around ${boxes[0]?.[0].name ?? ""}. The table after the drawings lists them.`;
  return markup`<figure data-holders="${holderIds(boxes)}"${width > PAGE_WIDTH && markup` tabindex="0"`}><svg role="img" aria-label="${label}" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">
<marker id="arrow-${id}" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" orient="auto"><polygon points="0,0 8,4 0,8"/></marker>
${paths}${boxes.map((box, index) => boxMarkup(box, layout.node(String(index))))}</svg></figure>\n`;
}
