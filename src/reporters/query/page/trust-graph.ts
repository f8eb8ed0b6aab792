// Reduces who can assume whom to a few small graphs, so that a drawing of hundreds of roles can be read.
import type { Decision, HolderSummary } from "../../../query/report.js";
import { cached, collect, groupBy, type Some } from "../../../support/collections.js";

const MOST_GRAPHS = 20;
const MOST_BOXES = 30;
const MOST_ARROWS = 60;

/** What a box stands for, in the order in which boxes are kept when some must be left out. */
const KINDS = ["administrator", "outside", "account", "holder"] as const;

export type Kind = (typeof KINDS)[number];

/** A holder or a principal. `holder` is missing for a principal, and for a holder that the question leaves out. */
export interface Party {
  readonly key: string;
  readonly name: string;
  readonly kind: Kind;
  readonly holder?: HolderSummary | undefined;
}

/** Parties of one kind that have the same arrows. */
export type Box = Some<Party>;

export interface Arrow<End = Box> {
  readonly from: End;
  readonly to: End;
  readonly decision: Decision;
}

export interface TrustGraph {
  readonly boxes: readonly Box[];
  readonly arrows: readonly Arrow[];
}

/** An arrow from each party to each role that it can assume. Services are left out, since nearly every role trusts one. */
function arrowsAmong(holders: readonly HolderSummary[]): Arrow<Party>[] {
  const parties = new Map<string, Party>();
  const partyOf = (holder: HolderSummary): Party =>
    cached(parties, `holder ${holder.id}`, (key) => ({
      key,
      name: holder.holder,
      kind: holder.isAdministrator ? "administrator" : "holder",
      holder,
    }));
  holders.forEach(partyOf);
  return collect(holders, (holder) => {
    const to = partyOf(holder);
    const decisions = new Map<Party, Decision>();
    for (const { kind, id, name, decision } of holder.assumedBy) {
      if (kind === "service") continue;
      const from = cached(parties, `${kind} ${id ?? `named ${name}`}`, (key) => ({ key, name, kind }));
      if (from !== to && decisions.get(from) !== "allowed") decisions.set(from, decision);
    }
    return [...decisions].map(([from, decision]) => ({ from, to, decision }));
  });
}

function arrowsByEnd<End>(arrows: readonly Arrow<End>[]): Map<End, Arrow<End>[]> {
  const byEnd = new Map<End, Arrow<End>[]>();
  for (const arrow of arrows) for (const end of [arrow.from, arrow.to]) cached(byEnd, end, () => []).push(arrow);
  return byEnd;
}

/** Puts parties of one kind that have the same arrows into one box, such as all the roles that trust one provider. */
function boxed(arrows: readonly Arrow<Party>[]): Arrow[] {
  const byParty = arrowsByEnd(arrows);
  const boxes = groupBy(byParty.keys(), (party) => {
    const ends = (byParty.get(party) ?? []).map(({ from, to, decision }) =>
      from === party ? `${decision} to ${to.key}` : `${decision} from ${from.key}`,
    );
    return JSON.stringify([party.kind, ends.sort()]);
  });
  // The arrows between two boxes' first parties stand for all the rest.
  const byFirst = new Map([...boxes.values()].map((box) => [box[0], box]));
  return collect(arrows, (arrow) => {
    const [from, to] = [byFirst.get(arrow.from), byFirst.get(arrow.to)];
    return from && to && { from, to, decision: arrow.decision };
  });
}

/** The boxes that arrows join to `start`, nearest first. */
function connectedTo(start: Box, byBox: ReadonlyMap<Box, readonly Arrow[]>): Set<Box> {
  const found = new Set([start]);
  for (const box of found) for (const { from, to } of byBox.get(box) ?? []) found.add(from).add(to);
  return found;
}

/** The first of `boxes` that fit in one drawing, with every arrow among them. */
function trimmed(boxes: Iterable<Box>, byBox: ReadonlyMap<Box, readonly Arrow[]>): TrustGraph {
  const kept = new Set<Box>();
  const arrows: Arrow[] = [];
  for (const box of boxes) {
    const added = (byBox.get(box) ?? []).filter(({ from, to }) => kept.has(from) || kept.has(to));
    if (kept.size === MOST_BOXES || arrows.length + added.length > MOST_ARROWS) break;
    kept.add(box);
    arrows.push(...added);
  }
  return { boxes: [...kept], arrows };
}

/** The graphs to draw, those with an administrator first, and how many parties did not fit in any. */
export function trustGraphs(holders: readonly HolderSummary[]): { graphs: TrustGraph[]; omitted: number } {
  const byBox = arrowsByEnd(boxed(arrowsAmong(holders)));
  const boxes = [...byBox.keys()].sort(([a], [b]) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
  const seen = new Set<Box>();
  const graphs: TrustGraph[] = [];
  for (const start of boxes) {
    if (seen.has(start) || graphs.length === MOST_GRAPHS) continue;
    const connected = connectedTo(start, byBox);
    for (const box of connected) seen.add(box);
    graphs.push(trimmed(connected, byBox));
  }
  return { graphs, omitted: boxes.flat().length - graphs.flatMap((graph) => graph.boxes.flat()).length };
}
