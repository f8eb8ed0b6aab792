// Picks out, from the evaluations behind an answer, the statements and the doubts that a person needs to see.
import { collect, uniqueBy, without } from "../../support/collections.js";
import { causesOf, type Cause } from "../answer.js";
import type { Judged } from "../request/evaluation-order.js";
import { isSure, type Outcome } from "./access.js";
import type { Reach } from "./chains.js";
import type { Witness } from "./search.js";

const GRANTING = ["identity", "resource", "trust"];

/** The statements that decide a request: the grants of one that is allowed, the `Deny` of one that is denied, or those in doubt. */
export function statementsBehind({ judged, isAllowed }: Witness): Judged[] {
  return judged.filter(({ statement, applies, binding }) => {
    if (applies === "no" || binding.applies === "no") return false;
    const isDeny = statement.effect === "Deny";
    if (typeof isAllowed === "object") return isDeny || GRANTING.includes(binding.layer) || applies !== "yes";
    const isCertain = applies === "yes" && binding.applies === "yes";
    return isCertain && (isAllowed === "no" ? isDeny : !isDeny && GRANTING.includes(binding.layer));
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
  // What may give the access is the news, and what may take it away comes second.
  const denies = judged.filter(({ statement }) => statement.effect === "Deny");
  const limiting = new Set(causesOf(collect(denies, ({ applies, binding }) => [applies, binding.applies])));
  const causes = causesOf(witnesses.map(({ isAllowed }) => isAllowed));
  return {
    statements: uniqueBy([...without(judged, denies), ...denies], ({ statement }) => statement.node),
    causes: uniqueBy(
      causes.toSorted((a, b) => Number(limiting.has(a)) - Number(limiting.has(b))),
      ({ reason }) => reason,
    ),
  };
}
