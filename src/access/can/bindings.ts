// Makes a binding of a document, on either side of a request.
import { unknown, type Answer } from "../answer.js";
import type { Binding } from "../request/evaluation-order.js";
import { whenOf } from "../../deployment/holdings.js";
import { holdersOf, NO_DEPLOYMENT } from "../../deployment/model.js";
import type { Tests } from "../../policy/identities.js";
import { allOf, anyOf, canHold, entails } from "../../policy/logic.js";
import type { Policy, Statement } from "../../policy/model.js";
import { both, sharedBy, type Presence } from "../../policy/presence.js";
import { isOpaque } from "../../policy/tree.js";
import type { Layer } from "../../reference/calls/denials.js";
import { groupBy, unique } from "../../support/collections.js";
import { code, codeList } from "../../support/phrases.js";
import { textAt, type Span } from "../../support/source.js";
import type { Question } from "./question.js";
import { type KnownPolicies } from "./known-policies.js";

/** The conditions of a unit that must hold for there to be a caller, or a resource to ask about. */
export interface Assumed {
  readonly tests: Tests;
  readonly presence: Presence;
}

/** Whether something is deployed, given the conditions for each of the `ways` in which it can be. */
export function whether(ways: readonly Presence[], assumed: Assumed, span: Span): Answer {
  const [given, when] = [whenOf(assumed, assumed.presence), anyOf(ways.map((way) => whenOf(assumed, way)))];
  if (entails(given, when)) return "yes";
  if (!canHold(allOf([given, when]))) return "no";
  const open = unique(ways.flat()).filter((label) => !assumed.presence.includes(label));
  return unknown("presence", `whether ${codeList(open)} holds at deployment`, span);
}

export function unseenBinding(layer: Layer, doubt: Answer, canDeny: boolean): Binding {
  return { layer, applies: "yes", parts: [], unseen: { allows: doubt, denies: canDeny ? doubt : "no" } };
}

/** None of SAM's policy templates has a `Deny`. */
function isSamTemplate({ document }: Policy): boolean {
  return isOpaque(document) && document.unknowns[0]?.derivation?.how === "SAM";
}

export function bindingOf(
  layer: Layer,
  policies: readonly Policy[],
  applies: Answer,
  assumed = assumingDeployed(policies),
): Binding {
  const causes = policies.flatMap(({ openStatements, statements }) =>
    openStatements
      .filter((span) => !statements.some(({ node }) => node.span === span))
      .map((span) => {
        const text = textAt(span).trim().split("\n", 1)[0] ?? "";
        return { kind: "presence", reason: `the statements that ${code(text)} supplies`, span } as const;
      }),
  );
  const parts = policies
    .map((policy) => ({
      policy,
      isDeployed: whether([policy.presence], assumed, policy.document.span),
      has: ({ presence, node }: Statement) =>
        whether([presence], { ...assumed, presence: both(assumed.presence, policy.presence) }, node.span),
    }))
    .filter((part) => part.isDeployed !== "no");
  const denies: Answer = policies.every(isSamTemplate) ? "no" : { causes };
  return { layer, applies, parts, unseen: causes.length > 0 ? { allows: { causes }, denies } : undefined };
}

/** Takes the conditions that all these policies share to hold, since the user put the policies forward. */
export function assumingDeployed(policies: readonly Policy[], { tests } = NO_DEPLOYMENT): Assumed {
  return { tests, presence: sharedBy(policies.map(({ presence }) => presence)) };
}

/** A document may have been read as several policies: its parts, and its branches. */
export function documentsAmong(policies: readonly Policy[], { whole }: KnownPolicies): Policy[][] {
  return [
    ...groupBy(policies, (policy) => {
      const [holder] = holdersOf(whole, policy);
      return holder && whole.holders.includes(holder) ? holder : `${policy.source.path} ${policy.name}`;
    }).values(),
  ];
}

/** Which accounts a template attaches an SCP or RCP to is not worked out, though AWS's blame is a sign. */
export function organizationBindings(
  layer: "scp" | "rcp",
  policies: Policy[],
  seen: KnownPolicies,
  question: Question,
): Binding[] {
  return documentsAmong(policies, seen).flatMap((parts) => {
    const [first] = parts;
    if (!first) return [];
    const account = layer === "scp" ? "the caller's account" : "the resource's account";
    const doubt = unknown("presence", `whether ${code(first.name)} is attached to ${account}`, first.document.span);
    const isTaken = (first.isBare && !seen.placed.has(first)) || question.blame?.layer === layer;
    return bindingOf(layer, parts, isTaken ? "yes" : doubt);
  });
}
