// Compares the parts of two versions that we could not work out, such as a module that is not downloaded.
import type { BlindSpot } from "../deployment/model.js";
import { groupBy } from "../support/collections.js";
import { uncertainAt, type Uncertainty } from "./changes.js";
import type { Side } from "./side.js";

/** The blind spots that only `side` has. Blind spots built from the same expressions match, even if they were renamed. */
function onlyIn(side: Side, other: Side): BlindSpot[] {
  const keyOf = ({ identities }: Side, { derivation, kind, cause }: BlindSpot): string =>
    `${kind === "target" ? cause : ""} ${identities.of(derivation())}`;
  const others = new Set(other.blindSpots.map((spot) => keyOf(other, spot)));
  return side.blindSpots.filter((spot) => !others.has(keyOf(side, spot)));
}

/** Reports blind spots that are new, removed or changed. We cannot say what a blind spot allows, only that it changed. */
export function compareBlindSpots(old: Side, now: Side): Uncertainty[] {
  const causeOf = ({ cause }: BlindSpot): string => cause;
  const [gone, come] = [groupBy(onlyIn(old, now), causeOf), groupBy(onlyIn(now, old), causeOf)];
  return [...new Map([...gone, ...come])].flatMap(([cause, [{ span, kind }]]) => {
    const [wasThere, isThere] = [gone.has(cause), come.has(cause)];
    if (kind === "target" && !(wasThere && isThere)) return [];
    const state = wasThere && isThere ? "Changed" : isThere ? "New" : "Removed";
    return {
      ...uncertainAt(span, `${state}, and not worked out: ${cause}.`),
      topic: state,
      restsOnValues: wasThere && isThere,
    };
  });
}
