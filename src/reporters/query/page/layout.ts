// Places a graph's boxes with dagre, and routes each arrow from the side of one box to the side of another.
import { load } from "../../../support/package.js";

export interface Size {
  readonly width: number;
  readonly height: number;
}

interface Point {
  readonly x: number;
  readonly y: number;
}

/** A box, placed by its centre. */
export type Placed = Size & Point;

/** The indexes of the boxes that an arrow leads from and to. */
export type Ends = readonly [number, number];

/** `x` and `y` are the top left corner of all that is drawn. */
export interface Layout extends Size, Point {
  readonly boxes: readonly Placed[];
  /** For each arrow, the `d` of its SVG path. */
  readonly paths: readonly string[];
}

interface Graph {
  setGraph(options: object): void;
  setNode(name: string, size: Size): void;
  setEdge(from: string, to: string, options: object): void;
  node(name: string): Placed;
  edge(from: string, to: string): { points: Point[] };
}

/** The part of dagre that is used here. Its own types import paths with no extension, which `NodeNext` cannot resolve. */
interface Dagre {
  Graph: new () => Graph;
  layout(graph: Graph): void;
}

/** Moves an arrow that points backwards off the line of the arrow that it may answer. */
const BACKWARD_SHIFT = 7;
const MARGIN = BACKWARD_SHIFT + 1;

function transposed({ x, y, width, height }: Placed): Placed {
  return { x: y, y: x, width: height, height: width };
}

/**
 * A path through `stops`, which are in columns. It runs straight within a column and bends only between two, so it passes behind no
 * box. `at` writes a point.
 */
function pathThrough(stops: readonly Placed[], boxes: readonly Placed[], at: (x: number, y: number) => string): string {
  const reach = (column: number): number => Math.max(0, ...boxes.map(({ x, width }) => (x === column ? width / 2 : 0)));
  const steps = stops.flatMap((to, index) => {
    const from = stops[index - 1];
    if (!from) return [];
    const way = Math.sign(to.x - from.x);
    const shift = way < 0 ? BACKWARD_SHIFT : 0;
    const [y1, y2] = [from.y + shift, to.y + shift];
    // The straight end is long enough for the arrowhead.
    const [x1, x2] = [from.x + way * reach(from.x), to.x - way * (reach(to.x) + 10)];
    const middle = (x1 + x2) / 2;
    const start = index === 1 ? `M${at(from.x + (way * from.width) / 2, y1)}` : "";
    return `${start}L${at(x1, y1)}C${at(middle, y1)} ${at(middle, y2)} ${at(x2, y2)}L${at(to.x - (way * to.width) / 2, y2)}`;
  });
  return steps.join("");
}

function frameAround(boxes: readonly Placed[]): Size & Point {
  const xs = boxes.flatMap(({ x, width }) => [x - width / 2, x + width / 2]);
  const ys = boxes.flatMap(({ y, height }) => [y - height / 2, y + height / 2]);
  const [x, y] = [Math.floor(Math.min(...xs)) - MARGIN, Math.floor(Math.min(...ys)) - MARGIN];
  return { x, y, width: Math.ceil(Math.max(...xs)) + MARGIN - x, height: Math.ceil(Math.max(...ys)) + MARGIN - y };
}

/** Lays a graph out from left to right. To go downwards, it lays out the graph's mirror image in the diagonal. */
function laidOut(sizes: readonly Size[], arrows: readonly Ends[], isDownwards: boolean): Layout {
  const dagre = load("@dagrejs/dagre") as Dagre;
  const turned = (box: Placed): Placed => (isDownwards ? transposed(box) : box);
  const graph = new dagre.Graph();
  const ranksep = isDownwards ? 48 : 72;
  graph.setGraph({ rankdir: "LR", nodesep: 12, edgesep: 16, ranksep });
  sizes.forEach((size, index) => graph.setNode(String(index), turned({ ...size, x: 0, y: 0 })));
  for (const [from, to] of arrows) graph.setEdge(String(from), String(to), {});
  dagre.layout(graph);

  const boxes = sizes.map((_, index) => graph.node(String(index)));
  const at = (x: number, y: number): string => (isDownwards ? [y, x] : [x, y]).map(Math.round).join(" ");
  const routes = arrows.map(([from, to]) => {
    // dagre gives a point on each end's border, one in each gap between columns, and one in each column that is crossed.
    const { points } = graph.edge(String(from), String(to));
    const crossings = points.slice(1, -1).filter((_, index) => index % 2 === 1);
    const stops = crossings.map((point) => ({ ...point, width: 0, height: 0 }));
    return [graph.node(String(from)), ...stops, graph.node(String(to))];
  });
  return {
    // The size that dagre gives leaves out an arrow that goes round the outermost box.
    ...frameAround([...boxes, ...routes.flat()].map(turned)),
    boxes: boxes.map(turned),
    paths: routes.map((stops) => pathThrough(stops, boxes, at)),
  };
}

/** Lays a graph out from left to right, or downwards if that is wider than `room` and downwards is narrower. */
export function layOut(sizes: readonly Size[], arrows: readonly Ends[], room: number): Layout {
  const across = laidOut(sizes, arrows, false);
  if (across.width <= room) return across;
  const down = laidOut(sizes, arrows, true);
  return down.width < across.width ? down : across;
}
