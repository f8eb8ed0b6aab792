// Compares a holder that has AWS managed policies. Their statements count as access, but a change that comes from them alone
// is summed up under the attachment, since one such policy may have thousands of actions.
import { differing, type Change } from "../access/compare/changes.js";
import { compareAccess } from "../access/compare/compare.js";
import type { Perspectives } from "../access/compare/perspective.js";
import { entryForId } from "../access/grants/actions.js";
import type { Policy, Statement } from "../policy/model.js";
import { managedPoliciesDate } from "../reference/aws/managed-policies.js";
import { collect, unique } from "../support/collections.js";
import { agree, code, codeList } from "../support/phrases.js";
import { isGain, isLoss, type AccessDiff, type AttachmentChange } from "./changes.js";
import { changesIn, isCertain, listedChanges, type Differences } from "./compare.js";

/** An attachment that only one version has. `policy` is its text, if it is one of AWS's. */
export type Swap = AttachmentChange & { readonly policy?: Policy | undefined };

export interface Holdings {
  readonly role: string;
  /** The comparison of the holder's own statements, without AWS's. */
  readonly own: Differences;
  readonly swaps: readonly Swap[];
  /** All the statements of each version, with AWS's. */
  readonly statements: () => Readonly<Record<"old" | "now", readonly Statement[]>>;
  /** The names of the AWS managed policies that either version has. */
  readonly names: readonly string[];
  readonly perspectives: Perspectives;
}

/** The entry of `Action` by which the policy allows the action. For `NotAction`, that is the action itself. */
function entryAllowing({ statements }: Policy, action: string): string | undefined {
  const allows = statements.filter(({ effect }) => effect === "Allow");
  return collect(allows, (each) => {
    const entry = entryForId(each, action.toLowerCase());
    return entry && (each.actions?.isNegated ? action : entry.written);
  })[0];
}

function withActions({ policy, ...attachment }: Swap, all: readonly Change[]): AttachmentChange {
  if (!policy) return attachment;
  const along = all.filter(({ change }) => (attachment.change === "gained" ? isGain(change) : isLoss(change)));
  const actions = unique(collect(along, (each) => each.actions)).filter((action) => entryAllowing(policy, action));
  const entries = unique(collect(actions, (action) => entryAllowing(policy, action)));
  return { ...attachment, name: policy.supplier?.name, actions, entries };
}

function idleNote({ role, change, name = "" }: AttachmentChange): string {
  return change === "gained"
    ? `${code(role)} gets ${code(name)}, which allows nothing that it could not do before.`
    : `${code(role)} loses ${code(name)}, but can still do all that it allowed.`;
}

/** Keeps the attachments that change access. One that changes none is named by the attachment that it is swapped with, or in a note. */
function withoutIdle(attachments: readonly AttachmentChange[]): Pick<AccessDiff, "attachments" | "notes"> {
  const idle = attachments.filter(({ actions }) => actions?.length === 0);
  const effective = attachments.filter((each) => !idle.includes(each));
  const isSwap = (a: AttachmentChange, b: AttachmentChange): boolean => a.change !== b.change && !!a.name && !!b.name;
  return {
    attachments: effective.map((each) => {
      const swappedWith = collect(idle, (other) => (isSwap(each, other) ? other.name : undefined));
      return swappedWith.length > 0 ? { ...each, swappedWith } : each;
    }),
    notes: idle.filter((each) => !effective.some((other) => isSwap(each, other))).map(idleNote),
  };
}

/** Explains why an edit to the holder's own statements is no change: an AWS managed policy allows those actions anyway. */
function coveredNotes({ role, own, names }: Holdings, all: readonly Change[], held: readonly Statement[]): string[] {
  const changed = new Set(collect(all, ({ actions }) => actions));
  const covered = own.changes.filter(({ actions }) => !actions.some((action) => changed.has(action)));
  const action = covered[0]?.actions[0]?.toLowerCase();
  if (action === undefined) return [];
  const sources = unique(collect(held, (each) => entryForId(each, action) && each.supplier?.name)).filter((name) =>
    names.includes(name),
  );
  const actions = unique(collect(covered, (each) => each.shortActions ?? each.actions));
  const verb = agree(sources, "covers", "cover");
  return [
    `The edit to ${codeList(actions, 3)} changes nothing for ${code(role)}: AWS's ${codeList(sources, 3)} ${verb} that anyway.`,
  ];
}

function dateNote(isDated: boolean): string[] {
  return isDated ? [`AWS's managed policies are as of ${managedPoliciesDate()}.`] : [];
}

export function compareWithAwsPolicies(holdings: Holdings): Partial<AccessDiff> {
  const { role, own, swaps, names, perspectives } = holdings;
  // Terraform's `data.aws_iam_policy` can copy AWS's statements into a policy of the user's.
  const isCopied = own.changes.some(({ before, after }) =>
    [...differing(before, after), ...differing(after, before)].some(({ supplier }) => supplier?.kind === "aws"),
  );
  if (names.length === 0 || (own.changes.length === 0 && !swaps.some(({ policy }) => policy)))
    return {
      ...own,
      notes: [...own.notes, ...dateNote(isCopied)],
      attachments: swaps.map((swap) => withActions({ ...swap, policy: undefined }, [])),
    };
  const { old, now } = holdings.statements();
  const comparison = compareAccess(old, now, perspectives);
  const all = changesIn(role, comparison);
  const isAwsAlone = ({ before, after }: Change): boolean =>
    [...differing(before, after), ...differing(after, before)].every(
      ({ effect, supplier }) => effect === "Allow" && supplier?.kind === "aws" && names.includes(supplier.name),
    );
  // The comparison leaves out a difference that rests on an unknown value, as between `${var.arn}` and AWS's `*`. Such an
  // attachment must not pass as changing nothing, so it is then compared with no statements at all.
  const isSure = isCertain(comparison);
  const alone = ({ change, policy }: Swap): Change[] => {
    const statements = policy?.statements ?? [];
    return changesIn(role, change === "gained" ? compareAccess([], statements) : compareAccess(statements, []));
  };
  // A policy that only denies, such as `AWSDenyAll`, has no summary. What a `Deny` changes is listed action by action.
  const allowing = swaps.filter(({ policy }) => policy?.statements.some(({ effect }) => effect === "Allow") ?? true);
  const { attachments, notes } = withoutIdle(allowing.map((swap) => withActions(swap, isSure ? all : alone(swap))));
  const listed = listedChanges(
    (isSure ? all : swaps.flatMap(alone)).filter((each) => !isAwsAlone(each)),
    comparison,
    own,
    { old, now },
  );
  const covered = swaps.length === 0 && isSure ? coveredNotes(holdings, all, now) : [];
  const isDated = swaps.some(({ policy }) => policy) || covered.length > 0 || isCopied;
  return {
    changes: isSure ? listed : [...own.changes, ...listed],
    attachments,
    uncertain: own.uncertain,
    notes: [...own.notes, ...notes, ...covered, ...dateNote(isDated)],
  };
}
