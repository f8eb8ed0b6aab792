// A finding is excused one action and resource type at a time, so that what is added later still shows.
import { memoizeWeakly } from "../support/collections.js";
import type { Detection } from "./detection.js";

export interface Atom {
  /** In lower case. Empty for a finding that names none. */
  readonly action: string;
  readonly resourceType: string;
}

function orBlank(items: readonly string[] = []): readonly string[] {
  return items.length > 0 ? items : [""];
}

export const atomsOf = memoizeWeakly((detection: Detection): Atom[] => {
  const actions = orBlank(detection.actions);
  const hasOwnTypes = actions.length > 1 && Boolean(detection.resourceTypes?.length);
  return actions.flatMap((action) => {
    const alone = (hasOwnTypes && detection.only?.((other) => other === action)) || detection;
    return orBlank(alone.resourceTypes).map((resourceType) => ({ action: action.toLowerCase(), resourceType }));
  });
});

/** What is left of a finding when only these atoms are. */
export function narrowTo(detection: Detection, atoms: readonly Atom[]): Detection | undefined {
  if (atoms.length === 0) return undefined;
  if (atoms.length === atomsOf(detection).length || !detection.only) return detection;
  const problem = detection.only((action, type) =>
    atoms.some((atom) => atom.action === action.toLowerCase() && (type === undefined || atom.resourceType === type)),
  );
  return problem && { ...detection, ...problem, severity: detection.severity };
}
