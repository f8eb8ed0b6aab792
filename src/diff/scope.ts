// Compares what one unit deploys on the two sides.
import { Doubts } from "../access/compare/doubts.js";
import type { Perspective, Perspectives } from "../access/compare/perspective.js";
import type { BlindSpot, Move } from "../deployment/model.js";
import type { Unknown } from "../policy/text.js";
import { collect, groupBy } from "../support/collections.js";
import { code } from "../support/phrases.js";
import type { LoadedFile } from "../workspace/files.js";
import { mergeDiffs, uncertainAt, type AccessDiff, type Uncertainty } from "./changes.js";
import type { Context } from "./context.js";
import { compareSubjects } from "./holders.js";
import { pairSubjects, type Pair } from "./pairing.js";
import { regroupSubjects } from "./regroup/subjects.js";
import { compareSettings } from "./settings.js";
import { sidesOf, type Side } from "./side.js";

// A comparison cannot say what a blind spot allows. It can say that one has changed.

/** One that is made of the same things as one on the other side is that one, whatever it is called. */
function onlyIn(side: Side, other: Side): BlindSpot[] {
  const keyOf = ({ identities }: Side, { derivation, kind, cause }: BlindSpot): string =>
    `${kind === "target" ? cause : ""} ${identities.of(derivation())}`;
  const others = new Set(other.blindSpots.map((spot) => keyOf(other, spot)));
  return side.blindSpots.filter((spot) => !others.has(keyOf(side, spot)));
}

function compareBlindSpots(old: Side, now: Side): Uncertainty[] {
  const [gone, come] = [onlyIn(old, now), onlyIn(now, old)].map((spots) => groupBy(spots, ({ cause }) => cause));
  return [...new Map([...(gone ?? []), ...(come ?? [])])].flatMap(([cause, [{ span, kind }]]) => {
    const [wasThere, isThere] = [gone?.has(cause), come?.has(cause)];
    if (kind === "target" && !(wasThere && isThere)) return [];
    const state = wasThere && isThere ? "Changed" : isThere ? "New" : "Removed";
    return {
      ...uncertainAt(span, `${state}, and not worked out: ${cause}.`),
      topic: state,
      restsOnValues: wasThere && isThere,
    };
  });
}

function perspectiveOf({ identities }: Side, isPair: boolean): Perspective {
  return { identify: isPair ? ({ source }) => source : identities.ofUnknown, logicOf: identities.logicOf };
}

function contextOf(sides: { old: Side; now: Side }, isPair: boolean): Context {
  const isSettled = ({ refersTo }: Unknown): boolean =>
    refersTo !== undefined && [sides.old, sides.now].every(({ addresses }) => addresses.has(refersTo.address));
  const [old, now] = [perspectiveOf(sides.old, isPair), perspectiveOf(sides.now, isPair)];
  const perspectives: Perspectives = { old, now, aligns: isPair, isSettled };
  const doubts = new Doubts(perspectives, { unknowns: new Set(), subjects: new Set() });
  return { ...sides, ...pairSubjects(sides, doubts, isPair), perspectives, doubts };
}

function guessedMove({ old, now }: Pair): Move | undefined {
  if (!old?.holder?.declaration || !now?.holder?.declaration || old.address === now.address) return undefined;
  // A role that SAM made and one that is written out have one alias already.
  return !old.holder.alias === !now.holder.alias ? { from: old.address, to: now.address } : undefined;
}

function noteOfGuess(pair: Pair): string | undefined {
  const move = guessedMove(pair);
  if (!move || (pair.old?.holder?.deployedName && pair.now?.holder?.deployedName)) return undefined;
  // Without the stacks that it is nested in, so that each of those has the same note.
  const [from = "", to = ""] = [move.from, move.to].map((address) => address.replace(/^(\w+\/)+/, ""));
  return `${code(to)} was taken to be ${code(from)} under a new name.`;
}

function withScope(diff: AccessDiff, scope: string | undefined): AccessDiff {
  const placed = <T>(items: readonly T[]): T[] => items.map((item) => ({ ...item, scope }));
  const { changes, attachments, boundaries, memberships, presence } = diff;
  return {
    ...diff,
    changes: placed(changes),
    attachments: placed(attachments),
    boundaries: placed(boundaries),
    memberships: placed(memberships),
    presence: placed(presence),
  };
}

/** `isPair` says that the user named the two sides. `unit` is the unit's path, where several are compared. */
export function compareScope(
  oldFiles: readonly LoadedFile[],
  newFiles: readonly LoadedFile[],
  { isPair, unit }: { isPair: boolean; unit: string | undefined },
): AccessDiff & { readonly hasDefaults: boolean } {
  const first = contextOf(sidesOf(oldFiles, newFiles), isPair);
  const moves = first.isVersions ? collect(first.pairs, guessedMove) : [];
  // Whatever refers to a holder follows it to its new address.
  const context = moves.length > 0 ? contextOf(sidesOf(oldFiles, newFiles, moves), isPair) : first;
  const notes = first.isVersions ? collect(first.pairs, noteOfGuess) : [];
  const { hasDefaults, ...settings } = compareSettings(context);
  // What a module makes for its caller is the caller's.
  const scopeOf = ({ old: before, now: subject = before }: Pair): string | undefined =>
    unit === undefined || subject?.address.startsWith("module.") ? unit : subject?.span.source.path;
  const { pairs, regrouped } = regroupSubjects(context);
  const diffs = [...pairs.map((pair) => ({ pair, diff: compareSubjects(pair, context) })), ...regrouped].map(
    ({ pair, diff }) => withScope(diff, scopeOf(pair)),
  );
  return {
    ...mergeDiffs([...diffs, settings, { notes }, { uncertain: compareBlindSpots(context.old, context.now) }]),
    hasDefaults,
  };
}
