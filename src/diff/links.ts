// Compares what a holder refers to by name: managed policies, its boundary, its groups, and statements from elsewhere.
import { compareAccess } from "../access/compare/compare.js";
import { mayBeSameLogic } from "../access/compare/doubts.js";
import type { Perspective, Perspectives } from "../access/compare/perspective.js";
import type { Attachment, Holder } from "../deployment/model.js";
import { derivationOfText } from "../policy/derive.js";
import { allOf, anyOf, canHold, entails, testsIn, TRUE, type Logic } from "../policy/logic.js";
import type { Policy, Value } from "../policy/model.js";
import { both, type Presence } from "../policy/presence.js";
import { plainText, type Text } from "../policy/text.js";
import { isOpaque, itemsOf, valueAt } from "../policy/tree.js";
import { collect, groupBy, unique, type Some } from "../support/collections.js";
import { UNKNOWN } from "../support/masks.js";
import { code, codeList, listOf } from "../support/phrases.js";
import { placeOf, type Span } from "../support/source.js";
import type { Swap } from "./aws-policies.js";
import { dependsAt, isGain, isLoss, type AccessDiff, type BoundaryChange, type Line } from "./changes.js";
import { changesIn, isCertain } from "./compare.js";
import { sayCondition } from "./deployed-when.js";
import { sayOtherCondition, sayReplacement } from "./uncertain/doubts.js";
import type { Versions } from "./uncertain/edits.js";
import { sayLogic, written } from "./uncertain/expressions.js";
import type { Context, Pair } from "./pairing.js";
import type { Side } from "./side.js";
import type { Subject } from "./subjects.js";

export function logicOfPresence(presence: Presence, { logicOf }: Perspective): Logic {
  return allOf(presence.map(logicOf));
}

/** A role (or its attachment, boundary or group membership) that is in both versions, and when each version deploys it. */
interface Deployed {
  readonly role: string;
  /** Names the attachment, boundary or group membership for the report. Undefined if this is about the role itself. */
  readonly of?: string | undefined;
  readonly span: Span;
  /** When each version deploys it: a list of alternatives, each a set of template conditions that must all be true. */
  readonly old: readonly Presence[];
  readonly now: readonly Presence[];
  /** True for something that takes access away, such as a boundary: deploying it in more cases narrows access. */
  readonly isLimit?: boolean | undefined;
}

function lineOf(span: Span): Line {
  const { file, line } = placeOf(span);
  return { file, line };
}

/** Each version's conditions in words, without those that both versions always need. An empty list means "always". */
function sayDifference(ways: Versions<readonly Presence[]>, perspectives: Perspectives): [string[], string[]] {
  const isShared = ({ key }: Logic): boolean =>
    (["old", "now"] as const).every((side) =>
      ways[side].every((presence) => presence.some((label) => perspectives[side].logicOf(label).key === key)),
    );
  const [old, now] = (["old", "now"] as const).map((side) => {
    const { logicOf } = perspectives[side];
    const own = ways[side].map((presence) => presence.filter((label) => !isShared(logicOf(label))));
    const logic = anyOf(own.map((presence) => logicOfPresence(presence, perspectives[side])));
    const typed = entails(TRUE, logic) ? [] : unique(own.map((presence) => listOf(presence.map(sayCondition))));
    return { typed, meant: typed.length > 0 ? sayLogic(logic) : undefined };
  });
  // A condition that was defined anew, such as `IsProd`, has the same name in both versions, so its meaning is given.
  const isRedefined = old?.typed.join() === now?.typed.join();
  const say = (side: typeof old): string[] => (isRedefined && side?.meant ? [side.meant] : (side?.typed ?? []));
  return [say(old), say(now)];
}

