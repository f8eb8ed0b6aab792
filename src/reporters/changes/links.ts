// Words the changes that are no edit of a statement: attachments, boundaries, groups, presence and Kubernetes bindings.
import type { AttachmentChange, BoundaryChange, Effects, OfHolder, PresenceChange } from "../../diff/changes.js";
import { code, codeList, listOf, plural } from "../../support/phrases.js";
import { holdersOf, type Entry } from "./entry.js";
import { actionList, PERMISSIONS, READS, riskOfEntry, servicesOf } from "./lists.js";
import { risksOfAttachment, risksOfBoundary } from "./risks.js";

const MAX_PREFIX = 60;

/** Shortens a long expression for an ARN's partition, so that the policy's name at the end is not cut off. */
function withShortPrefix(arn: string): string {
  const at = arn.lastIndexOf(":iam::");
  return at > MAX_PREFIX ? `${arn.slice(0, MAX_PREFIX)}…${arn.slice(at)}` : arn;
}

function attachmentTitle({ change, name, policyArn, when, swappedWith }: AttachmentChange): string {
  const swap = swappedWith && (change === "gained" ? "attached in place of" : "replaced by");
  const verb = swap ? `${swap} ${codeList(swappedWith, 3)}` : change === "gained" ? "attached" : "detached";
  return `managed policy ${code(name ?? withShortPrefix(policyArn))} ${verb}${when ? ` when ${listOf(when)}` : ""}`;
}

/** How many actions the summary of a managed policy names. */
const EXAMPLES = 3;

/** Sums up the actions that an AWS managed policy adds or takes away: how many, of which services, and the riskiest. */
function summaryOf({ change, actions, entries = [] }: AttachmentChange): Partial<Pick<Entry, "effect" | "harm">> {
  if (!actions) return {};
  const verb = change === "gained" ? "which adds" : "which takes away";
  const ordered = actions.toSorted((a, b) => riskOfEntry(a) - riskOfEntry(b));
  // More actions of the same risk sort first, so that the broadest policy heads its list.
  const harm = riskOfEntry(ordered[0] ?? "") - 1 + 1 / actions.length;
  const isFew = ({ length }: readonly string[]): boolean => length <= EXAMPLES + 1;
  if (isFew(actions)) return { effect: `${verb} ${listOf(ordered.map(code))}`, harm };
  const count = plural(actions.length, "action");
  if (isFew(entries)) return { effect: `${verb} ${count} under ${actionList(entries, Infinity)}`, harm };
  const others = ordered.filter((action) => riskOfEntry(action) < READS);
  const exceptions = others.length > 0 ? ` apart from ${codeList(others, EXAMPLES)}` : "";
  const riskiest = entries.toSorted((a, b) => riskOfEntry(a) - riskOfEntry(b)).slice(0, EXAMPLES);
  const examples =
    others.length <= actions.length / 10 ? `all reads${exceptions}` : `among them ${listOf(riskiest.map(code))}`;
  return { effect: `${verb} ${count} of ${servicesOf(actions)}, ${examples}`, harm };
}

function boundaryTitle({ before, after }: BoundaryChange): string {
  const [was, now] = [codeList(before, 4, "or"), codeList(after, 4, "or")];
  return `permissions boundary ${after.length === 0 ? `${was} removed` : before.length === 0 ? `${now} set` : `${was} replaced by ${now}`}`;
}

function presenceTitle({ of, before, after }: PresenceChange): string {
  const [was, now] = [listOf(before, 4, "or"), listOf(after, 4, "or")];
  const deployed = `${of === undefined ? "" : `${of} `}deployed`;
  if (after.length === 0) return `${deployed} always, and no longer only when ${was}`;
  if (before.length === 0) return `${deployed} only when ${now}`;
  return was === now
    ? `${deployed} when ${now}, whose meaning has changed`
    : `${deployed} when ${now}, and was when ${was}`;
}

/** The harm is that of managing permissions unless `more` says otherwise, since a boundary, group or unseen policy may give anything. */
export function linkEntry(item: OfHolder & { change: Entry["kind"] }, text: string, more: Partial<Entry> = {}): Entry {
  const { change: kind, at } = item;
  const holders = holdersOf([item, ...(item.echoes ?? [])]);
  const lines = at ? [{ ...at, isOld: kind === "lost" }] : [];
  return { kind, holders, lines, text, fullTexts: [], actions: [], risks: [], harm: PERMISSIONS, ...more };
}

export function linkEntries({ attachments, boundaries, memberships, presence, bindings }: Partial<Effects>): Entry[] {
  const now = ({ change }: { change: string }): string => (change === "gained" ? "now" : "no longer");
  const linesOf = ({ at, after }: BoundaryChange): Entry["lines"] => (at ? [{ ...at, isOld: after.length === 0 }] : []);
  return [
    attachments?.map((each) =>
      linkEntry(each, attachmentTitle(each), {
        ...summaryOf(each),
        actions: each.entries ?? [],
        risks: risksOfAttachment(each),
      }),
    ),
    boundaries?.map((each) =>
      linkEntry(each, boundaryTitle(each), { lines: linesOf(each), risks: risksOfBoundary(each) }),
    ),
    memberships?.map((each) => linkEntry(each, `${now(each)} in the group ${code(each.group)}`)),
    presence?.map((each) => linkEntry(each, presenceTitle(each))),
    bindings?.map((each) => linkEntry(each, `${now(each)} bound to ${code(each.subject)}`)),
  ].flatMap((entries) => entries ?? []);
}
