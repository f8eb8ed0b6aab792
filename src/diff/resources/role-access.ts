// Works out what a workload gains and loses when it goes from one role to another.
import { mayGivePolicyTo } from "../../access/can/blind-spots.js";
import { mayHidePolicies, type Holder } from "../../deployment/model.js";
import { rolesNamedBy } from "../../deployment/roles.js";
import { collect, without } from "../../support/collections.js";
import { isGain, isLoss, kindsOf, worstCaseOf, type WorkloadChange } from "../changes.js";
import { compareRoles } from "../holders.js";
import type { Context, Pair } from "../pairing.js";
import type { Side } from "../side.js";
import type { Subject } from "../subjects.js";

export interface RoleAccess {
  readonly gains: boolean;
  readonly loses: boolean;
  readonly access: WorkloadChange["access"];
}

/** Whether something that we could not read, such as a registry module that is passed the role, may give it a policy. */
function mayHaveMore({ holder }: Subject, { deployment }: Side): boolean {
  const role = deployment.resources.at(holder?.alias ?? holder?.name);
  return deployment.blindSpots.some((spot) => mayHidePolicies(spot) && (!role || mayGivePolicyTo(spot, role)));
}

/** The statements of resource and trust policies that name a role. They give or deny it what its own policies do not show. */
function mentionsOf(holder: Holder | undefined, { deployment, policies, rename }: Side): string[] {
  return collect(policies, ({ kind, name, statements }) =>
    collect(
      kind === "resource" || kind === "trust" ? statements : [],
      ({ principals, conditions, effect, actions }) => {
        const values = [
          ...(principals?.values.map(({ value }) => value) ?? []),
          ...collect(conditions, (each) => each.values),
        ];
        const isNamed = holder && values.some((value) => rolesNamedBy(deployment, value).includes(holder));
        const listed = actions?.values.map(({ written }) => written).join() ?? "";
        return isNamed ? `${effect ?? ""} ${rename(name)} ${listed}` : undefined;
      },
    ),
  );
}

/** `pair` has the old version of the old role and the new version of the new one. Either is missing if there is no such role. */
export function accessBetween(pair: Pair, name: string, context: Context): RoleAccess {
  const { old, now } = pair;
  const diff = compareRoles(pair, name, context);
  const kinds = [...kindsOf(diff), ...diff.uncertain.map(worstCaseOf)];
  const [before, after] = [mentionsOf(old?.holder, context.old), mentionsOf(now?.holder, context.now)];
  const [gone, come] = [without(before, after), without(after, before)];
  // A `Deny` may name a role to spare it, so a difference there may go either way.
  const isInDeny = [...gone, ...come].some((mention) => !mention.startsWith("Allow"));
  return {
    gains: kinds.some(isGain) || come.length > 0 || isInDeny || (now !== undefined && mayHaveMore(now, context.now)),
    loses: kinds.some(isLoss) || gone.length > 0 || isInDeny || (old !== undefined && mayHaveMore(old, context.old)),
    access: { changes: diff.changes, attachments: diff.attachments },
  };
}
