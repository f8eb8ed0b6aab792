// Turns a refused link into the requests that its service made, and has the engine decide each.
import { requirementsOf, type Requirement } from "../../../rules/missing-permission/requirements.js";
import { authorize } from "../../access/can/authorize.js";
import { callerOfArn } from "../../access/can/caller.js";
import { joined, type HolderMatches } from "../../access/can/holders.js";
import type { Candidate, KnownPolicies } from "../../access/can/known-policies.js";
import { Marks } from "../../access/can/marks.js";
import { questionOf } from "../../access/can/question.js";
import type { Authorization } from "../../access/request/evaluation-order.js";
import type { Caller } from "../../access/request/principals.js";
import { filled } from "../../deployment/links/formats.js";
import { needsOf } from "../../deployment/links/link.js";
import type { Text } from "../../policy/text.js";
import { findAction } from "../../reference/aws/actions.js";
import { KEYS_NEVER_SENT, LET_IN_BY_DEFAULT_TOPIC_POLICY } from "../../reference/needs/services.js";
import type { Need } from "../../reference/needs/types.js";
import { collect } from "../../support/collections.js";
import { hasMark, maskMarks } from "../../support/masks.js";
import type { Denial, Refusal } from "../denial.js";
import { mask } from "../redaction.js";
import { asPattern, fillFromMessage, homeOf } from "./formats.js";
import type { PlacedLink } from "./suspects.js";

/** One action that the link needs, and what the policies make of it. */
export interface Check {
  readonly need: Need;
  /** The need in the template's own terms. Undefined without a template. */
  readonly requirement: Requirement | undefined;
  /** The request, whose resource and keys hold placeholders. Its `shown` has them as the user knows them. */
  readonly denial: Denial;
  readonly outcome: Authorization;
}

/** A role or service that may be the one refused, with the link that needs it if the templates have that. */
export interface Suspect extends Partial<PlacedLink> {
  readonly candidate: Candidate | undefined;
  readonly checks: readonly Check[];
}

/** A need's resource and keys, in the template's terms or in the message's. */
interface Terms {
  readonly resource: string | Text | undefined;
  readonly keys: Readonly<Record<string, string | Text | undefined>>;
}

/** Who makes a suspect's requests, and how the unknown parts of those become placeholders. */
type Asker = Pick<Denial, "caller" | "hidden" | "fill" | "on" | "presence"> & {
  readonly spell: (value: string | Text) => string;
};

const BEST_FIRST = ["allowed", "depends", "implicit-deny", "explicit-deny"];

/** How badly a request fares: 0 if it is allowed, 1 if that depends, and more if it is denied. */
export function badnessOf({ outcome }: Pick<Check, "outcome">): number {
  return BEST_FIRST.indexOf(outcome.decision);
}

/** The keys that say for which resource and account a service calls. A need that lists its own keys has only those. */
function sourceKeys(caller: Caller, need: Need, arn: Terms["resource"], account: Terms["resource"]): Terms["keys"] {
  if (caller.type !== "service" || need.keys) return {};
  const owner = LET_IN_BY_DEFAULT_TOPIC_POLICY.has(caller.name ?? "") ? account : undefined;
  return { "aws:SourceArn": arn, "aws:SourceAccount": account, "aws:SourceOwner": owner };
}

function termsInMessage(need: Need, { principal, caller }: Denial, refusal: Refusal): Terms {
  const fill = (format: string): string | undefined => fillFromMessage(format, refusal, principal);
  const { source } = refusal;
  const own = Object.entries(need.keys ?? {}).map(([key, format]) => [key, source && fill(format)] as const);
  const account = source && homeOf({ ...refusal, target: undefined }, undefined).account;
  return {
    resource: fill(need.on ?? "${Arn}"),
    keys: { ...sourceKeys(caller, need, source && asPattern(source), account), ...Object.fromEntries(own) },
  };
}

function requestFor(given: Denial, { spell, ...asker }: Asker, action: string, { resource, keys }: Terms): Denial {
  const written = (value: string | Text): string => (typeof value === "string" ? value : value.written);
  const known = Object.entries(keys).flatMap(([key, value]) => (value ? [[key, value] as const] : []));
  const absent = Object.entries(KEYS_NEVER_SENT.get(asker.caller.name ?? "") ?? {});
  const isAny = resource !== undefined && written(resource) === "*";
  // For an action that takes resources, the table's `*` only says that the service picks them.
  const isOpen = resource === undefined || (isAny && findAction(action)?.targets.length !== 0);
  const question = questionOf(
    { ...given, ...asker, action, resource: isOpen ? undefined : isAny ? "*" : spell(resource), owner: undefined },
    { entries: [...absent, ...known.map(([key, value]) => [key, [spell(value)]] as const)] },
  );
  const context = new Map([
    ...[...question.context].filter(([, values]) => !values.some(hasMark)),
    ...known.map(([key, value]) => [key.toLowerCase(), [written(value)]] as const),
  ]);
  const caller = asker.caller.type === "service" ? asker.caller : given.caller;
  const principal = caller.type === "service" ? caller.name : given.principal;
  return {
    ...given,
    ...question,
    principal,
    givenArn: undefined,
    shown: { resource: resource && written(resource), context, caller },
  };
}

