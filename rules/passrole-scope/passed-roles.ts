// Finds the roles that a holder evidently passes, to take the place of a `Resource` that covers every role.
import path from "node:path";
import { referenceTo, withIndexes } from "../../src/advice/new-statement.js";
import { receiversOf } from "../../src/advice/services.js";
import { settingsOf } from "../../src/deployment/links/settings.js";
import type { Deployment, Holder } from "../../src/deployment/model.js";
import type { Resource } from "../../src/deployment/resources.js";
import { rolesNamedBy } from "../../src/deployment/roles.js";
import type { Policy, Value } from "../../src/policy/model.js";
import type { Text } from "../../src/policy/text.js";
import { isOpaque, membersOf } from "../../src/policy/tree.js";
import { ROLE_PROPERTIES } from "../../src/reference/needs/roles.js";
import { TASK_ROLES } from "../../src/reference/roles/passing.js";
import { collect, memoizeWeakly, unique, uniqueBy } from "../../src/support/collections.js";
import type { Span } from "../../src/support/source.js";
import { detached } from "../repairs.js";
import { membersText, notationOf } from "../shared/new-conditions.js";

/** With more candidates than this, it is no longer evident which of them are passed. */
const MOST_ROLES = 4;

/** The roles that the unit's resources run as. Deployment passes those, and a workload seldom passes them again. */
const rolesInUse = memoizeWeakly((unit: Deployment): Holder[] =>
  collect([...ROLE_PROPERTIES], ([type, property]) =>
    collect(
      collect(settingsOf(unit, [type]), (settings) => settings.strings(property)),
      (value) => rolesNamedBy(unit, value),
    ),
  ),
);

/** The values in the environment of the functions that run as the holders. */
function valuesGivenTo(holders: readonly Holder[], unit: Deployment): Value[] {
  const functions = settingsOf(unit, ["AWS::Lambda::Function", "aws_lambda_function"]).filter((settings) =>
    settings.strings("Role").some((value) => rolesNamedBy(unit, value).some((role) => holders.includes(role))),
  );
  return collect(functions, (settings) => settings.values("Environment.Variables"))
    .flatMap((variables) => membersOf(variables))
    .flatMap(({ value }) => (value.kind === "string" ? [value] : []));
}

function isGrantedOn({ policies }: Holder, { address }: Resource): boolean {
  return collect(policies, ({ unresolved }) => unresolved).some(({ unknowns }) =>
    unknowns.some(({ refersTo }) => refersTo?.address === address),
  );
}

export interface PassedRoles {
  /** The `Resource` element, quoted, in the syntax of the policy's file. */
  readonly element: string;
  /** The roles' ARNs, if it is safe to write them unseen: every service has a role, and the unit always makes each of them. */
  readonly arns: readonly Text[] | undefined;
}

export function passedRoles(
  policy: Policy,
  services: readonly string[],
  holders: readonly Holder[],
  unit: Deployment,
): PassedRoles | undefined {
  const isTerraform = /\.(tf|tofu)$/.test(policy.source.path);
  const scopeOf = (file: string): string => (isTerraform ? path.dirname(file) : file);
  const isInScope = ({ source }: Span): boolean => scopeOf(source.path) === scopeOf(policy.source.path);
  if (policy.isBare || services.length === 0) return undefined;

  const defined = settingsOf(unit, services.includes("ecs-tasks") ? TASK_ROLES.types : []);
  const run = defined.filter(({ resource }) => holders.some((holder) => isGrantedOn(holder, resource)));
  // If the holder's policies name no task definition, it may run any of them, or define its own.
  const mayRunAny = defined.length > 0 && run.length === 0;
  const named = [
    ...collect(mayRunAny ? defined : run, (task) => task.strings(...TASK_ROLES.properties)),
    ...valuesGivenTo(holders, unit).filter(
      (value) => rolesNamedBy(unit, value).length > 0 || (isOpaque(value) && /role(_?arn)?\}$/i.test(value.written)),
    ),
  ].filter(({ span }) => isInScope(span));
  const outside = named.filter((value) => rolesNamedBy(unit, value).length === 0);
  const given = collect(named, (value) => rolesNamedBy(unit, value));
  const unused = unit.holders.filter(
    (role) =>
      role.declaration && role.alias === undefined && !holders.includes(role) && !rolesInUse(unit).includes(role),
  );
  const byService = services.map((service) => {
    const fitting = (roles: readonly Holder[]): Holder[] => roles.filter((role) => receiversOf(role).includes(service));
    const isSettled = !mayRunAny && (fitting(given).length > 0 || outside.length > 0);
    return fitting(isSettled ? given : [...given, ...unused]);
  });
  const roles = unique(byService.flat());
  const made = collect(roles, ({ name, alias }) => unit.resources.at(alias ?? name)).filter(
    ({ span, address }) => isInScope(span) && !address.endsWith("]"),
  );
  // A role whose own definition refers to its ARN makes a cycle.
  if (made.length < roles.length || roles.some((role) => holders.includes(role))) return undefined;

  const arnOf = ({ alias }: Resource): Text =>
    withIndexes(referenceTo(alias, isTerraform ? "arn" : "Arn"), unit.resources);
  const arns = uniqueBy([...made.map(arnOf), ...outside], ({ written }) => written);
  if (arns.length === 0 || arns.length > MOST_ROLES) return undefined;
  const isSafe =
    outside.length === 0 &&
    byService.every((own) => own.length > 0) &&
    made.every(({ presence }) => presence.length === 0) &&
    (isTerraform || policy.syntax.needsSub === true);
  const fields =
    policy.syntax.format === "hcl-blocks" ? { resources: arns } : { Resource: arns.length === 1 ? arns[0] : arns };
  return { element: membersText(fields, notationOf(policy)), arns: isSafe ? arns.map(detached) : undefined };
}
