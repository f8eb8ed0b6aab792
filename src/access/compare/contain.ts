// The third question, for one action on one type: does this access hold all of that access?
// A `Deny` counts by itself, since it also binds policies that are not seen here.
import { nameOf } from "../../policy/describe.js";
import { all, any, not, unknown, type Answer } from "../answer.js";
import { decide, evaluate, type Verdict } from "../request/evaluate.js";
import { isHeldBy, isImplied, type Access, type Reach } from "./reach.js";
import type { Request } from "../request/request.js";
import { shapesOverlap, type Shape } from "../resources/sets.js";
import { likelyWitnesses, type Call } from "./witnesses.js";

export interface Containment {
  readonly answer: Answer;
  /** What the proof could not account for: allows of the inner access, and denies of the outer. Empty for yes. */
  readonly excess: readonly Reach[];
  /** For no, a request that the inner access allows and the outer does not, or that only the outer denies. */
  readonly witness?: Request;
}

/** Whether each request in one of the inner access's allows is allowed by `outer`, or denied by the inner access anyway. */
function isAccountedFor(allow: Reach, outer: Access, { sureDenies }: Access): boolean {
  const partOf = (shape: Shape): Reach => ({ ...allow, shape });
  const isHeld = (reach: Reach): boolean => isHeldBy(outer.allows, reach, (hole) => isHeldBy(sureDenies, partOf(hole)));
  // A `Deny` with `NotResource` leaves only what it names.
  const leavesOnlyWhatIsHeld = (deny: Reach): boolean =>
    deny.except.length > 0 &&
    isImplied(deny, allow) &&
    deny.except.every((spared) => !shapesOverlap(spared, allow.shape) || isHeld(partOf(spared)));
  return isHeld(allow) || sureDenies.some(allow.shape, leavesOnlyWhatIsHeld);
}

/** Empty only when `outer` is proved to hold all of `inner`. */
export function excessOf(outer: Access, inner: Access): Reach[] {
  return [
    ...inner.allows.sets.filter((allow) => !isAccountedFor(allow, outer, inner)),
    ...outer.denies.sets.filter((deny) => !isHeldBy(inner.denies, deny)),
  ];
}

function isWitness(request: Request, outer: Access, inner: Access): Answer {
  const verdictOf = ({ statements }: Access): Verdict => decide(statements.map((each) => evaluate(each, request)));
  const [theirs, own] = [verdictOf(outer), verdictOf(inner)];
  return any([all([own.isAllowed, not(theirs.isAllowed)]), all([theirs.isDenied, not(own.isDenied)])]);
}

/** How many values the search for a witness may match in all, so that large policies get fewer tries. */
const SEARCH_BUDGET = 20_000;
const MIN_TRIES = 8;

/** Yes is a proof about sets. No is one request, checked by the evaluator. With neither, the answer is unknown. */
export function holdsAll(outer: Access, inner: Access, call: Call): Containment {
  const excess = excessOf(outer, inner);
  const [first] = excess;
  if (!first) return { answer: "yes", excess };
  const size = [...outer.statements, ...inner.statements].reduce(
    (sum, { resources }) => sum + 1 + (resources?.values.length ?? 0),
    0,
  );
  let tries = Math.max(MIN_TRIES, SEARCH_BUDGET / size);
  for (const witness of likelyWitnesses(excess, outer, inner, call)) {
    const answer = isWitness(witness, outer, inner);
    if (answer === "yes") return { answer: "no", excess, witness };
    if (answer !== "no") return { answer, excess };
    if (--tries <= 0) break;
  }
  const reason = `whether other statements together cover ${nameOf(first.statement)}`;
  return { answer: unknown("comparison", reason, first.statement.node.span), excess };
}
