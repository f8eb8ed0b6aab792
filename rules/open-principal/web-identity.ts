import type { Condition, Statement, Value } from "../../src/policy/model.js";
import { isKnown } from "../../src/policy/text.js";
import { membersOf, valueAt } from "../../src/policy/tree.js";
import { COMMON_CLAIMS, PROVIDERS, type Provider, type Subjects } from "../../src/reference/roles/oidc.js";
import { UNKNOWN, widest } from "../../src/support/masks.js";
import { hasWildcard, overlaps } from "../../src/support/wildcard.js";
import { unknown, type Answer } from "../../src/access/answer.js";
import { narrowsValues } from "../../src/access/conditions/guards.js";
import { keepsStrangersOut } from "./outsiders.js";

export interface Issuer {
  readonly principal: Value;
  /** The provider's host and path, in lower case. Undefined if any part of it is unknown. */
  readonly host: string | undefined;
  readonly provider: Provider | undefined;
  /** `provider` was recognised by its public host, rather than guessed from a name or a subject. */
  readonly isCertain: boolean;
}

/** The token claim that a condition tests: `sub` for the keys `gitlab.com:sub` and `${issuer}:sub`. */
export function claimOf({ name }: Condition): string | undefined {
  const at = name.lastIndexOf(":");
  const host = name.slice(0, Math.max(at, 0));
  return host.includes(".") || host.includes(UNKNOWN) ? name.slice(at + 1) : undefined;
}

function hostOf({ name }: Condition): string {
  return name.slice(0, name.lastIndexOf(":"));
}

/** Whether we can see every claim that the statement tests. Only a key's host may be unknown, as in `${issuer}:sub`. */
export function hasReadableClaims({ node, conditions }: Statement): boolean {
  const block = valueAt(node, "Condition");
  return (
    (block === undefined || block.kind === "object") &&
    membersOf(block).every(({ value }) => value.kind === "object") &&
    node.members.every(({ key }) => isKnown(key)) &&
    conditions.every(({ operator, name }) => operator && !name.slice(name.lastIndexOf(":") + 1).includes(UNKNOWN))
  );
}

export function issuerOf(principal: Value, { conditions }: Statement): Issuer {
  const named = principal.masked.toLowerCase().replace(/^.*:oidc-provider\//, "");
  const claims = conditions.filter(claimOf);
  const hosts = named === UNKNOWN ? claims.map(hostOf) : [named];
  const certain = PROVIDERS.find(({ host }) => hosts.some((each) => host.test(each)));
  const subjects = claims.filter((each) => claimOf(each) === "sub").flatMap(({ values }) => values);
  const provider =
    certain ??
    PROVIDERS.find((each) => subjects.some(({ masked }) => each.subjects && masked.startsWith(each.subjects.start))) ??
    PROVIDERS.find(({ hint }) => hint?.test(principal.written));
  return { principal, host: named.includes(UNKNOWN) ? undefined : named, provider, isCertain: certain !== undefined };
}

/** Whether the condition tests a claim under a host other than the issuer's, so that the issuer's tokens never have it. */
export function isForeignClaim(condition: Condition, { host }: Issuer): boolean {
  if (!claimOf(condition)) return false;
  const own = hostOf(condition);
  if (/^(https:\/\/|arn:)/.test(own)) return true;
  // CircleCI's key `HOST:oidc.circleci.com/project-id` has the host twice. A placeholder may stand for any host.
  const isPlaceholder = /[<$]|__/.test(`${host ?? ""}${own}`) || host?.includes(".") === false;
  return host !== undefined && !isPlaceholder && !overlaps(widest(own), host);
}

/**
 * Whom a wildcard subject admits: `repo:*` anyone, `repo:acme*` lookalikes, `repo:acme/*` one owner's repositories, and
 * `system:serviceaccount:*:app` one name in any namespace.
 */
export type Breadth = "anyone" | "lookalikes" | "one-owner" | "one-name";

export function breadthOf({ masked }: Value, subjects: Subjects | undefined): Breadth | undefined {
  if (/^\*+$/.test(masked)) return "anyone";
  if (!subjects || !hasWildcard(masked)) return undefined;
  const { start, ownerEnd, customClaims, forms } = subjects;
  const head = masked.slice(0, masked.search(/[*?]/));
  if (head.includes(UNKNOWN) || !forms.some((form) => overlaps(widest(masked), form))) return undefined;
  if (customClaims.some((claim) => /_id$|owner|_ref$/.test(claim) && masked.includes(`:${claim}:`))) return undefined;
  const rest = masked.slice(head.length);
  if (start.startsWith("system:")) {
    if (head.length > start.length) return undefined;
    return /^[*:]+$/.test(rest.replace("serviceaccount", "")) ? "anyone" : "one-name";
  }
  // A pattern such as `*:acme/widgets:*` still fixes the owner, since no name may contain `:` or `/`.
  if (head.length < start.length)
    return /:(?!refs\/)[^*?:/]+\//.test(rest) || rest.includes(UNKNOWN) ? undefined : "anyone";
  const owner = head.slice(start.length);
  if (!ownerEnd.test(owner)) return owner === "" ? "anyone" : "lookalikes";
  return /^[^/]+\/$/.test(owner) && /^\*+(:|$)/.test(rest) ? "one-owner" : undefined;
}

/** Whether the value matches none of the provider's default subject formats. A customised `sub` claim could still match. */
export function neverMatches({ masked, span }: Value, { start, forms, customClaims }: Subjects): Answer {
  const isPlaceholder = /[<$]|__|^[A-Z_-]+$/.test(masked);
  const isCustom = masked.split(":").some((word) => customClaims.includes(word) || word.startsWith("repo_property_"));
  const fits = (pattern: string): boolean => forms.some((form) => overlaps(widest(pattern), form));
  if (isPlaceholder || isCustom) return "no";
  // An unknown before the first slash, as in `repo:${org}/x`, is taken to be only an owner's name.
  const owned = masked.replace(`${start}${UNKNOWN}/`, `${start}owner/`);
  if (!fits(owned)) return "yes";
  const endsAtName = owned.endsWith(`/${UNKNOWN}`) && !fits(`${owned.slice(0, -1)}name`);
  return endsAtName ? unknown("value", "whether the last part holds more than a name", span) : "no";
}

/** Whether the condition limits `claim` to listed values. `IfExists` counts too, since every token has the claim. */
export function testsClaim(condition: Condition, issuer: Issuer, claim: string): boolean {
  const { operator } = condition;
  return (
    claimOf(condition) === claim &&
    operator !== undefined &&
    !operator.isNegated &&
    operator.family !== "Null" &&
    !isForeignClaim(condition, issuer)
  );
}

/** Whether a condition on something other than the subject may limit the role to one customer of the provider. */
export function isPinnedOtherwise(statement: Statement, issuer: Issuer): boolean {
  return statement.conditions.some((condition) => {
    const claim = claimOf(condition);
    // With web identity, session tags come from the token, so a caller cannot choose them to meet `aws:RequestTag`.
    if (!claim) return condition.name.startsWith("aws:requesttag/") || keepsStrangersOut(condition, statement);
    if (claim === issuer.provider?.claim || (claim === "sub" && !issuer.provider) || COMMON_CLAIMS.has(claim))
      return false;
    return (
      narrowsValues(condition) &&
      !isForeignClaim(condition, issuer) &&
      !condition.values.some(({ masked }) => masked.startsWith("*/"))
    );
  });
}
