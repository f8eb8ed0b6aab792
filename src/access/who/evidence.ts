// Picks out, from the evaluations behind an answer, the statements and the doubts that a person needs to see.
import { collect, uniqueBy, without } from "../../support/collections.js";
import { causesOf, type Cause } from "../answer.js";
import type { Judged } from "../request/evaluation-order.js";
import { isSure, type Outcome } from "./access.js";
import type { Reach } from "./chains.js";
import type { Witness } from "./search.js";

const GRANTING = ["identity", "resource", "trust"];

const isDeny = ({ statement }: Judged): boolean => statement.effect === "Deny";

/** The statements that decide a request: the grants of one that is allowed, the `Deny` of one that is denied, or those in doubt. */
export function statementsBehind({ judged, isAllowed, question }: Witness): Judged[] {
  // A statement for the caller's account grants nothing by itself. It is worth showing only where the caller needs it, as on a key.
  const needsOwnPolicy = question.caller.type === "root" || question.action.startsWith("kms:");
  const isOnlyForAccount = ({ binding, naming }: Judged): boolean =>
    binding.layer === "resource" && naming.itself === "no" && naming.role === "no";
  return judged.filter((each) => {
    const { applies, binding } = each;
    if (applies === "no" || binding.applies === "no" || (!isDeny(each) && !needsOwnPolicy && isOnlyForAccount(each)))
      return false;
    if (typeof isAllowed === "object") return isDeny(each) || GRANTING.includes(binding.layer) || applies !== "yes";
    const isCertain = applies === "yes" && binding.applies === "yes";
    return isCertain && (isAllowed === "no" ? isDeny(each) : !isDeny(each) && GRANTING.includes(binding.layer));
  });
}

/** The outcomes that a reach is reported for: the sure ones, if it has any. */
export function bestOf(outcomes: readonly Outcome[]): readonly Outcome[] {
  return outcomes.some(isSure) ? outcomes.filter(isSure) : outcomes;
}

export interface Evidence {
  /** In the order in which a request meets them: each step's, and then the last role's. */
  readonly statements: readonly Judged[];
  readonly causes: readonly Cause[];
}

export function evidenceFor({ steps, outcomes }: Pick<Reach, "steps" | "outcomes">): Evidence {
  const witnesses = collect([...steps.map(({ outcome }) => outcome), ...outcomes], (each) => each.witnesses);
  const judged = collect(witnesses, statementsBehind);
  const causes = causesOf(witnesses.map(({ isAllowed }) => isAllowed));
  const doubtsAbout = (own: readonly Judged[]): Cause[] =>
    causesOf(collect(own, ({ applies, binding }) => [applies, binding.applies]));
  const [denies, allows] = [judged.filter(isDeny), judged.filter((each) => !isDeny(each))];
  const ofGrants = without(causes, without(doubtsAbout(denies), doubtsAbout(allows)));
  // While the grant itself is in doubt, a `Deny` in a policy that may not even be the resource's would only bury that doubt.
  const telling = ofGrants.length > 0 ? denies.filter(({ binding }) => binding.applies === "yes") : denies;
  const ofDenies = new Set(doubtsAbout(telling));
  return {
    statements: uniqueBy([...allows, ...telling], ({ statement }) => statement.node),
    causes: uniqueBy([...ofGrants, ...causes.filter((cause) => ofDenies.has(cause))], ({ reason }) => reason),
  };
}
