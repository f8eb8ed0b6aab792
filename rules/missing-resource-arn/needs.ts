// Decides which actions `missing-resource-arn` checks, and which resource types each action lacks.
import { actionsOf, listedExpansions, spansServices } from "../../src/access/grants/actions.js";
import { gapOf, typedGrants, type Gap } from "../../src/access/grants/coverage.js";
import { grantOf, grantsOf, mayWork, type Grant } from "../../src/access/grants/grants.js";
import type { Holder } from "../../src/deployment/model.js";
import type { Policy, Statement, Value } from "../../src/policy/model.js";
import { isOpaque } from "../../src/policy/tree.js";
import { knownAction } from "../../src/reference/aws/actions.js";
import { copyCallOf } from "../../src/reference/calls/copies.js";
import { JOINT_SERVICES, jointNeedsOf, type JointNeeds } from "../../src/reference/calls/joint-resources.js";
import { LAUNCH_NEEDS, NETWORK_NEEDS } from "../../src/reference/calls/launches.js";
import type { Action, Target } from "../../src/reference/aws/types.js";
import { collect, unique } from "../../src/support/collections.js";
import { hasWildcard } from "../../src/support/wildcard.js";
import type { Severity } from "../finding.js";

export interface Lack extends Gap {
  readonly severity: Severity;
  readonly isRequired: boolean;
  /** For a copy call that is allowed on only its source or only its new resource, the side that is missing. */
  readonly side?: "source" | "new" | undefined;
}

/** Checks one resource type of an EC2 action, by the reference's "required" flag and our tables of what launches need. */
function launchLack(
  policies: readonly Policy[],
  grants: readonly Grant[],
  action: Action,
  target: Target,
): Lack | undefined {
  const [launch, { name }] = [LAUNCH_NEEDS.get(action.id), target.type];
  const isWanted = target.required || (launch ?? NETWORK_NEEDS.get(action.id))?.occasional.includes(name);
  const gap = (launch || isWanted) && !target.copy ? gapOf(policies, grants, action, target) : undefined;
  if (!gap) return undefined;
  const lack = (severity: Severity): Lack => ({ ...gap, severity, isRequired: target.required });
  if (launch && (target.required || launch.common.includes(name) || (gap.listed && gap.blocker)))
    return lack(gap.isUncertain ? "info" : "warning");
  return isWanted && !gap.isUncertain ? lack("info") : undefined;
}

function jointLacks(policies: readonly Policy[], grants: readonly Grant[], action: Action, row: JointNeeds): Lack[] {
  const isUsed = (grant: Grant): boolean =>
    mayWork(grant) && !grant.resources.every(isOpaque) && (row.when?.includes(grant.target?.type.name ?? "") ?? true);
  if (!grants.some(isUsed)) return [];
  const lackOf = (names: readonly string[], isRequired: boolean): Lack | undefined => {
    const gaps = collect(names, (name) => {
      // A copy call needs one type twice: as its source and as the new resource. If just one is missing, leave it to `copyLacks`.
      const targets = action.targets.filter(({ type }) => type.name === name);
      const own = collect(targets, (target) => gapOf(policies, grants, action, target));
      return own.length < targets.length || own[0]?.isUncertain ? undefined : own[0];
    });
    const gap = gaps.length < names.length ? undefined : (gaps.find(({ listed }) => listed) ?? gaps[0]);
    return gap && { ...gap, isRequired, severity: isRequired ? "warning" : "info" };
  };
  return [
    ...collect(row.needs, (names) => lackOf(names, true)),
    ...collect(row.mayNeed, (name) => lackOf([name], false)),
  ];
}

/** Reports an EC2 copy call that is allowed on its source but not on the new resource, or the other way round. */
function copyLacks(policies: readonly Policy[], grants: readonly Grant[], action: Action): Lack[] {
  const sides = action.targets.filter(({ copy }) => copy?.idPrefix !== undefined);
  const [gap, other] = collect(sides, (target) => gapOf(policies, grants, action, target));
  if (!gap || other || gap.isUncertain) return [];
  const side = gap.target.copy?.side;
  // For `ec2:CopyImage`, a gap on the new image is only info: the EC2 guide has an example that allows it as `image/ami-*`.
  const isSure = side === "source" || gap.blocker !== undefined || copyCallOf(action)?.hasTaggedForm === true;
  return [{ ...gap, isRequired: true, severity: isSure ? "warning" : "info", side }];
}

export function lacksOf(policies: readonly Policy[], all: readonly Grant[], action: Action): Lack[] {
  const grants = typedGrants(all);
  if (
    grants.every(({ resources, statement }) => resources.every(isOpaque) && statement.resources?.values.every(isOpaque))
  )
    return [];
  const row = jointNeedsOf(action);
  const types = row
    ? jointLacks(policies, grants, action, row)
    : collect(action.targets, (target) => launchLack(policies, grants, action, target));
  return [...types, ...copyLacks(policies, grants, action)];
}

/**
 * The actions to check under a wildcard: those that need several ARNs, if all lack one and are at least half of what it grants.
 * So `glue:Get*` on a table is checked, but `rds:*` on one database is not, as it is hardly meant to take snapshots.
 */
function meantByWildcard(policy: Policy, statement: Statement, entry: Value): Action[] {
  const actions = actionsOf(entry);
  const isGranted = (action: Action): boolean =>
    action.targets.some((target) => grantOf([policy], statement, action, target, entry));
  const joint = actions.filter((action) => jointNeedsOf(action) && isGranted(action));
  const isLacking = (action: Action): boolean =>
    lacksOf([policy], grantsOf([policy], action), action).some(({ isRequired }) => isRequired);
  if (joint.length === 0 || !joint.every(isLacking)) return [];
  return 2 * joint.length >= actions.filter(isGranted).length ? joint : [];
}

function coversEveryType({ resources, conditions }: Statement): boolean {
  return conditions.length === 0 && resources?.values[0]?.masked === "*";
}

/** The actions to check: those that need several ARNs, plus EC2's launch and network calls if any EC2 action may be granted. */
export function candidatesIn(policy: Policy, holders: readonly Holder[]): Action[] {
  const found: Action[] = [];
  // An unconditional grant on `*` covers every resource type, so it needs checking only if a holder has a `Deny`.
  const mayDeny = holders.some(({ policies }) =>
    policies.some(({ statements }) => statements.some(({ effect }) => effect === "Deny")),
  );
  let mayLaunch = false;
  for (const statement of policy.statements) {
    mayLaunch ||= statement.actions?.isNegated === true;
    const isWhole = !mayDeny && coversEveryType(statement);
    for (const { entry, actions } of listedExpansions(statement)) {
      const action = actions[0];
      mayLaunch ||= action ? action.service === "ec2" : spansServices(entry);
      if (!action || !JOINT_SERVICES.has(action.service)) continue;
      if (hasWildcard(entry.written)) {
        if (statement.effect === "Allow" && !coversEveryType(statement))
          found.push(...meantByWildcard(policy, statement, entry));
      } else if (!isWhole && (action.service === "ec2" ? action.targets.length > 1 : jointNeedsOf(action)))
        found.push(action);
    }
  }
  return unique([...(mayLaunch ? [...LAUNCH_NEEDS.keys(), ...NETWORK_NEEDS.keys()].map(knownAction) : []), ...found]);
}
