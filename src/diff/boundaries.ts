// Taking away a permissions boundary widens a role's access, though none of its policies change.
import type { Reading } from "../readers/reader.js";
import { unique } from "../support/collections.js";
import type { BoundaryChange } from "./changes.js";

/** A conditional may choose among several. */
function boundariesOf(side: readonly Reading[], role: string): string[] {
  const own = side.flatMap(({ boundaries }) => boundaries).filter((boundary) => boundary.role === role);
  return unique(own.map(({ policyArn }) => policyArn.written)).sort();
}

/** For the roles that both sides declare. */
export function compareBoundaries(old: readonly Reading[], now: readonly Reading[]): BoundaryChange[] {
  const known = new Set(old.flatMap(({ roles }) => roles));
  return unique(now.flatMap(({ roles }) => roles))
    .filter((role) => known.has(role))
    .flatMap((role) => {
      const [before, after] = [boundariesOf(old, role), boundariesOf(now, role)];
      if (before.join("\n") === after.join("\n")) return [];
      const change = after.length === 0 ? "widened" : before.length === 0 ? "narrowed" : "changed";
      return { change, role, before, after };
    });
}
