// The blind spots that could decide a request, as against those that bear only on other holders.
import type { Cause } from "../answer.js";
import type { Binding } from "../request/evaluation-order.js";
import { mayHidePolicies, type BlindSpot, type Deployment } from "../../deployment/model.js";
import { stepsOf } from "../../policy/derivation.js";
import { UNKNOWN } from "../../support/masks.js";
import { code } from "../../support/phrases.js";
import { contains, textAt } from "../../support/source.js";
import { unseenBinding } from "./bindings.js";
import { serviceOf, type Question } from "./question.js";
import { deploymentHolding, type Candidate, type KnownPolicies } from "./known-policies.js";
import { deployedNameOf } from "./holders.js";

/** A role often has the same name as its network or its cluster, so a name counts only beside one of these. */
const ABOUT_HOLDERS = /role|user|principal|iam|attach|polic/i;

function textOf({ span, derivation }: BlindSpot): string {
  return [textAt(span), ...stepsOf(derivation()).flatMap(({ how, address = "" }) => [how, address])].join(" ");
}

function mentions(text: string, words: readonly string[]): boolean {
  const isEdge = (index: number): boolean => !/[\w-]/.test(text.charAt(index));
  return words.some((word) => {
    for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1))
      if (isEdge(at - 1) && isEdge(at + word.length)) return true;
    return false;
  });
}

/** A module or a connector can reach only a role that it is told of. Text that was not read at all may hold anything. */
function canReach(spot: BlindSpot, [holder]: Candidate, isOwnUnit: boolean, { caller }: Question): boolean {
  const { name, alias, declaration } = holder;
  const isInside = declaration?.source === spot.span.source && contains(declaration, spot.span);
  // A connector names a function and not its role, so it may reach any role that a function can be given.
  const isConfined =
    spot.kind === "connector"
      ? alias !== undefined && !spot.span.source.text.includes(alias)
      : spot.kind === "generator";
  if (isOwnUnit && (isInside || !isConfined)) return true;
  if (spot.direction === "gives" && !isOwnUnit) return false;
  const addresses = isOwnUnit ? [name, alias, /aws_\w+\.[\w-]+(?=(\[.*\])?$)/.exec(name)?.[0]] : [];
  const text = textOf(spot);
  const names = ABOUT_HOLDERS.test(text) ? [caller.name, deployedNameOf(holder)] : [];
  const words = [...addresses, ...names].filter((word) => word && !word.includes(UNKNOWN));
  return mentions(text, words as string[]) || (isOwnUnit && spot.cause.includes(code(name)));
}

export function blindSpots(seen: KnownPolicies, candidate: Candidate | undefined, question: Question): Binding[] {
  const units = candidate?.map((holder) => deploymentHolding(seen, holder)) ?? [];
  // With no holder to go by, only a unit that has none can hide policies that count with the loose ones.
  const isOwn = (deployment: Deployment): boolean =>
    candidate ? units.includes(deployment) : !deployment.holders.some(({ type }) => type);
  const spots = seen.deployments.flatMap((deployment) =>
    deployment.blindSpots.filter(
      (spot) =>
        mayHidePolicies(spot) &&
        (spot.services?.includes(serviceOf(question)) ?? true) &&
        (candidate ? canReach(spot, candidate, isOwn(deployment), question) : isOwn(deployment)),
    ),
  );
  const causeOf = ({ cause, span }: BlindSpot): Cause => ({ kind: "presence", reason: cause, span });
  const grants = spots.filter(({ direction }) => direction === "gives").map(causeOf);
  const causes = [
    ...spots.filter(({ direction }) => direction !== "gives").map(causeOf),
    ...(seen.faults ?? []).filter(({ deployment }) => isOwn(deployment)).map(({ cause }) => cause),
  ];
  return [
    ...(causes.length > 0 ? [unseenBinding("identity", { causes }, true)] : []),
    ...(grants.length > 0 ? [unseenBinding("identity", { causes: grants }, false)] : []),
  ];
}
