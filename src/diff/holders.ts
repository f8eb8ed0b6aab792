// Compares the two versions of one holder, or of one policy that nobody holds.
import type { Perspective } from "../access/compare/perspective.js";
import { allOf, canHold, entails, FALSE, negation, TRUE, type Logic } from "../policy/logic.js";
import type { Statement } from "../policy/model.js";
import { ALWAYS, both, type Presence } from "../policy/presence.js";
import { resolvedTree } from "../policy/references.js";
import { isKnown } from "../policy/text.js";
import { unknownsIn } from "../policy/tree.js";
import { collect, groupBy, memoize, unique } from "../support/collections.js";
import { code } from "../support/phrases.js";
import { compareWithAwsPolicies, type Swap } from "./aws-policies.js";
import { dependsAt, mergeDiffs, uncertainAt, type AccessDiff } from "./changes.js";
import { compareStatements, type Differences } from "./compare.js";
import { sayReplacement } from "./uncertain/doubts.js";
import { placed, servicesGovernedBy, type Placed } from "./governed.js";
import { ignoredStatements } from "./ignored-statements.js";
import { compareLinks, comparePresence, logicOfPresence, type SubjectPair } from "./links.js";
import type { Context, Pair } from "./pairing.js";
import type { Side } from "./side.js";
import { awsPoliciesOf, type Held, type Subject } from "./subjects.js";

/** Simplifies deployment conditions: any that `given` implies becomes true, and any that `given` rules out becomes false. */
function assuming(given: Logic, perspective: Perspective): Perspective {
  const logicOf = memoize((label: string): Logic => {
    const logic = perspective.logicOf(label);
    return entails(given, logic) ? TRUE : entails(given, negation(logic)) ? FALSE : logic;
  });
  return given === TRUE ? perspective : { ...perspective, logicOf };
}

/** Whether leaving this role or policy undeployed can only remove access. False for an SCP, a boundary or a standalone `Deny`. */
function onlyGives({ holder, type, policies }: Subject): boolean {
  const allows = ({ policy }: Held): boolean => policy.statements.every(({ effect }) => effect === "Allow");
  return holder !== undefined || (type !== "scp" && type !== "boundary" && policies.every(allows));
}

function isEmpty({ policies, trust, attachments, holder }: Subject): boolean {
  return policies.length + trust.length + attachments.length + (holder?.groups.length ?? 0) === 0;
}

/** If a role's or policy's presence changed, reports that once. Its statements are then compared as if it were deployed. */
function withPresenceApart(
  pair: Pair,
  role: string,
  context: Context,
): SubjectPair & { presence: Partial<AccessDiff> } {
  const { old, now } = pair;
  const { perspectives, isVersions } = context;
  const isApart = [old, now].every((subject) => !subject || onlyGives(subject));
  const [was, is] = (["old", "now"] as const).map((side) =>
    logicOfPresence((isApart && pair[side]?.presence) || ALWAYS, perspectives[side]),
  ) as [Logic, Logic];
  const together = allOf([was, is]);
  const given = canHold(together) ? together : undefined;
  const own = {
    ...perspectives,
    given,
    old: assuming(given ?? was, perspectives.old),
    now: assuming(given ?? is, perspectives.now),
  };
  const kept = (presence: Presence, side: "old" | "now"): Presence =>
    isVersions ? presence.filter((label) => own[side].logicOf(label) !== TRUE) : ALWAYS;
  // A holder that is declared outside this unit exists whenever it is used, so it has no deployment conditions to compare.
  const isDeclared = ({ holder }: Subject): boolean => !holder || holder.declaration !== undefined;
  const isComparable = isApart && isVersions && old && now && !isEmpty(now) && [old, now].every(isDeclared);
  const presence = isComparable
    ? comparePresence({ role, span: now.span, old: [old.presence], now: [now.presence] }, perspectives)
    : {};
  return { ...pair, role, perspectives: own, kept, presence };
}

type Picker = (subject: Subject) => readonly Held[];

function statementsOf(
  pick: Picker,
  compared: SubjectPair,
  ignored?: ReadonlySet<Statement>,
): Record<"old" | "now", Statement[]> {
  const { perspectives, kept } = compared;
  const of = (side: "old" | "now", subject = compared[side]): Statement[] =>
    collect(subject ? pick(subject) : [], ({ policy, presence }) =>
      collect(policy.statements, (statement): Statement | undefined => {
        if (ignored?.has(statement)) return undefined;
        const own = statement.presence.filter((label) => perspectives[side].logicOf(label) !== TRUE);
        const all = both(kept(presence, side), own);
        return all.length + statement.presence.length === 0 ? statement : { ...statement, presence: all };
      }),
    );
  const [old, now] = [of("old"), of("now")];
  // A function's permissions are on the function whatever its name, so a new name changes none of them.
  const isSameTarget = compared.old?.target && compared.old.address === compared.now?.address;
  const resources = isSameTarget ? now[0]?.resources : undefined;
  return { old: resources ? old.map((statement) => ({ ...statement, resources })) : old, now };
}

function compareHeld(name: string, pick: Picker, compared: SubjectPair, context: Context): Differences {
  const placedOn = (side: "old" | "now", subject = compared[side]): Placed[] =>
    (subject ? pick(subject) : []).map(({ policy }) => placed(policy, context[side].deployment));
  const policies = { old: placedOn("old"), now: placedOn("now") };
  const { ignored, notes } = ignoredStatements(name, policies);
  const services = servicesGovernedBy([...policies.old, ...policies.now]);
  const { old, now } = statementsOf(pick, compared, ignored);
  const differences = compareStatements(name, old, now, { ...compared.perspectives, services });
  return { ...differences, notes: [...differences.notes, ...notes] };
}

