// Sums up one holder for an inventory: who can assume it, what runs as it, and how much it can do.
import { isSure, type Access } from "../access/who/access.js";
import type { Actor } from "../access/who/actors.js";
import type { Chains } from "../access/who/chains.js";
import { statementsBehind } from "../access/who/evidence.js";
import type { Grantee } from "../access/who/principals.js";
import { administrationsOf } from "../advice/administrator.js";
import { holdingsOf } from "../deployment/holdings.js";
import { isUnknown } from "../deployment/model.js";
import { workloadsOf } from "../deployment/workloads.js";
import { describeCondition } from "../policy/describe.js";
import type { Statement } from "../policy/model.js";
import type { Action } from "../reference/aws/types.js";
import { collect, groupBy, unique, uniqueBy } from "../support/collections.js";
import { code } from "../support/phrases.js";
import { textAt } from "../support/source.js";
import type { Granted } from "./grants.js";
import { LEVELS, type Assumer, type Doubt, type HolderSummary, type Level } from "./report.js";
import { doubtOf, located, shownStatement } from "./shown.js";

const LEVEL_OF: Readonly<Record<string, Level | undefined>> = {
  List: "list",
  Read: "read",
  "Permissions management": "permissions",
};

function highestLevel(actions: readonly Action[]): Level {
  const levels = new Set(
    collect(actions, ({ accessLevels }) => accessLevels.map((level) => LEVEL_OF[level] ?? "write")),
  );
  return LEVELS.findLast((level) => levels.has(level)) ?? "write";
}

const whenOf = ({ conditions }: Statement): string[] => conditions.map(describeCondition);

function assumersOf(role: Actor, access: Access, chains: Chains): Assumer[] {
  const { inventory, principals } = access;
  const own = inventory.owned.find((each) => each.role === role);
  if (!own) return [];
  const byTrust = ({ kind, value, statement, isOwnAccount }: Grantee): Assumer | undefined => {
    if (kind !== "service" && !isOwnAccount) return undefined;
    const [when, isWritten] = [whenOf(statement), statement.conditions.length + statement.presence.length === 0];
    return {
      name: isOwnAccount ? "this account" : value.written,
      kind: isOwnAccount ? "account" : "service",
      decision: isWritten ? "allowed" : "depends",
      when,
    };
  };
  // A principal that is not known until deployment is listed as it is written, and not as every holder that it may be.
  const named = collect(access.everyone, (actor, id): Assumer | undefined => {
    const step = chains.isSpeltOutFor(actor, role) ? chains.step(actor, role) : undefined;
    const trust = collect(step?.outcome.witnesses ?? [], statementsBehind).filter(
      ({ binding }) => binding.layer === "trust",
    );
    return (
      step && {
        name: actor.name,
        ...(actor.holders ? { kind: "holder", id } : { kind: "outside" }),
        decision: isSure(step.outcome) ? "allowed" : "depends",
        when: unique(collect(trust, ({ statement }) => (statement.effect === "Deny" ? undefined : whenOf(statement)))),
      }
    );
  });
  return [...uniqueBy(collect(principals.ofResource(own), byTrust), ({ name }) => name), ...named];
}

export function unseenBy({ holders }: Actor): Doubt[] {
  if (!holders) return [];
  const holdings = collect(holders, holdingsOf);
  return [
    ...holdings.filter(isUnknown).map(({ arn, layer }) =>
      doubtOf({
        reason: `the ${layer === "boundary" ? "permissions boundary" : "managed policy"} ${code(arn.written)}, which is not in the paths`,
        span: arn.span,
      }),
    ),
    ...collect(holdings, ({ policies }) => collect(policies, ({ openStatements }) => openStatements)).map((span) =>
      doubtOf({ reason: `the statements that ${code(textAt(span).trim().split("\n", 1)[0] ?? "")} supplies`, span }),
    ),
    ...collect(holders[0].groups, ({ group, span }) =>
      group.declaration
        ? undefined
        : span && doubtOf({ reason: `the policies of the group ${code(group.name)}, which is not in the paths`, span }),
    ),
    ...collect(holders.slice(0, 1), ({ type, declaration, deployedName }) =>
      type && !declaration && deployedName
        ? doubtOf({ reason: `the other policies of this ${type}, which is made elsewhere`, span: deployedName.span })
        : undefined,
    ),
  ];
}

/** `grants` are the holder's own, riskiest first. */
export function summaryOf(
  actor: Actor,
  grants: readonly Granted[],
  access: Access,
  chains: Chains,
): HolderSummary | undefined {
  const { name, type, span, holders, unit } = actor;
  if (!holders || type === "principal") return undefined;
  const [holder] = holders;
  const actions = grants.length === 1 ? (grants[0]?.actions ?? []) : unique(collect(grants, (each) => each.actions));
  const policies = unique(collect(holders, (each) => each.policies));
  const denies = collect(policies, (policy) =>
    collect(policy.statements, (each) => (each.effect === "Deny" ? shownStatement(each, policy) : undefined)),
  );
  return {
    id: access.inventory.actors.indexOf(actor),
    holder: name,
    type,
    name: holder.deployedName?.written,
    ...located(span),
    isAdministrator: holders.some((each) => administrationsOf(each).some(({ unseenBoundary }) => !unseenBoundary)),
    assumedBy: assumersOf(actor, access, chains),
    workloads: type === "role" ? unique(workloadsOf(unit.deployment, holder).map(({ owner }) => owner.address)) : [],
    actionCount: actions.length,
    services: Object.fromEntries(
      [...groupBy(actions, ({ service }) => service)].map(([service, own]) => [service, highestLevel(own)]),
    ),
    statements: [...grants.map(({ statement, policy }) => shownStatement(statement, policy)), ...denies],
    boundaries: holder.boundaries.map(({ arn, address }) => address ?? arn?.written ?? ""),
    unseen: unseenBy(actor),
  };
}