/** One check for each of the need's actions. `ways` are tried in turn until one decides, and of `a|b` the better counts. */
function checksOf(
  decide: (action: string, terms: Terms) => Pick<Check, "denial" | "outcome">,
  { need, requirement }: Pick<Check, "need" | "requirement">,
  ways: readonly Terms[],
): Check[] {
  return collect(need.actions, (choice) => {
    const tried = collect(choice.split("|"), (action) => {
      const results = ways.map((terms) => decide(action, terms));
      return results.find(({ outcome }) => outcome.decision !== "depends") ?? results[0];
    });
    const best = tried.find((each) => badnessOf(each) === 0) ?? tried.find((each) => badnessOf(each) === 1) ?? tried[0];
    return best && { need, requirement, ...best };
  });
}

function deciderFor(seen: KnownPolicies, candidate: Candidate | undefined, given: Denial, asker: Asker) {
  return (action: string, terms: Terms): Pick<Check, "denial" | "outcome"> => {
    const denial = requestFor(given, asker, action, terms);
    return { denial, outcome: authorize(seen, candidate, denial).outcome };
  };
}

function maskBoth(text: string): string {
  return hasMark(text) ? maskMarks(text) : mask(text);
}

/** The suspects for a refusal that no link fits: each role in `search`, or the service, with each type of target that it may have. */
export function suspectsInMessage(
  seen: KnownPolicies,
  given: Denial,
  refusal: Refusal,
  { candidates }: HolderMatches,
): Suspect[] {
  const marks = new Marks();
  const asker = {
    caller: given.caller,
    hidden: { ...given.hidden, mask: maskBoth },
    spell: (value: string | Text): string => marks.spell(value).replace(/\*+/g, marks.fresh),
  };
  const types = [...new Set(refusal.needs.map(({ to }) => to))];
  return (candidates.length > 0 ? candidates : [undefined]).flatMap((candidate) =>
    (types.length > 0 ? types : [undefined]).map((type) => ({
      candidate,
      checks: [...refusal.needs.filter(({ to }) => to === type), ...refusal.extras].flatMap((need) =>
        checksOf(deciderFor(seen, candidate, given, asker), { need, requirement: undefined }, [
          termsInMessage(need, given, refusal),
        ]),
      ),
    })),
  );
}

/** Asks in the template's own terms, apart from the region and the account, where the message shows those. */
function askerIn({ link, deployment }: PlacedLink, given: Denial, refusal: Refusal): Asker {
  const [marks, { caller, from, to, presence }] = [new Marks(), link];
  const { region, account } = homeOf({ ...refusal, target: undefined }, given.principal);
  const shown = Object.entries({ Region: region, Account: account }).flatMap(([name, value]) => {
    const own = marks.spell(filled(`\${${name}}`, from, () => undefined) ?? "");
    return value && hasMark(own) ? [[own, value] as const] : [];
  });
  const settled = (text: string): string => shown.reduce((all, [own, value]) => all.replaceAll(own, value), text);
  const spell = (value: string | Text): string => settled(marks.spell(value)).replace(/\*+/g, marks.fresh);
  const arn = typeof caller === "string" ? undefined : deployment.resources.at(caller.alias ?? caller.name)?.arn;
  const role = arn?.masked.startsWith("arn:") ? arn : filled("arn:aws:iam::${Account}:role/*", from, () => undefined);
  const isGiven = typeof caller === "string" && refusal.kinds[0]?.service === caller;
  return {
    caller:
      typeof caller === "string"
        ? isGiven
          ? given.caller
          : { type: "service", name: caller }
        : callerOfArn(spell(role ?? "")),
    hidden: { mask: maskMarks, pathless: [], areApart: marks.areApart },
    fill: (unknown) => marks.fill(unknown).map(settled),
    // No policy in the templates is that of a key which AWS manages, and its own lets no other service in.
    on: to?.isAwsManaged ? from : to?.resource,
    presence,
    spell,
  };
}

export function suspectOf(seen: KnownPolicies, given: Denial, refusal: Refusal, placed: PlacedLink): Suspect {
  const { link } = placed;
  const [candidate] = typeof link.caller === "string" ? [] : joined([link.caller], seen.holders);
  const asker = askerIn(placed, given, refusal);
  const account = filled("${Account}", link.from, () => undefined);
  const requirements = requirementsOf({ ...link, needs: [...needsOf(link), ...(link.through ? [] : refusal.extras)] });
  const checks = requirements.flatMap((requirement) => {
    const { need, resources, keys } = requirement;
    const own = { resource: resources[0], keys: { ...sourceKeys(asker.caller, need, undefined, account), ...keys } };
    // The message may show a name that the template leaves to a parameter, or to CloudFormation.
    const said = termsInMessage(need, given, refusal);
    const resource = refusal.target && !link.through && !need.on ? said.resource : own.resource;
    const saidKeys = Object.fromEntries(Object.entries(said.keys).filter(([, value]) => value));
    const ways = [own, { resource, keys: { ...own.keys, ...saidKeys } }];
    return checksOf(deciderFor(seen, candidate, given, asker), { need, requirement }, ways);
  });
  return { ...placed, candidate, checks };
}
