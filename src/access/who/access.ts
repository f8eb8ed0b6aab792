// Answers questions about every holder in the paths: who is allowed some request in a pattern, directly or by assuming roles.
import { holdingsOf } from "../../deployment/holdings.js";
import type { Holder } from "../../deployment/model.js";
import type { Policy, Statement } from "../../policy/model.js";
import { knownAction, splitAction } from "../../reference/aws/actions.js";
import type { Action } from "../../reference/aws/types.js";
import { collect, hasSome, memoizeWeakly, unique, type Some } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import { hasWildcard } from "../../support/wildcard.js";
import { causesOf, unknown } from "../answer.js";
import { isForAnotherService, wholeResource } from "../can/resources-side.js";
import { listedEntries } from "../grants/actions.js";
import { splitFields } from "../resources/arn.js";
import type { Actor } from "./actors.js";
import { classesOf, isForAnyResource, mayCover, statementsOf } from "./classes.js";
import type { Context } from "./context.js";
import type { Inventory, Owned } from "./inventory.js";
import { commonTo, inPartition, patternsWithin } from "./patterns.js";
import { Principals, type Grantee } from "./principals.js";
import { patternsOf, type Requests } from "./requests.js";
import { Search, type Witness } from "./search.js";

/** Actions that share an answer, and the requests that show it for the first of them. */
export interface Outcome {
  readonly actions: Some<Action>;
  readonly witnesses: Some<Witness>;
}

export function isSure({ witnesses }: Outcome): boolean {
  return witnesses[0].isAllowed === "yes";
}

const isOpen = ({ openStatements }: Policy): boolean => openStatements.length > 0;

function policiesOn({ policies, role }: Owned): Policy[] {
  return [...collect(policies, ({ document }) => document.policies), ...(role?.holders?.[0].trust ?? [])];
}

/** How many requests in doubt a brief search collects, in the hope of one that is sure. */
const MAX_DOUBTFUL = 4;

/** One request is enough if it is allowed, or if the statements treat every resource as they treat that one. */
function isEnough(found: readonly Witness[]): boolean {
  const settles = ({ isAllowed, judged }: Witness): boolean =>
    isAllowed === "yes" || judged.every(({ statement }) => isForAnyResource(statement));
  return found.length >= MAX_DOUBTFUL || found.some(settles);
}

export class Access {
  readonly principals: Principals;
  /** The services for which something other than a holder's statements may tell one action from another. */
  private readonly specialServices: ReadonlySet<string>;
  /** Whether a resource may give access that no statement in the paths shows, as by a KMS grant. */
  private readonly hasOpenGrants: boolean;

  constructor(
    readonly inventory: Inventory,
    private readonly context: Context,
  ) {
    this.principals = new Principals(inventory);
    const { owned, unowned, units } = inventory;
    const spots = collect(units, ({ deployment }) => deployment.blindSpots);
    const policies = [...collect(owned, policiesOn), ...collect(unowned, ({ document }) => document.policies)];
    const named = collect(policies, ({ statements }) => collect(statements, listedEntries)).map(
      ({ masked }) => splitAction(masked.toLowerCase())[0],
    );
    this.specialServices = new Set([
      "kms",
      "sts",
      ...named,
      ...owned.map(({ arn }) => splitFields(arn).service),
      ...collect(spots, ({ services }) => services),
    ]);
    this.hasOpenGrants =
      policies.some(isOpen) || spots.some(({ kind, services }) => kind === "permission" && services !== undefined);
  }

  /** The holders in the paths, and then the principals outside them that a policy names. */
  get everyone(): Actor[] {
    return [...this.inventory.actors, ...this.principals.outsiders.values()];
  }

  /**
   * What the actor itself is allowed among the requests, or may be. Empty if it is proved that it is allowed none. If `isBrief`, as
   * with many actions to go through, the search for each group of them ends early, and so lists fewer of its statements.
   */
  allowed(actor: Actor, { actions, resources }: Requests, isBrief = actions.length > 1): Outcome[] {
    const granting = [...statementsOf(actor), ...this.statementsNaming(actor)].filter(
      ({ effect }) => effect !== "Deny",
    );
    const possible = this.mayHaveUnseen(actor)
      ? actions
      : actions.filter((action) => granting.some((each) => mayCover(each, action)));
    const isAboutAny = resources.some(({ pattern }) => pattern === "*");
    return this.outcomesFor(actor, possible, isAboutAny, (search, action) => {
      const found: Witness[] = [];
      for (const asked of resources)
        for (const pattern of patternsOf(action, asked, actor)) {
          if (isBrief && isEnough(found)) break;
          found.push(
            ...(asked.own
              ? search.allowedIn(pattern, this.inventory.around(asked.own))
              : this.allowedAnywhere(search, actor, action, pattern)),
          );
        }
      const sure = found.filter(({ isAllowed }) => isAllowed === "yes");
      return sure.length > 0 ? sure : found;
    });
  }

  /** The requests that the actor is denied, or may be. Empty if it is proved that it is allowed all. */
  denied(actor: Actor, { actions, resources }: Requests): Outcome[] {
    return this.outcomesFor(actor, actions, false, (search, action) => {
      const found = collect(resources, (asked) =>
        collect(patternsOf(action, asked, actor), (pattern) =>
          search.deniedIn(pattern, asked.own && this.inventory.around(asked.own)),
        ),
      );
      return [...found.filter(({ isAllowed }) => isAllowed === "no"), ...found].slice(0, 1);
    });
  }