function compareIdentityPolicies(compared: SubjectPair, swaps: readonly Swap[], context: Context): Partial<AccessDiff> {
  const { role, old, now, perspectives } = compared;
  return compareWithAwsPolicies({
    role,
    own: compareHeld(role, ({ policies }) => policies, compared, context),
    swaps,
    statements: () => statementsOf((subject) => [...subject.policies, ...awsPoliciesOf(subject)], compared),
    names: collect(
      [old, now],
      (subject) => subject && collect(awsPoliciesOf(subject), ({ policy }) => policy.supplier?.name),
    ),
    perspectives,
  });
}

/** Compares a holder's name in AWS. For a user, or a role declared elsewhere, a new name may be a different principal. */
function compareNames(
  { old, now, role }: SubjectPair,
  { doubts, isVersions, pairs, perspectives }: Context,
): Partial<AccessDiff> {
  if (!isVersions || !old?.holder || !now?.holder) return {};
  const [before, after] = [old.holder.deployedName, now.holder.deployedName];
  const isMadeHere = old.type !== "user" && old.holder.declaration && now.holder.declaration;
  if (before && after && !doubts.isSame(before, after)) {
    const cause = `The name of the ${now.type} ${code(role)}: ${sayReplacement([before], [after])}.`;
    if (!isMadeHere)
      return perspectives.aligns
        ? { notes: [`${cause} They were taken to be the same.`] }
        : { uncertain: [dependsAt(after.span, "name", cause)] };
    // If this role now has the AWS name that another role had, anything that uses that name now gets this role's access instead.
    const former = pairs.find(
      (pair) => pair.old !== old && pair.old?.holder?.deployedName?.written === after.written,
    )?.old;
    if (former?.type === now.type && former.holder?.declaration && isKnown(after))
      return {
        uncertain: [
          uncertainAt(
            after.span,
            `${code(role)} now has the name ${code(after.written)}, which ${code(former.name)} had. Whatever uses that name gets other access.`,
          ),
        ],
      };
    if (before.written !== after.written) return { renamed: [role] };
  }
  return {};
}

/** Reports a value such as `local.arn` whose definition changed. `diff OLD NEW` matches values by their text, so would miss it. */
function compareMeanings({ old, now }: Pair, context: Context): Partial<AccessDiff> {
  if (!context.perspectives.aligns || !context.isVersions || !old || !now) return {};
  const meaningsOf = ({ policies, trust, attachments }: Subject, { identities }: Side): Map<string, string> => {
    const nodes = [
      ...[...policies, ...trust].map(({ policy }) => policy.document),
      ...attachments.map(({ arn }) => arn),
    ];
    const bySource = groupBy(
      collect(nodes, (node) => unknownsIn(resolvedTree(node))),
      ({ source }) => source,
    );
    return new Map([...bySource].map(([source, own]) => [source, unique(own.map(identities.ofUnknown)).sort().join()]));
  };
  const before = meaningsOf(old, context.old);
  const changed = [...meaningsOf(now, context.now)].filter(
    ([source, meaning]) => (before.get(source) ?? meaning) !== meaning,
  );
  const cause = (source: string): string =>
    `In ${code(now.name)}, ${code(source)} is written as before, but is now defined otherwise.`;
  return { uncertain: changed.map(([source]) => dependsAt(now.span, source, cause(source))) };
}

/** Whether the role or resource (such as a bucket) that these policies belong to is declared in this version only. */
function isWithItsOwner({ holder, address }: Subject, { deployment, addresses, rename }: Side, other: Side): boolean {
  if (holder) return holder.declaration !== undefined;
  const others = new Set([...other.addresses].map(other.rename));
  const isOnlyHere = (instance: string): boolean => {
    const block = instance.replace(/\[[^\]]*\]$/, "");
    return addresses.has(block) && !others.has(rename(block));
  };
  const resourcePolicy = deployment.resourcePolicies.find(({ name }) => rename(name) === address);
  if (!resourcePolicy) return false;
  if (!/policy$/i.test(resourcePolicy.type)) return isOnlyHere(resourcePolicy.name);
  const targets = resourcePolicy.subjects.map(({ unknowns }) => unknowns[0]?.refersTo?.address ?? "");
  return targets.length > 0 && targets.every(isOnlyHere);
}

/** Drops changes to a `Deny` that is added or removed together with its role or resource, since no existing access changes. */
function withoutOwnDenies(diff: AccessDiff, { old, now }: Pair, context: Context): AccessDiff {
  const only = old ?? now;
  if (!only || (old && now) || !context.isVersions) return diff;
  if (!(now ? isWithItsOwner(only, context.now, context.old) : isWithItsOwner(only, context.old, context.now)))
    return diff;
  return {
    ...diff,
    changes: diff.changes.filter(({ before, after }) => [...before, ...after].some(({ effect }) => effect === "Allow")),
  };
}

/** Compares what two roles allow, which need not be versions of one role. Their names and trust policies do not count. */
export function compareRoles(pair: Pair, name: string, context: Context): AccessDiff {
  const compared = withPresenceApart(pair, name, context);
  const links = compareLinks(compared, context);
  return mergeDiffs([compareIdentityPolicies(compared, links.swaps, context), ...links.diffs]);
}

export function compareSubjects(pair: Pair, context: Context): AccessDiff {
  const name = (pair.now ?? pair.old)?.name ?? "";
  const compared = withPresenceApart(pair, name, context);
  const links = compareLinks(compared, context);
  const diff = mergeDiffs([
    compareIdentityPolicies(compared, links.swaps, context),
    compareHeld(`${name}/trust`, ({ trust }) => trust, compared, context),
    compared.presence,
    ...links.diffs,
    compareNames(compared, context),
    compareMeanings(pair, context),
  ]);
  return withoutOwnDenies(diff, pair, context);
}
