// Words the reasons for leaving a finding. Each gives a cause and then a remedy, which says what the user can do.
import type { Finding, Refusal } from "../../rules/finding.js";
import { wordingOf } from "../lint/findings.js";
import { groupBy } from "../support/collections.js";
import { code, codeList } from "../support/phrases.js";

declare const HAS_REMEDY: unique symbol;

/** Text that completes "Left because ...". Only this file makes one, so that none can lack a remedy. */
export type Reason = string & { readonly [HAS_REMEDY]: true };

/** How a remedy refers to the finding's help. The report of `fix` then says where to read that. */
export const THE_HELP = "the finding's help";

/** The last resort, for an edit that is right but that `fix` cannot write or check. */
export const BY_HAND = `Make the edit by hand, as ${THE_HELP} says`;

export const SPLIT_BY_HAND = `${BY_HAND}, and override each new statement too`;

export const SPELL_OUT = "Spell out the actions that are needed";

/** The remedy for a grant that the user has to write. `where` completes "Add the grant ...". */
export function grantByHand(where: string): string {
  return `Add the grant from ${THE_HELP} ${where}`;
}

/** The remedy for an obstacle that the user can take away, after which the repair may work. */
export function thenRetry(step: string): string {
  return `${step}, and run \`fix\` again`;
}

/** For a finding whose rule offers no repair. The finding's help is then the remedy. */
export function noRepairFor(finding: Finding): Refusal {
  return (
    finding.whyNoRepair ?? {
      cause: "it has no safe automatic repair",
      remedy: unstopped(wordingOf(finding).help) || BY_HAND,
    }
  );
}

/** Drops the full stop from a rule's wording, since the report ends each reason with one. */
export function unstopped(sentence: string): string {
  return sentence.replace(/\.$/, "");
}

export function reasonOf({ cause, remedy }: Refusal): Reason {
  return `${cause}. ${remedy}` as Reason;
}

/** Joins the refusals of a finding's `Action` entries. Each cause is said once, and so is each remedy. */
export function reasonOfEntries(refusals: readonly (readonly [entry: string, refusal: Refusal])[]): Reason {
  // Causes that differ only in naming their own entry are one cause.
  const all = refusals.map(([entry, { cause, remedy }]) => ({
    entry,
    cause: refusals.length > 1 ? cause.replaceAll(code(entry), "the action") : cause,
    remedy,
  }));
  const isMixed = groupBy(all, reasonOf).size > 1;
  const reasons = [...groupBy(all, ({ remedy }) => remedy)].map(([remedy, alike]) => {
    const causes = [...groupBy(alike, ({ cause }) => cause)].map(([cause, own]) => {
      const entries = own.map(({ entry }) => entry);
      return isMixed ? `${cause} (for ${codeList(entries, 2)})` : cause;
    });
    return reasonOf({ cause: causes.join("; "), remedy });
  });
  return reasons.join(". Also, ") as Reason;
}

/** Why a repair waits for flags. `--infer` stands for an inferred repair, and `--widen` for one that adds access. */
export const NEEDS_FLAGS = {
  "--widen": reasonOf({ cause: "the repair adds access", remedy: "That needs `--widen`" }),
  "--infer": reasonOf({ cause: "the repair is inferred from the deployment", remedy: "That needs `--infer`" }),
  "--infer --widen": reasonOf({
    cause: "the repair is inferred from the deployment and adds access",
    remedy: "That needs `--infer --widen`",
  }),
};

/** Joins the reason for leaving a rule's own repair with the reason for leaving the inferred one, if that differs. */
export function withInferred(own: Reason, inferred: Reason | undefined): Reason {
  if (inferred === undefined || inferred === own) return own;
  const [flags] = Object.entries(NEEDS_FLAGS).find(([, reason]) => reason === inferred) ?? [];
  const other = flags
    ? `Or pass ${code(flags)} for a repair that is inferred from the deployment`
    : `The inferred repair is left too, because ${inferred}`;
  return `${own}. ${other}` as Reason;
}