  /** Searches once for each group of actions. Which resource policies bear on a group shows only in its search, and may split it. */
  private outcomesFor(
    actor: Actor,
    actions: readonly Action[],
    isAboutAny: boolean,
    find: (search: Search, action: Action) => Witness[],
  ): Outcome[] {
    const { inventory, context } = this;
    const settle = (own: readonly Action[], statements: readonly Statement[]): Outcome[] =>
      collect(classesOf(own, statements, { isAboutAny, special: this.specialServices }), (group): Outcome[] => {
        const search = new Search(inventory, actor, group[0], context);
        const witnesses = find(search, group[0]);
        const met = group.length > 1 ? collect([...search.resourcePolicies], (policy) => policy.statements) : [];
        const [alike = group, ...others] = met.length > 0 ? classesOf(group, met, { isAboutAny: false }) : [];
        return [
          ...(hasSome(witnesses) ? [{ actions: alike, witnesses }] : []),
          ...collect(others, (each) => settle(each, [])),
        ];
      });
    return settle(actions, [
      ...statementsOf(actor),
      ...this.statementsNaming(actor),
      ...collect(inventory.organization, (each) => each.statements),
    ]);
  }

  /** Whether something that was not read may give the actor access. If not, only a statement in the paths can. */
  private readonly mayHaveUnseen = memoizeWeakly(({ holders, mayAlsoBe, units, type }: Actor): boolean => {
    if (!holders) return false;
    const hasUnseen = (holder: Holder): boolean =>
      holder.groups.some(({ group }) => !group.declaration) ||
      holdingsOf(holder).some((each) => each.kind === "unknown" || each.policies.some(isOpen));
    const isNearBlindSpot = this.hasOpenGrants || units.some(({ deployment }) => deployment.blindSpots.length > 0);
    return [...holders, ...mayAlsoBe].some(hasUnseen) || (type !== "policy" && isNearBlindSpot);
  });

  /** Whether the actor may call `sts:AssumeRole` on any role at all by its own policies, which spares asking for each role. */
  readonly mayAssumeSome = memoizeWeakly((actor: Actor): boolean => {
    const action = knownAction("sts:AssumeRole");
    const search = new Search(this.inventory, actor, action, this.context);
    return patternsOf(action, { pattern: "*" }, actor).some((pattern) => search.allowedIn(pattern).length > 0);
  });

  private readonly statementsNaming = memoizeWeakly((actor: Actor) => {
    const { principals, inventory } = this;
    const all = [
      ...collect(inventory.owned, principals.ofResource),
      ...collect(inventory.unowned, principals.ofPolicy),
    ];
    return unique(collect(all, (each) => (principals.mayName(each, actor) ? each.statement : undefined)));
  });

  /** Searches a pattern, and each resource in it whose own policy may give the actor what its identity policies do not. */
  private allowedAnywhere(search: Search, actor: Actor, action: Action, pattern: string): Witness[] {
    const found = search.allowedIn(pattern);
    const isForMany = hasWildcard(splitFields(wholeResource(pattern)).resource);
    if (!isForMany || found.some((each) => each.pattern === pattern && each.isAllowed === "yes")) return found;
    for (const attached of this.inventory.elsewhere(pattern).unowned) {
      const { policies, type } = attached.document;
      if (isForAnotherService(policies, type, action.service)) continue;
      if (this.mayAllow(policies, this.principals.ofPolicy(attached), actor, action))
        found.push(...search.allowedIn(pattern, this.inventory.under(attached)));
    }
    for (const own of this.inventory.ownedAmong(pattern)) {
      // Once a grant is sure, what a policy gives to everyone says nothing more of this holder.
      const isNews = ({ kind }: Grantee): boolean =>
        !actor.holders || kind === "identity" || !found.some(({ isAllowed }) => isAllowed === "yes");
      if (!this.mayAllow(policiesOn(own), this.principals.ofResource(own).filter(isNews), actor, action)) continue;
      const whole = own.resource ? patternsWithin(action, own.resource, own.arn) : [own.arn];
      for (const within of whole.map((each) => inPartition(each, splitFields(pattern).partition))) {
        const { patterns, isComplete } = commonTo(pattern, within);
        const parts = collect(patterns, (part) => search.allowedIn(part, this.inventory.around(own)));
        found.push(
          ...(parts.length > 0 || isComplete
            ? parts
            : search.allowedIn(within, this.inventory.around(own)).map((each) => this.ifMatching(each, pattern))),
        );
      }
    }
    return found;
  }

  /** Whether a resource's own policy may allow the actor by name. */
  mayGive(own: Owned, actor: Actor, action: Action): boolean {
    return this.mayAllow(policiesOn(own), this.principals.ofResource(own), actor, action);
  }

  /** A policy that was not read in full may name any holder. */
  private mayAllow(policies: readonly Policy[], grantees: readonly Grantee[], actor: Actor, action: Action): boolean {
    return (
      (actor.holders !== undefined && policies.some(isOpen)) ||
      grantees.some((each) => mayCover(each.statement, action) && this.principals.mayName(each, actor))
    );
  }

  private ifMatching(witness: Witness, asked: string): Witness {
    const { names } = this.inventory;
    const reason = `whether ${code(names.show(witness.pattern))} is among ${code(names.show(asked))}`;
    const span = witness.judged.find(({ applies }) => applies !== "no")?.statement.node.span ?? witness.question.span;
    return { ...witness, isAllowed: { causes: causesOf([unknown("value", reason, span), witness.isAllowed]) } };
  }
}
