// Compares the parts of two versions that we could not work out, such as a module that is not downloaded.
import type { BlindSpot } from "../../deployment/model.js";
import { operandsOf, type Derivation } from "../../policy/derivation.js";
import { entails } from "../../policy/logic.js";
import { collect, groupBy, hasSome, unique, type Some } from "../../support/collections.js";
import { code, listOf } from "../../support/phrases.js";
import { uncertainAt, type Uncertainty } from "../changes.js";
import { apartFromCondition, editsBetween, sayEdits, sayValue, valuesByKey, type Edit } from "./edits.js";
import type { Side } from "../side.js";

/** The blind spots that only `side` has. Blind spots built from the same expressions match, even if they were renamed. */
function onlyIn(side: Side, other: Side): BlindSpot[] {
  const keyOf = ({ identities }: Side, { derivation, kind, cause }: BlindSpot): string =>
    `${kind === "target" ? cause : ""} ${identities.of(derivation())}`;
  const others = new Set(other.blindSpots.map((spot) => keyOf(other, spot)));
  // The call of a local module that is missing is also recorded as unread text, which says less.
  const calls = new Set(collect(side.blindSpots, ({ kind, span }) => (kind === "generator" ? span : undefined)));
  return side.blindSpots.filter(
    (spot) => !(spot.kind === "unread" && calls.has(spot.span)) && !others.has(keyOf(side, spot)),
  );
}

const MAX_ARGUMENTS = 4;
/** The arguments that say who gets what, which a message names first. */
const TELLING = [/^source$|principal|grantee|trusted|subject|member/i, /operation|permission|polic|role|arn|group/i];
/** The lists of a grant that can only give more as they get longer. */
const ADDS_UP = /^(operations|permissions(_?with_?grant_?option)?|kubernetes_?groups|verbs)$/i;

/** Lists a block's arguments, as in "`role` set to `admin`". */
function sayArguments(derivation: Derivation, { identities }: Side): string {
  const { value } = apartFromCondition(derivation, identities);
  const leavesOf = (object: Derivation, path: readonly string[]): { name: string; value: Derivation }[] =>
    collect([...(valuesByKey(object) ?? [])], ([key, values]) =>
      collect(values, (each) => {
        const own = (each.isAccessInput && operandsOf(each)[0]) ?? each;
        const inner = path.length === 0 ? leavesOf(own, [key]) : [];
        return inner.length > 0 ? inner : { name: [...path, key].join("."), value: own };
      }),
    );
  const rank = (name: string): number => [...TELLING, /^/].findIndex((words) => words.test(name));
  const leaves = leavesOf(value, []).toSorted((a, b) => rank(a.name) - rank(b.name));
  const said = leaves.map(({ name, value: own }) => {
    const text = sayValue(own);
    return text === undefined ? code(name) : `${code(name)} (${text})`;
  });
  return listOf(unique(said), MAX_ARGUMENTS);
}

/** Whether the blind spot is a grant, which can hold no `Deny` and replaces nothing. */
function onlyGives({ kind, direction }: BlindSpot): boolean {
  return kind === "permission" && direction === "gives";
}

function directionOfEdit(edit: Edit): Uncertainty["direction"] {
  if (edit.kind === "condition" && edit.path.length === 0)
    return entails(edit.before, edit.after) ? "gives" : entails(edit.after, edit.before) ? "takes" : undefined;
  if (edit.kind !== "items" || !ADDS_UP.test(edit.path.at(-1) ?? "")) return undefined;
  return edit.gone.length === 0 ? "gives" : edit.come.length === 0 ? "takes" : undefined;
}

function unknownEffect({ cause }: BlindSpot): string {
  return `Not compared: ${cause}.`;
}

function newOrRemoved(spot: BlindSpot, side: Side, state: "new" | "removed"): Uncertainty {
  const derivation = spot.derivation();
  const given = sayArguments(derivation, side);
  const what = derivation.owner === undefined ? "This" : code(derivation.owner);
  const edit = `${what} is ${state}${given && `, and ${state === "new" ? "has" : "had"} ${given}`}.`;
  const entry = { ...uncertainAt(spot.span, `${edit} ${unknownEffect(spot)}`), topic: state };
  return { ...entry, direction: !onlyGives(spot) ? undefined : state === "new" ? "gives" : "takes" };
}

function changed(before: readonly BlindSpot[], after: Some<BlindSpot>, old: Side, now: Side): Uncertainty {
  const [spot] = after;
  const identities = { old: old.identities, now: now.identities };
  const edits = collect(after, (each, at) => {
    const earlier = before[at];
    return earlier && editsBetween({ old: earlier.derivation(), now: each.derivation() }, identities);
  });
  const { owner } = spot.derivation();
  const edit =
    edits.length === 0
      ? `${owner === undefined ? "The text" : code(owner)} was edited.`
      : owner === undefined
        ? `Here, ${sayEdits(edits, "the text")}.`
        : `In ${code(owner)}, ${sayEdits(edits, "the block")}.`;
  const [direction, ...others] = unique(edits.map(directionOfEdit));
  const isDirected = onlyGives(spot) && before.length === after.length && others.length === 0;
  const entry = { ...uncertainAt(spot.span, `${edit} ${unknownEffect(spot)}`), topic: "changed", restsOnValues: true };
  return { ...entry, direction: isDirected ? direction : undefined };
}

/** Reports blind spots that are new, removed or changed. We cannot say what a blind spot allows, only what it is given. */
export function compareBlindSpots(old: Side, now: Side): Uncertainty[] {
  const causeOf = ({ cause }: BlindSpot): string => cause;
  const [gone, come] = [groupBy(onlyIn(old, now), causeOf), groupBy(onlyIn(now, old), causeOf)];
  return collect([...new Map([...gone, ...come])], ([cause, [spot]]) => {
    // One version of a block may read like another block, and so be in neither list, although the block is in both versions.
    const same = ({ blindSpots }: Side): Some<BlindSpot> | undefined => {
      const own = spot.kind === "generator" ? blindSpots.filter((each) => each.cause === cause) : [];
      return own.length === 1 && hasSome(own) ? own : undefined;
    };
    const [before, after] = [gone.get(cause) ?? same(old), come.get(cause) ?? same(now)];
    if (before && after) return changed(before, after, old, now);
    if (spot.kind === "target") return undefined;
    return after ? newOrRemoved(spot, now, "new") : newOrRemoved(spot, old, "removed");
  });
}
