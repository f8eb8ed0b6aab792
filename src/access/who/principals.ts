// Reads whom a resource policy or trust policy names: holders in the paths, their account, or principals outside the paths.
import type { Policy, Statement, Value } from "../../policy/model.js";
import { collect, groupBy, memoizeWeakly } from "../../support/collections.js";
import { hasMark, widest } from "../../support/masks.js";
import { overlaps } from "../../support/wildcard.js";
import { callerOfArn } from "../can/caller.js";
import { PARTITION } from "../can/marks.js";
import type { Caller } from "../request/principals.js";
import type { Actor } from "./actors.js";
import type { Attached, Inventory, Owned } from "./inventory.js";
import type { Unit } from "./unit.js";

/** One principal of an `Allow`. */
export interface Grantee {
  /** `unknown` is a value that is filled in at deployment, and may be any principal. */
  readonly kind: "anyone" | "account" | "identity" | "unknown" | "service" | "provider";
  /** The principal with its unknown parts spelt out. For an account, its id. */
  readonly text: string;
  readonly value: Value;
  readonly statement: Statement;
  readonly unit: Unit;
  /** Whether it is the account of the resource that has the policy. */
  readonly isOwnAccount: boolean;
}

function kindOf(type: string, text: string, value: Value): Pick<Grantee, "kind" | "text"> {
  if (text === "*") return { kind: "anyone", text };
  if (type === "Service" || type === "Federated") return { kind: type === "Service" ? "service" : "provider", text };
  const isId =
    type === "CanonicalUser" ||
    /^\d+$/.test(text) ||
    (!text.startsWith("arn:") && value.unknowns[0]?.isIdentifier === true);
  const account = isId ? text : /^arn:[^:]*:iam::([^:]*):root$/.exec(text)?.[1];
  if (account !== undefined) return { kind: "account", text: account };
  return { kind: hasMark(text) && !/^arn:.*:.*\//.test(text) ? "unknown" : "identity", text };
}

function granteesIn(policies: readonly Policy[], unit: Unit, account: string, { names }: Inventory): Grantee[] {
  const allows = collect(policies, ({ statements }) => statements).filter(({ effect }) => effect !== "Deny");
  return collect(allows, (statement) =>
    statement.principals?.values.map(({ type, value }): Grantee => {
      const named = kindOf(type, statement.principals?.isNegated ? "*" : names.spell(value, unit), value);
      return { ...named, value, statement, unit, isOwnAccount: named.kind === "account" && named.text === account };
    }),
  );
}

const lastStepOf = (arn: string): string => widest(arn.slice(arn.lastIndexOf("/") + 1));

export class Principals {
  private readonly anyAccount: string;
  private readonly holderArns: ReadonlySet<string>;
  /** The principals outside the paths, by their `text`. */
  readonly outsiders: ReadonlyMap<string, Actor>;

  constructor(private readonly inventory: Inventory) {
    const { names, actors, owned, unowned } = inventory;
    this.anyAccount = names.fresh();
    this.holderArns = new Set(actors.map(({ arn }) => arn));
    const all = [...collect(owned, this.ofResource), ...collect(unowned, this.ofPolicy)].filter((each) =>
      this.isOutside(each),
    );
    this.outsiders = new Map(
      [...groupBy(all, ({ text }) => text)].map(([text, own]) => [text, this.actorFor(own[0], own)]),
    );
  }

  readonly ofPolicy = memoizeWeakly(({ unit, document }: Attached): Grantee[] => {
    const account = this.inventory.accountOf(unit, unit.deployment.resources.at(document.name));
    return granteesIn(document.policies, unit, account, this.inventory);
  });

  readonly ofResource = memoizeWeakly(({ policies, role, unit, account }: Owned): Grantee[] => [
    ...collect(policies, (each) => granteesIn(each.document.policies, each.unit, account, this.inventory)),
    ...granteesIn(role?.holders?.[0].trust ?? [], unit, account, this.inventory),
  ]);

  /** A quick test that is false only if the principal is surely not the actor itself. An account names no holder by itself. */
  mayName({ kind, text, statement }: Grantee, actor: Actor): boolean {
    if (actor.namedBy) return actor.namedBy.has(statement.node);
    if (kind !== "identity") return actor.type !== "policy" && (kind === "anyone" || kind === "unknown");
    if (actor.type === "policy" || text.includes(":assumed-role/")) return actor.type !== "policy";
    return overlaps(lastStepOf(text), lastStepOf(actor.arn)) && !this.inventory.names.areApart(text, actor.arn);
  }

  private isOutside({ text, isOwnAccount }: Grantee): boolean {
    return !isOwnAccount && !this.holderArns.has(text);
  }

  private callerFor({ kind, text, value }: Grantee): Caller {
    if (kind === "service") return { type: kind, name: value.masked };
    if (kind === "provider") return { type: kind, name: value.written };
    if (kind === "identity" && text.startsWith("arn:")) {
      const caller = callerOfArn(text);
      if (caller.type !== "unnamed") return caller;
    }
    const account = kind === "account" ? text : this.anyAccount;
    return kind === "account" || kind === "anyone"
      ? callerOfArn(`arn:${PARTITION}:iam::${account}:root`)
      : { type: "user", partition: PARTITION, account, arn: text };
  }

  private actorFor(first: Grantee, all: readonly Grantee[]): Actor {
    const { unit, value, kind, text } = first;
    const caller = this.callerFor(first);
    const namedBy = new Set(all.map(({ statement }) => statement.node));
    const name = kind === "anyone" ? "*" : value.written;
    return {
      name,
      type: "principal",
      span: value.span,
      unit,
      units: [],
      mayAlsoBe: [],
      caller,
      arn: text,
      account: caller.account ?? "",
      namedBy,
    };
  }
}
