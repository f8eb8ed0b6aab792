// Finds hazards: the side effects of adding a permission, which let a holder get past a guard or raise its own rights.
import type { Deployment, Holder } from "../../src/deployment/model.js";
import type { Condition, Policy, Statement } from "../../src/policy/model.js";
import { stringNode } from "../../src/policy/tree.js";
import { tagRoleOf } from "../../src/reference/aws/condition-keys.js";
import { isTaggingAction } from "../../src/reference/aws/tagging.js";
import { cached, collect, unique } from "../../src/support/collections.js";
import { abilitiesOf, shareResources } from "../../src/access/grants/abilities.js";
import { actionsOf, listedEntries } from "../../src/access/grants/actions.js";
import { isAdministrator } from "../../src/advice/administrator.js";
import { tagsClaimedBy } from "../guard-bypass/claimed-tags.js";
import { escalationsOf, type Gain } from "../privilege-escalation/paths.js";
import { isTagCondition } from "../../src/access/conditions/guards.js";
import { resourcesFor } from "../../src/access/resources/of-type.js";
import { guardsVoidedBy, keysOf } from "../guard-bypass/voided-guards.js";

export interface GuardHazard {
  /** `voided`: the action is also granted without the guard. `retagged`: the holder can change the tag that the guard tests. */
  readonly kind: "voided" | "retagged";
  readonly action: string;
  readonly guarded: Statement;
  readonly keys: readonly string[];
}

export interface EscalationHazard {
  readonly kind: "escalation";
  readonly action: string;
  readonly outcome: Gain;
}

export type Hazard = GuardHazard | EscalationHazard;

/** Finds each `Deny` that protects resources by their tags, where the holder can remove or change those tags. */
function protectionsLiftedBy(holder: Holder): GuardHazard[] {
  const statements = collect(holder.policies, (policy) => policy.statements);
  const tagGuardsOf = ({ conditions }: Statement): Condition[] =>
    conditions.filter((each) => tagRoleOf(each.name) === "resource" && isTagCondition(each));
  const denies = statements.filter((each) => each.effect === "Deny" && tagGuardsOf(each).length > 0);
  if (denies.length === 0) return [];
  const taggers = unique(collect(collect(statements, listedEntries), actionsOf)).filter(isTaggingAction);
  const abilities = collect(taggers, ({ id }) => abilitiesOf(holder, id, ({ conditions }) => conditions.length === 0));
  return collect(denies, (guarded) => {
    const types = collect(collect(listedEntries(guarded), actionsOf), ({ targets }) => targets.map(({ type }) => type));
    const lifting = abilities.filter(
      ({ target, denies: against }) =>
        target && types.includes(target.type) && resourcesFor(guarded, target).length > 0 && !against.includes(guarded),
    );
    return unique(lifting.map(({ action }) => action.id)).map((action): GuardHazard => ({
      kind: "retagged",
      action,
      guarded,
      keys: keysOf(tagGuardsOf(guarded)),
    }));
  });
}

/** The role's ways to pass a condition or raise its rights. Keys have no line numbers, so two versions can be compared. */
function hazardsOf(holder: Holder, deployment: Deployment): Map<string, Hazard> {
  const found = new Map<string, Hazard>();
  const add = (hazard: Hazard, ...about: unknown[]): void =>
    void found.set(JSON.stringify([hazard.kind, hazard.action, about]), hazard);
  for (const { outcome, isSure, steps } of escalationsOf(holder, { deployment, countsAnyRole: true }))
    if (isSure) add({ kind: "escalation", action: steps[0].action.id, outcome }, outcome);
  for (const policy of holder.policies) {
    for (const { action, guarded, guards, resourceTypes } of guardsVoidedBy(policy, holder))
      add({ kind: "voided", action: action.id, guarded, keys: keysOf(guards) }, keysOf(guards), resourceTypes);
    // With `shareResources`, any overlap counts: being able to tag even one of the protected resources is a risk.
    for (const { tagging, guarded, guards } of tagsClaimedBy(policy, holder, shareResources)) {
      const keys = keysOf(guards);
      const reach = tagging.resources.map(({ written }) => written);
      add({ kind: "retagged", action: tagging.action.id, guarded: guarded.statement, keys }, keys, reach);
    }
  }
  for (const hazard of protectionsLiftedBy(holder)) add(hazard, hazard.keys);
  return found;
}

/** The hazards that `after` has and `before` lacks, escalations first. Empty if `before` is already an administrator. */
export function newHazards(before: Holder, after: Holder, deployment: Deployment): Hazard[] {
  if (isAdministrator(before)) return [];
  const now = hazardsOf(after, deployment);
  const old = now.size > 0 ? hazardsOf(before, deployment) : now;
  return [...now].filter(([identity]) => !old.has(identity)).map(([, hazard]) => hazard);
}

/** A copy of the holder with `change` applied to each policy, including the policies of its boundaries and groups. */
export function withPolicies(holder: Holder, change: (policy: Policy) => Policy): Holder {
  const changed = new Map<Policy, Policy>();
  const swap = <T extends { readonly policies: readonly Policy[] }>(owner: T): T => ({
    ...owner,
    policies: owner.policies.map((policy) => cached(changed, policy, () => change(policy))),
  });
  return {
    ...swap(holder),
    attachments: holder.attachments.map(swap),
    boundaries: holder.boundaries.map(swap),
    groups: holder.groups.map((membership) => ({
      ...membership,
      group: { ...swap(membership.group), attachments: membership.group.attachments.map(swap) },
    })),
  };
}

/** A copy of the statement with `texts` added to its list of actions or resources. */
export function withEntries(statement: Statement, list: "actions" | "resources", texts: readonly string[]): Statement {
  const entries = statement[list];
  if (!entries) return statement;
  const added = texts.map((text) => stringNode(text, statement.node.span));
  return {
    ...statement,
    [list]: { ...entries, values: [...entries.values, ...added], known: [...entries.known, ...added] },
  };
}