/** Reports a role, attachment, boundary or membership whose deployment condition changed, as from `IsProd` to always. */
export function comparePresence(
  { role, of, span, old, now, isLimit = false }: Deployed,
  perspectives: Perspectives,
): Partial<AccessDiff> {
  const was = anyOf(old.map((presence) => logicOfPresence(presence, perspectives.old)));
  const is = anyOf(now.map((presence) => logicOfPresence(presence, perspectives.now)));
  const { given = TRUE } = perspectives;
  const [isKept, addsNothing] = [entails(allOf([given, was]), is), entails(allOf([given, is]), was)];
  if (isKept && addsNothing) return {};
  const earlier = new Set(testsIn(was).map(({ subject }) => subject));
  const shared = new Set(
    testsIn(is)
      .map(({ subject }) => subject)
      .filter((subject) => earlier.has(subject)),
  );
  if (!isKept && !addsNothing && mayBeSameLogic(was, is, shared)) {
    const what = of ? `The ${of} of ${code(role)}` : code(role);
    return { uncertain: [dependsAt(span, "presence", `${what} ${sayOtherCondition(was, is)}.`)] };
  }
  const change = isKept === addsNothing ? "changed" : isKept === isLimit ? "narrowed" : "widened";
  const [before, after] = sayDifference({ old, now }, perspectives);
  return { presence: [{ change, role, of, before, after, at: lineOf(span) }] };
}

/** A role's or user's reference to a managed policy, boundary, group or outside statements. The same `key` means the same one. */
interface Link {
  readonly key: string;
  readonly text: Text;
  readonly span: Span;
  readonly presence: Presence;
  /** True if this template or module declares the policy. Two such policies with different keys are surely not the same. */
  readonly isOwn?: boolean;
  /** The text of the managed policy, if we have it. */
  readonly policies?: readonly Policy[];
}

/** The old and new version of a role or policy. `kept` removes `IsProd` from a presence if the role itself exists only in prod. */
export interface SubjectPair extends Pair {
  readonly role: string;
  readonly perspectives: Perspectives;
  readonly kept: (presence: Presence, side: "old" | "now") => Presence;
}

const AWS_MANAGED = new RegExp(`^(?:(?:arn:[^:]*:iam::aws:policy|${UNKNOWN})/(?:.*/)?)?([\\w+=,.@-]+)$`);

/** Keys a name that may be one of AWS's by that name alone, since SAM accepts a bare name and ARNs write the partition in many ways. */
function linkTo(arn: Value, presence: Presence, { identities }: Side): Link {
  const key = AWS_MANAGED.exec(arn.masked)?.[1] ?? identities.of(derivationOfText(arn));
  return { key, text: arn, span: arn.span, presence };
}

function linkOf({ kind, policies, presence }: Attachment, arn: Value, side: Side): Link {
  const link = { ...linkTo(arn, presence, side), policies };
  return kind === "aws" || kind === "generated" ? { ...link, key: `AWS ${policies[0]?.supplier?.name ?? ""}` } : link;
}

function attachmentsOf({ attachments }: Subject, side: Side): Link[] {
  return attachments.map((each) => linkOf(each, each.arn, side));
}

function boundariesOf({ holder }: Subject, side: Side): Link[] {
  return collect(holder?.boundaries ?? [], (boundary) => {
    const { arn, address } = boundary;
    if (!arn || !side.includes(arn.span)) return undefined;
    const link = linkOf(boundary, arn, side);
    return address === undefined ? link : { ...link, key: side.rename(address), isOwn: true };
  });
}

function openStatementsOf({ policies, trust }: Subject, side: Side): Link[] {
  return [...policies, ...trust].flatMap(({ policy: { document }, presence }) =>
    (isOpaque(document) ? [document] : itemsOf(valueAt(document, "Statement")))
      .filter(isOpaque)
      .map((text) => linkTo(text, both(presence, text.presence), side)),
  );
}

interface Differences {
  readonly gone: Link[];
  readonly come: Link[];
  readonly diffs: Partial<AccessDiff>[];
}

