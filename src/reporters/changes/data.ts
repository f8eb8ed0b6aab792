// Gives an access diff as plain data, for JSON.
import type { Side } from "../../access/compare/changes.js";
import type { AccessDiff, Effects, OfHolder } from "../../diff/changes.js";
import { splitAction } from "../../reference/aws/actions.js";
import { managedPoliciesDate } from "../../reference/aws/managed-policies.js";
import { unique } from "../../support/collections.js";

function sidesAsData(sides: readonly Side[]): object[] {
  return sides.map(({ file, line, effect, except, conditions, resources, supplier }) => ({
    file,
    line,
    effect,
    except,
    conditions,
    resources,
    suppliedBy: supplier?.name,
  }));
}

/** Leaves out the fields that only a report for people uses. */
function plain(item: OfHolder): object {
  return { ...item, scope: undefined, at: undefined, origin: undefined, echoes: undefined };
}

function grantsAsData({ changes, attachments }: Pick<Effects, "changes" | "attachments">): object {
  return {
    changes: changes.map(({ change, policy, actions, resources, before, after }) => ({
      change,
      policy,
      actions,
      resources,
      before: sidesAsData(before),
      after: sidesAsData(after),
    })),
    attachments: attachments.map(({ change, role, policyArn, when, swappedWith, actions }) => ({
      change,
      role,
      policyArn,
      when,
      swappedWith,
      access: actions && {
        actionCount: actions.length,
        services: unique(actions.map((action) => splitAction(action)[0].toLowerCase())).sort(),
        asOf: managedPoliciesDate(),
      },
    })),
  };
}

function effectsAsData(effects: Effects): object {
  return {
    ...grantsAsData(effects),
    boundaries: effects.boundaries.map(plain),
    memberships: effects.memberships.map(plain),
    presence: effects.presence.map(plain),
    bindings: effects.bindings.map(plain),
    workloads: effects.workloads.map(({ change, role, property, before, after, at, access }) => ({
      change,
      resource: role,
      property,
      before,
      after,
      ...at,
      access: access && grantsAsData(access),
    })),
  };
}

export function changesAsData(diff: AccessDiff): object {
  return {
    ...effectsAsData(diff),
    uncertain: diff.uncertain.map(({ file, line, cause, direction, underDefaults }) => ({
      file,
      line,
      cause,
      direction,
      underDefaults: underDefaults && effectsAsData(underDefaults),
    })),
    regroupings: diff.regroupings,
    notes: unique(diff.notes),
  };
}
