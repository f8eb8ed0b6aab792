// Follows `sts:AssumeRole` from role to role, to find who gets what a role has.
import { knownAction } from "../../reference/aws/actions.js";
import type { Action } from "../../reference/aws/types.js";
import { ASSUMING_ACTIONS } from "../../reference/roles/administration.js";
import { cached, collect, memoizeWeakly, unique } from "../../support/collections.js";
import { isSure, type Access, type Outcome } from "./access.js";
import type { Actor } from "./actors.js";
import type { Owned } from "./inventory.js";
import type { Requests } from "./requests.js";

/** One role that is assumed on the way. */
export interface Step {
  readonly role: Actor;
  readonly outcome: Outcome;
}

/** An actor that is allowed some of the requests, or may be, after it takes `steps`. */
export interface Reach {
  readonly actor: Actor;
  readonly steps: readonly Step[];
  readonly outcomes: readonly Outcome[];
  readonly isSure: boolean;
}

export class Chains {
  private readonly roles: ReadonlyMap<Actor, Owned>;
  private readonly stepsOf = memoizeWeakly<Actor, Map<Actor, Step | undefined>>(() => new Map());

  constructor(private readonly access: Access) {
    this.roles = new Map(collect(access.inventory.owned, (own) => own.role && [[own.role, own] as const]));
  }

  /** Whether the actor can assume the role, or may. A service is left out: it runs a workload, and makes no request of its own. */
  step(actor: Actor, role: Actor): Step | undefined {
    const own = this.roles.get(role);
    if (!own || actor === role || actor.type === "policy" || actor.caller.type === "service") return undefined;
    const actions: Action[] =
      ASSUMING_ACTIONS[actor.caller.type === "provider" ? "federated" : "signed"].map(knownAction);
    const { access } = this;
    const trustsAccount = access.principals.ofResource(own).some(({ kind }) => kind === "account");
    const mayBeTrusted =
      actions.some((action) => access.mayGive(own, actor, action)) ||
      (actor.holders && trustsAccount && access.mayAssumeSome(actor));
    if (!mayBeTrusted) return undefined;
    return cached(this.stepsOf(actor), role, () => {
      const outcomes = access.allowed(actor, { actions, resources: [{ pattern: own.arn, own }] });
      const outcome = outcomes.find(isSure) ?? outcomes[0];
      return outcome && { role, outcome };
    });
  }

  /** Whether a principal of the role's trust policy that is known before deployment may be the actor, or its account. */
  isSpeltOutFor(actor: Actor, role: Actor): boolean {
    const [{ principals }, own] = [this.access, this.roles.get(role)];
    return (own ? principals.ofResource(own) : []).some((each) =>
      actor.namedBy
        ? principals.mayName(each, actor)
        : each.kind === "account" || (each.kind !== "unknown" && principals.mayName(each, actor)),
    );
  }

  /** Those of `wanted` who are allowed some of the requests, or may be, each by its best way: a sure one, and then the shortest. */
  reaching(requests: Requests, wanted: readonly Actor[]): Map<Actor, Reach> {
    const roles =
      wanted.length < this.roles.size / 2
        ? collect(wanted, (actor) => [...this.waysFrom(actor).keys()])
        : this.roles.keys();
    const everyone = unique([...wanted, ...roles]);
    const found = new Map<Actor, Reach>();
    for (const actor of everyone) {
      const outcomes = this.access.allowed(actor, requests);
      if (outcomes.length > 0) found.set(actor, { actor, steps: [], outcomes, isSure: outcomes.some(isSure) });
    }
    for (const wantsSure of [true, false]) {
      const queue = [...found.values()]
        .filter((each) => each.isSure || !wantsSure)
        .sort((a, b) => Number(b.isSure) - Number(a.isSure));
      for (const { actor: role, steps, outcomes } of queue) {
        if (!this.roles.has(role)) continue;
        for (const actor of everyone) {
          if (wantsSure ? found.get(actor)?.isSure || !this.isSpeltOutFor(actor, role) : found.has(actor)) continue;
          const step = this.step(actor, role);
          if (!step || (wantsSure && !isSure(step.outcome))) continue;
          const reach = { actor, steps: [step, ...steps], outcomes, isSure: wantsSure };
          found.set(actor, reach);
          queue.push(reach);
        }
      }
    }
    return new Map(collect(wanted, (actor) => found.get(actor)).map((reach) => [reach.actor, reach]));
  }

  /** The steps to each role that the actor can become, or may. `mustBeSpeltOut` leaves out those by a principal that is not known. */
  waysFrom(start: Actor, mustBeSpeltOut = false): Map<Actor, readonly Step[]> {
    const ways = new Map<Actor, readonly Step[]>([[start, []]]);
    for (const wantsSure of [true, false])
      for (const [actor, steps] of ways)
        for (const role of this.roles.keys()) {
          const isOpen = !ways.has(role) && (!(wantsSure || mustBeSpeltOut) || this.isSpeltOutFor(actor, role));
          const step = isOpen ? this.step(actor, role) : undefined;
          if (step && (!wantsSure || isSure(step.outcome))) ways.set(role, [...steps, step]);
        }
    ways.delete(start);
    return ways;
  }
}
