// Makes a binding of a document, on either side of a request.
import { unknown, type Answer } from "../access/answer.js";
import type { Binding } from "../access/request/evaluation-order.js";
import { holdersOf } from "../deployment/model.js";
import type { Policy } from "../policy/model.js";
import { type Presence } from "../policy/presence.js";
import { isOpaque } from "../policy/tree.js";
import type { Layer } from "../reference/calls/denials.js";
import { groupBy } from "../support/collections.js";
import { code, codeList } from "../support/phrases.js";
import { textAt, type Span } from "../support/source.js";
import type { Denial } from "./denial.js";
import { type KnownPolicies } from "./estate.js";

/** `taken` are the conditions that must hold for there to be a caller, or anything to ask about. */
export function whether(presence: Presence, taken: Presence, span: Span): Answer {
  const open = presence.filter((label) => !taken.includes(label));
  return open.length === 0 ? "yes" : unknown("presence", `whether ${codeList(open)} holds at deployment`, span);
}

export function unseenBinding(layer: Layer, doubt: Answer, canDeny: boolean): Binding {
  return { layer, applies: "yes", parts: [], unseen: { allows: doubt, denies: canDeny ? doubt : "no" } };
}

/** None of SAM's policy templates has a `Deny`. */
function isSamTemplate({ document }: Policy): boolean {
  return isOpaque(document) && document.unknowns[0]?.derivation?.how === "SAM";
}

export function bindingOf(layer: Layer, policies: readonly Policy[], applies: Answer, taken: Presence = []): Binding {
  const causes = policies.flatMap(({ openStatements, statements }) =>
    openStatements
      .filter((span) => !statements.some(({ node }) => node.span === span))
      .map((span) => {
        const text = textAt(span).trim().split("\n", 1)[0] ?? "";
        return { kind: "presence", reason: `the statements that ${code(text)} supplies`, span } as const;
      }),
  );
  const parts = policies.map((policy) => ({
    policy,
    isDeployed: whether(policy.presence, taken, policy.document.span),
  }));
  const denies: Answer = policies.every(isSamTemplate) ? "no" : { causes };
  return { layer, applies, parts, unseen: causes.length > 0 ? { allows: { causes }, denies } : undefined };
}

/** What all of some policies need is taken to hold, since the user asks about them. */
export function sharedPresence(policies: readonly Policy[]): Presence {
  return (policies[0]?.presence ?? []).filter((label) => policies.every(({ presence }) => presence.includes(label)));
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
  estate: KnownPolicies,
  denial: Denial,
): Binding[] {
  return documentsAmong(policies, estate).flatMap((parts) => {
    const [first] = parts;
    if (!first) return [];
    const account = layer === "scp" ? "the caller's account" : "the resource's account";
    const doubt = unknown("presence", `whether ${code(first.name)} is attached to ${account}`, first.document.span);
    const isTaken = (first.isBare && !estate.placed.has(first)) || denial.blame?.layer === layer;
    return bindingOf(layer, parts, isTaken ? "yes" : doubt, sharedPresence(parts));
  });
}
