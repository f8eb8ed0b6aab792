// A `Deny` binds every statement beside it, so one input's must take nothing that another input allows.
import { compareAccess, type SlotComparison } from "../access/compare/compare.js";
import { excludes } from "../access/conditions/exclusion.js";
import { isHeldBy, type Reach } from "../access/compare/reach.js";
import { setsOverlap, shapeHolds } from "../access/resources/sets.js";
import { nameOf } from "../policy/describe.js";
import type { Statement } from "../policy/model.js";
import { collect, uniqueBy } from "../support/collections.js";
import { code } from "../support/phrases.js";
import { formatPlace, placeOf } from "../support/source.js";

interface Conflict {
  readonly deny: Reach;
  readonly allow: Reach;
  readonly action: string;
}

const MAX_SHOWN = 20;

/** At least the requests that both apply to. */
function commonTo(allow: Reach, deny: Reach): Reach {
  return {
    ...allow,
    shape: shapeHolds(allow.shape, deny.shape) ? deny.shape : allow.shape,
    except: [...allow.except, ...deny.except],
    constraints: [...allow.constraints, ...deny.constraints],
  };
}

/** `old` is one input, and `now` is that with the denies of the others. */
function conflictsIn({ old, now }: SlotComparison, action: string): Conflict[] {
  const foreign = now.denies.sets.filter((deny) => !isHeldBy(old.denies, deny));
  const takesFrom = (allow: Reach, deny: Reach): boolean =>
    setsOverlap(allow, deny) &&
    !allow.constraints.some((own) => deny.constraints.some((other) => excludes(own, other))) &&
    !isHeldBy(old.sureDenies, commonTo(allow, deny));
  return collect(foreign, (deny) =>
    old.allows.sets.filter((allow) => takesFrom(allow, deny)).map((allow) => ({ deny, allow, action })),
  );
}

function say({ deny, allow, action }: Conflict): string {
  const at = ({ statement }: Reach): string => formatPlace(placeOf(statement.node.span));
  const verb = deny.constraints.length > 0 && allow.constraints.length > 0 ? "may" : "would";
  return `${at(deny)}: the \`Deny\` in ${nameOf(deny.statement)} ${verb} take ${code(action)} from ${nameOf(allow.statement)} at ${at(allow)}.`;
}

/** Empty only when it is proved that all the statements together allow just what some input does. */
export function conflictErrors(inputs: readonly (readonly Statement[])[]): string[] {
  const conflicts = collect(inputs, (own, position) => {
    const denies = collect(inputs, (other, index) =>
      index === position ? undefined : other.filter(({ effect }) => effect === "Deny"),
    );
    const groups = denies.length > 0 ? compareAccess(own, [...own, ...denies]).groups : [];
    return collect(groups, ({ actions: [action = ""], slots }) => collect(slots, (slot) => conflictsIn(slot, action)));
  });
  const lines = uniqueBy(conflicts, (conflict) => say({ ...conflict, action: "" })).map(say);
  const more = lines.length > MAX_SHOWN ? `${lines.length - MAX_SHOWN} more are like these. ` : "";
  const end = `${more}Merged with that \`Deny\`, a policy would allow less than its inputs, so nothing was merged.`;
  return lines.length > 0 ? [...lines.slice(0, MAX_SHOWN), end] : [];
}