class Links {
  constructor(
    private readonly compared: SubjectPair,
    private readonly context: Context,
  ) {}

  attachments(): { swaps: Swap[]; diffs: Partial<AccessDiff>[] } {
    const { role } = this.compared;
    const { gone, come, diffs } = this.compare(attachmentsOf, "managed policy");
    const told = (links: readonly Link[], change: "gained" | "lost"): Swap[] =>
      links.map(({ text, presence, policies, span }) => {
        const when = this.compared.kept(presence, change === "gained" ? "now" : "old").map(sayCondition);
        return {
          change,
          role,
          policyArn: text.written,
          policy: policies?.[0],
          at: lineOf(span),
          ...(when.length > 0 && { when }),
        };
      });
    return { diffs, swaps: [...told(come, "gained"), ...told(gone, "lost")] };
  }

  /** Compares permissions boundaries. Removing a boundary widens a role's access, though none of its policies change. */
  boundaries(): Partial<AccessDiff>[] {
    const { role, old, now } = this.compared;
    if (!old?.holder?.declaration || !now?.holder?.declaration) return [];
    const { gone, come, diffs } = this.compare(boundariesOf, "permissions boundary", true);
    if (come.length + gone.length === 0) return diffs;
    const [before = [], after = []] = [gone, come].map((links) => unique(links.map(({ text }) => text.written)).sort());
    const change = after.length === 0 ? "widened" : before.length === 0 ? "narrowed" : this.replacement(gone, come);
    const note = `The boundary of ${code(role)} is now ${codeList(after)}, which allows the same as ${codeList(before)}.`;
    const at = lineOf((come[0] ?? gone[0] ?? now).span);
    return [...diffs, change ? { boundaries: [{ change, role, before, after, at }] } : { notes: [note] }];
  }

  /** How a boundary's replacement changes what it allows, or undefined if not at all. It is `changed` unless we have both texts. */
  private replacement(gone: readonly Link[], come: readonly Link[]): BoundaryChange["change"] | undefined {
    const { role, perspectives, kept } = this.compared;
    const [old, now] = [gone, come].map(([link, ...others], index) => {
      const isFirm =
        link?.policies?.length && others.length === 0 && kept(link.presence, index ? "now" : "old").length === 0;
      const isWhole = link?.policies?.every(
        ({ openStatements, presence }) => openStatements.length + presence.length === 0,
      );
      return isFirm && isWhole ? link.policies.flatMap(({ statements }) => statements) : undefined;
    });
    const comparison = old && now && compareAccess(old, now, perspectives);
    if (!comparison || !isCertain(comparison)) return "changed";
    const kinds = changesIn(role, comparison).map(({ change }) => change);
    const [gains, loses] = [kinds.some(isGain), kinds.some(isLoss)];
    return gains && loses ? "changed" : gains ? "widened" : loses ? "narrowed" : undefined;
  }

  memberships(): Partial<AccessDiff>[] {
    const { role } = this.compared;
    // A group's old and new versions share one key, so that renaming a group does not look like a change of membership.
    const keyOf = (group: Holder): string | undefined => {
      const pair = this.context.pairs.find(({ old, now }) => old?.holder === group || now?.holder === group);
      return pair && `${pair.old?.address ?? ""} ${pair.now?.address ?? ""}`;
    };
    const groupsOf = ({ holder, span }: Subject): Link[] =>
      (holder?.groups ?? []).map((membership) => ({
        key: keyOf(membership.group) ?? membership.group.name,
        text: plainText(membership.group.name),
        span: membership.span ?? span,
        presence: membership.presence,
      }));
    const { gone, come, diffs } = this.compare(groupsOf, "membership of");
    const told = (links: readonly Link[], change: "gained" | "lost"): AccessDiff["memberships"] =>
      links.map(({ text, span }) => ({ change, role, group: text.written, at: lineOf(span) }));
    return [...diffs, { memberships: [...told(come, "gained"), ...told(gone, "lost")] }];
  }

