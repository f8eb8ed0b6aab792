import type { Change } from "../access/compare/changes.js";
import { kindsOf, type AccessDiff, type Effects, type Uncertainty } from "./changes.js";

/** The changes found by assuming default values (`assumed`), less the changes that hold for any values (`certain`). */
function beyond(assumed: AccessDiff, certain: AccessDiff): Effects {
  const keysOf = ({ change, policy, actions }: Change): string[] => actions.map((id) => `${change} ${policy} ${id}`);
  const shown = new Set(certain.changes.flatMap(keysOf));
  const rest = <T extends { change: string; role: string }>(
    own: readonly T[],
    others: readonly T[],
    detail: (item: T) => unknown,
  ): T[] => {
    const keyOf = (item: T): string => JSON.stringify([item.change, item.role, detail(item)]);
    const known = new Set(others.map(keyOf));
    return own.filter((item) => !known.has(keyOf(item)));
  };
  return {
    changes: assumed.changes.filter((change) => !keysOf(change).every((key) => shown.has(key))),
    attachments: rest(assumed.attachments, certain.attachments, ({ policyArn }) => policyArn),
    boundaries: rest(assumed.boundaries, certain.boundaries, () => ""),
    memberships: rest(assumed.memberships, certain.memberships, ({ group }) => group),
    presence: rest(assumed.presence, certain.presence, ({ of }) => of),
    bindings: [],
  };
}

/**
 * Returns a function that says what an uncertain change comes to if every variable keeps its default, or undefined if it
 * stays uncertain. `assumed` is the same comparison as `diff`, made with the defaults filled in.
 */
export function withDefaults(diff: AccessDiff, assumed: AccessDiff): (uncertainty: Uncertainty) => Effects | undefined {
  const underDefaults = beyond(assumed, diff);
  const open = assumed.uncertain.filter(({ restsOnValues }) => restsOnValues);
  const isSettled = ({ file, line }: Uncertainty): boolean =>
    kindsOf(underDefaults).length > 0
      ? !open.some((other) => other.file === file && other.line === line)
      : open.length === 0;
  return (uncertainty) => (isSettled(uncertainty) ? underDefaults : undefined);
}
