// The sentences for an action that fits no resource of its statement.
import { collect, unique, type Some } from "../../src/support/collections.js";
import { agree, code, codeList, listOf } from "../../src/support/phrases.js";
import { actionsIn, typesIn } from "../finding.js";
import type { Messages } from "../rule.js";
import { citeEach, type AffectedItem } from "../shared/helpers.js";
import { sayMoves, type Advised } from "../shared/remedies.js";
import { UNUSED_MESSAGES } from "./unused.js";

export interface Dead {
  readonly isDeny: boolean;
  readonly isGrantedElsewhere: boolean;
  /** The corrected ARN, if the statement has a misspelt resource that was meant for these actions. */
  readonly corrected: string | undefined;
  readonly doubt: string | undefined;
}

export interface Unmatched extends AffectedItem {
  /** The ARN formats that the action takes, written in the style of the statement's own ARNs. */
  readonly forms: readonly string[];
  /** Real ARNs that the action takes, quoted in the file's syntax. */
  readonly candidates: readonly string[];
  readonly advice: Advised["advice"] | undefined;
}

function harmOf({ isDeny, isGrantedElsewhere, doubt }: Dead, them: string): string {
  return (
    doubt ??
    `This statement never ${isDeny ? "denies" : "allows"} ${them}${isGrantedElsewhere ? ", though another does" : ""}.`
  );
}

/** What the actions need in `Resource`: real ARNs if there are any, or else their formats. */
function needOf(items: readonly Unmatched[]): string {
  const candidates = unique(collect(items, (item) => item.candidates));
  // Put the shortest ARN format first: a bucket is likelier to be meant than an access point.
  const forms = unique(collect(items, (item) => item.forms)).sort((a, b) => a.length - b.length);
  if (candidates.length > 0) return listOf(candidates, 3, "or");
  return forms.length > 0 ? `an ARN of the form ${codeList(forms, 3, "or")}` : '`"Resource": "*"`';
}

function helpFor({ corrected, isGrantedElsewhere, doubt }: Dead, items: Some<Unmatched>): string {
  if (corrected) return `Write ${code(corrected)}.`;
  const advised = collect(items, ({ action, advice }) => advice && { action, advice });
  const them = agree(actionsIn(items), "it", "them");
  if (advised.length < items.length)
    return items[0].forms.length > 0
      ? `List ${needOf(items)}, or remove ${them}.`
      : `Move ${them} to a statement with ${needOf(items)}, or remove ${them} if nothing needs ${them}.`;
  const removed = items.filter(({ advice }) => advice?.to.kind === "nowhere");
  if (removed.length === 0 || (isGrantedElsewhere && !doubt)) return sayMoves(advised);
  const names = actionsIn(removed);
  const subject = removed.length < items.length ? codeList(names, 3) : agree(names, "it", "they");
  return `${sayMoves(advised)} If ${subject} ${agree(names, "is", "are")} needed, allow ${agree(names, "it", "them")} on ${needOf(removed)}.`;
}

export const MESSAGES = {
  ...UNUSED_MESSAGES,
  "takes-only-star"(data: Dead, items: Some<Unmatched>) {
    const names = actionsIn(items);
    return {
      summary: `${codeList(names, 3)} ${agree(names, "takes", "take")} only \`*\`, but the statement lists ARNs.`,
      consequence: harmOf(data, agree(names, "it", "them")),
      help: helpFor(data, items),
      citations: citeEach(items),
    };
  },
  "takes-other-types"(data: Dead, items: Some<Unmatched>) {
    const names = actionsIn(items);
    return {
      summary: `${codeList(names, 3)} ${agree(names, "acts", "act")} on ${codeList(typesIn(items), 3, "or")}, which no resource of the statement can be.`,
      consequence: harmOf(data, agree(names, "it", "them")),
      help: helpFor(data, items),
      citations: citeEach(items),
    };
  },
} satisfies Messages;