  openStatements(): Partial<AccessDiff>[] {
    const { role } = this.compared;
    const { gone, come, diffs } = this.compare(openStatementsOf, "source of statements");
    const told = (links: readonly Link[], verb: string): AccessDiff["uncertain"] => {
      const names = codeList(unique(links.map(({ text }) => written(derivationOfText(text)) ?? text.written)), 3);
      const cause = `${code(role)} ${verb} the statements in ${names}, which are not known until deployment.`;
      return links.slice(0, 1).map(({ span }) => dependsAt(span, verb, cause));
    };
    return [...diffs, { uncertain: [...told(come, "now has"), ...told(gone, "no longer has")] }];
  }

  private compare(linksOf: (subject: Subject, side: Side) => Link[], noun: string, isLimit = false): Differences {
    const { context, compared } = this;
    const { role, perspectives, kept } = compared;
    const linksOn = (side: "old" | "now"): Map<string, Some<Link>> => {
      const subject = compared[side];
      const mayBeThere = ({ presence }: Link): boolean =>
        canHold(allOf([perspectives.given ?? TRUE, logicOfPresence(presence, perspectives[side])]));
      return groupBy(subject ? linksOf(subject, context[side]).filter(mayBeThere) : [], ({ key }) => key);
    };
    const [old, now] = [linksOn("old"), linksOn("now")];
    const diffs = collect([...now], ([key, links]) => {
      const [before, [{ text, span }]] = [old.get(key), links];
      const ways = {
        old: before?.map(({ presence }) => kept(presence, "old")) ?? [],
        now: links.map(({ presence }) => kept(presence, "now")),
      };
      return (
        before && comparePresence({ role, of: `${noun} ${code(text.written)}`, span, isLimit, ...ways }, perspectives)
      );
    });
    const onlyIn = (side: typeof old, other: typeof old): Link[] =>
      collect([...side], ([key, [first]]) => (other.has(key) ? undefined : first));
    const [gone, come] = [onlyIn(old, now), onlyIn(now, old)];
    const mayBeSame = (a: Link, b: Link): boolean =>
      !(a.isOwn && b.isOwn) && (a.text.written === b.text.written || context.doubts.mayBeSame(a.text, b.text));
    const replaced = gone.filter((before) => come.some((after) => mayBeSame(before, after)));
    const replacing = come.filter((after) => replaced.some((before) => mayBeSame(before, after)));
    const [first] = replacing;
    if (first) {
      const texts = (links: readonly Link[]): Text[] => links.map(({ text }) => text);
      const cause = `For the ${noun} ${noun.endsWith(" of") ? "" : "of "}${code(role)}, ${sayReplacement(texts(replaced), texts(replacing))}.`;
      // `diff OLD NEW` takes `var.a` and a `var.b` in its place as equal, unless one deployment was edited to compute the new value.
      const isAssumed =
        perspectives.aligns &&
        !(context.isVersions && replacing.some(({ text }) => text.unknowns.some(({ isComputed }) => isComputed)));
      diffs.push(
        isAssumed
          ? { notes: [`${cause} They were taken to be the same.`] }
          : { uncertain: [dependsAt(first.span, noun, cause)] },
      );
    }
    return {
      gone: gone.filter((link) => !replaced.includes(link)),
      come: come.filter((link) => !replacing.includes(link)),
      diffs,
    };
  }
}

/** The attachments that only one version has are returned apart, as `swaps`, since what they change depends on the statements. */
export function compareLinks(compared: SubjectPair, context: Context): { swaps: Swap[]; diffs: Partial<AccessDiff>[] } {
  const links = new Links(compared, context);
  const { swaps, diffs } = links.attachments();
  return { swaps, diffs: [...diffs, ...links.boundaries(), ...links.memberships(), ...links.openStatements()] };
}
