// Answers questions about every holder in the paths: who is allowed some request in a pattern, directly or by assuming roles.
import { knownAction } from "../../reference/aws/actions.js";
import type { Action } from "../../reference/aws/types.js";
import { collect, memoizeWeakly, unique, type Some } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import { hasWildcard } from "../../support/wildcard.js";
import { causesOf, unknown } from "../answer.js";
import { wholeResource } from "../can/resources-side.js";
import { splitFields } from "../resources/arn.js";
import type { Actor } from "./actors.js";
import { classesOf, mayCover } from "./classes.js";
import type { Context } from "./context.js";
import type { Inventory, Owned, Surroundings } from "./inventory.js";
import { commonTo, inPartition, patternsWithin } from "./patterns.js";
import { Principals } from "./principals.js";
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

export const around = memoizeWeakly((own: Owned): Surroundings => ({ own, possible: [] }));

export class Access {
  readonly principals: Principals;

  constructor(
    readonly inventory: Inventory,
    private readonly context: Context,
  ) {
    this.principals = new Principals(inventory);
  }

  /** The holders in the paths, and then the principals outside them that a policy names. */
  get everyone(): Actor[] {
    return [...this.inventory.actors, ...this.principals.outsiders.values()];
  }

  /** What the actor itself is allowed among the requests, or may be. Empty if it is proved that it is allowed none. */
  allowed(actor: Actor, { actions, resources }: Requests): Outcome[] {
    const isAboutAny = resources.some(({ pattern }) => pattern === "*");
    const named = actor.namedBy
      ? actions.filter((action) => this.statementsNaming(actor).some((each) => mayCover(each, action)))
      : actions;
    return collect(classesOf(this.inventory, actor, named, isAboutAny), (own): Outcome | undefined => {
      const [action] = own;
      const search = new Search(this.inventory, actor, action, this.context);
      const found = collect(resources, (asked) =>
        collect(patternsOf(action, asked, actor), (pattern) =>
          asked.own
            ? search.allowedIn(pattern, around(asked.own))
            : this.allowedAnywhere(search, actor, action, pattern),
        ),
      );
      const sure = found.filter(({ isAllowed }) => isAllowed === "yes");
      const [first, ...rest] = sure.length > 0 ? sure : found;
      return first && { actions: own, witnesses: [first, ...rest] };
    });
  }

  /** The requests that the actor is denied, or may be. Empty if it is proved that it is allowed all. */
  denied(actor: Actor, { actions, resources }: Requests): Outcome[] {
    return collect(classesOf(this.inventory, actor, actions, false), (own): Outcome | undefined => {
      const search = new Search(this.inventory, actor, own[0], this.context);
      const found = collect(resources, (asked) =>
        collect(patternsOf(own[0], asked, actor), (pattern) =>
          search.deniedIn(pattern, asked.own && around(asked.own)),
        ),
      );
      const first = found.find(({ isAllowed }) => isAllowed === "no") ?? found[0];
      return first && { actions: own, witnesses: [first] };
    });
  }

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
    for (const own of this.inventory.ownedAmong(pattern)) {
      if (!this.mayGive(own, actor, action)) continue;
      const whole = own.resource ? patternsWithin(action, own.resource, own.arn) : [own.arn];
      for (const within of whole.map((each) => inPartition(each, splitFields(pattern).partition))) {
        const { patterns, isComplete } = commonTo(pattern, within);
        const parts = collect(patterns, (part) => search.allowedIn(part, around(own)));
        found.push(
          ...(parts.length > 0 || isComplete
            ? parts
            : search.allowedIn(within, around(own)).map((each) => this.ifMatching(each, pattern))),
        );
      }
    }
    return found;
  }

  /** Whether a resource's own policy may allow the actor by name. One that was not read in full may name anyone. */
  mayGive(own: Owned, actor: Actor, action: Action): boolean {
    const policies = [
      ...collect(own.policies, ({ document }) => document.policies),
      ...(own.role?.holders?.[0].trust ?? []),
    ];
    return (
      (actor.holders !== undefined && policies.some(({ openStatements }) => openStatements.length > 0)) ||
      this.principals
        .ofResource(own)
        .some((each) => this.principals.mayName(each, actor) && mayCover(each.statement, action))
    );
  }

  private ifMatching(witness: Witness, asked: string): Witness {
    const { names } = this.inventory;
    const reason = `whether ${code(names.show(witness.pattern))} is among ${code(names.show(asked))}`;
    const span = witness.judged.find(({ applies }) => applies !== "no")?.statement.node.span ?? witness.question.span;
    return { ...witness, isAllowed: { causes: causesOf([unknown("value", reason, span), witness.isAllowed]) } };
  }
}
