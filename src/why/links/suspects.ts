// Finds what a refusal may be about: the links in the templates that fit it or, without one, the roles that the service may have used.
import { callerOfArn } from "../../access/can/caller.js";
import { byFit, findHolder, joined, type HolderMatches } from "../../access/can/holders.js";
import type { KnownPolicies } from "../../access/can/known-policies.js";
import { splitFields } from "../../access/resources/arn.js";
import { hasKnownTrust, trustedServices } from "../../advice/trust.js";
import { linksOf } from "../../deployment/links/index.js";
import { needsOf, stringsAmong, type Link } from "../../deployment/links/link.js";
import { usersOf } from "../../deployment/links/wired.js";
import type { Deployment, Holder } from "../../deployment/model.js";
import { withoutKeys, type Resource, type ResourceDeclaration } from "../../deployment/resources.js";
import { rolesNamedBy } from "../../deployment/roles.js";
import { resolved } from "../../policy/references.js";
import type { Text } from "../../policy/text.js";
import { ROLE_PROPERTIES } from "../../reference/needs/roles.js";
import { collect, memoizeWeakly, unique } from "../../support/collections.js";
import { widest } from "../../support/masks.js";
import { contains } from "../../support/source.js";
import { overlaps } from "../../support/wildcard.js";
import type { Denial, Refusal } from "../denial.js";
import { asPattern } from "./formats.js";

export interface PlacedLink {
  readonly link: Link;
  readonly deployment: Deployment;
}

const linksIn = memoizeWeakly(linksOf);

/** Whether what a template gives may be the ARN in the message. Only the names are compared. */
function mayBe(own: Text | undefined, arn: string | undefined): boolean {
  const masked = own && resolved(own).masked;
  if (arn === undefined || !masked?.startsWith("arn:")) return true;
  const lastField = (text: string): string => splitFields(text).resource.replace(/:\*$/, "");
  return overlaps(widest(lastField(masked)), lastField(asPattern(arn)));
}

function isCalled({ address, alias, name }: Resource, given: string): boolean {
  const own = name?.masked;
  if (own !== undefined && (given === own || (given.startsWith("arn:") && given.endsWith(`:${own}`)))) return true;
  // The error gives an address from the root module, and the paths may start at a module below that.
  return given === alias || [given, given.replaceAll("[0]", "")].some((each) => `.${each}`.endsWith(`.${address}`));
}

/** The resources that go by `name` and could have such a link. One that only states a link, as a mapping does, stands for its user. */
function usersNamed(deployment: Deployment, { kinds, wording }: Refusal, name: string): Resource[] | undefined {
  const wirings = [{ types: wording.role?.users ?? [] }, ...kinds.flatMap(({ statedBy = [] }) => statedBy)];
  const named = wirings.flatMap((wiring) =>
    deployment.resources
      .ofTemplateType(...wiring.types)
      .filter((resource) => isCalled(resource, name))
      .map((stater) => usersOf(deployment, wiring, stater).map(({ from }) => from)),
  );
  return named.length > 0 ? unique(named.flat()) : undefined;
}

/** The first of the refusal's names that means something in the templates. */
function nameIn({ deployments }: KnownPolicies, refusal: Refusal, links: readonly PlacedLink[]): string | undefined {
  return [...refusal.names, ...(refusal.source ? [refusal.source] : [])].find(
    (name) =>
      links.some((link) => isStatedBy(link, name)) || deployments.some((each) => usersNamed(each, refusal, name)),
  );
}

/** Whether `name` is that of the link's user, or of a resource that states the link for it, as an event source mapping does. */
function isStatedBy({ link, deployment }: PlacedLink, name: string): boolean {
  const statesIt = ({ address, alias, span }: ResourceDeclaration): boolean =>
    alias !== link.from.alias &&
    (name === alias || `.${withoutKeys(name)}`.endsWith(`.${withoutKeys(address)}`)) &&
    span.source === link.span.source &&
    contains(span, link.span);
  return isCalled(link.from, name) || deployment.resources.declarations.some(statesIt);
}

function fits(link: Link, { kinds, needs, wording, target, source }: Refusal): boolean {
  const { kind, through, from } = link;
  // A link to a target's key has a copy of the kind, which shares the original's `needs`.
  if (!kinds.some((each) => each.needs === kind.needs && each.does === kind.does)) return false;
  if (through ? !wording.forKey : wording.forKey === "only") return false;
  const to = through?.to ?? link.to;
  const isOfType = through !== undefined || needs.some((need) => need.to === undefined || need.to === to?.type);
  return isOfType && needsOf(link).length > 0 && mayBe(to?.arn, target) && mayBe(link.source ?? from.arn, source);
}

/** The roles that `--role` or the message names. Undefined if neither names one. */
function rolesGiven(seen: KnownPolicies, { principal, hidden }: Denial): Holder[] | undefined {
  const named = principal?.startsWith("arn:") ? byFit(seen.holders, callerOfArn(principal), hidden) : undefined;
  return (seen.choose?.(seen.holders) ?? named?.candidates)?.flat();
}

export function linksFitting(seen: KnownPolicies, denial: Denial, refusal: Refusal): PlacedLink[] {
  const roles = (refusal.wording.role && rolesGiven(seen, denial)) ?? seen.holders;
  const links = seen.deployments.flatMap((deployment) =>
    linksIn(deployment)
      .filter((link) => fits(link, refusal) && (typeof link.caller === "string" || roles.includes(link.caller)))
      .map((link) => ({ link, deployment })),
  );
  // If the message names a function that has no such link in the templates, another function's link is not the one.
  const name = nameIn(seen, refusal, links);
  return name === undefined ? links : links.filter((link) => isStatedBy(link, name));
}

/** The roles that the service may have used, for a refusal that no link in the templates fits. */
export function rolesFitting(seen: KnownPolicies, denial: Denial, refusal: Refusal): HolderMatches {
  const { role } = refusal.wording;
  if (!role) return { candidates: [], by: "none" };
  if (seen.choose || denial.caller.name !== undefined) return findHolder(seen, denial.caller, denial.hidden, true);
  const name = nameIn(seen, refusal, []);
  const ofUsers = seen.deployments.flatMap((deployment) =>
    collect(name === undefined ? [] : (usersNamed(deployment, refusal, name) ?? []), (user) => {
      const property = ROLE_PROPERTIES.get(user.templateType);
      return stringsAmong(property ? user.property(property) : []).flatMap((value) => rolesNamedBy(deployment, value));
    }),
  );
  if (ofUsers.length > 0) return { candidates: joined(unique(ofUsers), seen.holders), by: "exact" };
  const trusting = seen.holders.filter(
    (holder) => holder.type === "role" && (!hasKnownTrust(holder) || trustedServices(holder).includes(role.trusts)),
  );
  // A named function whose role we cannot follow may have any role, including one that is not in the paths.
  const by = trusting.length === 0 ? "none" : name !== undefined ? "possible" : "unnamed";
  return { candidates: joined(trusting, seen.holders), by };
}
