// What to try for one finding, and what to try next when that fails.
import { groupBy } from "../../support/collections.js";
import { codeList } from "../../support/phrases.js";
import type { Unfixable } from "../edit/edit.js";

export interface Step {
  /** For a tag repair, the entries to confine, as they are written. */
  readonly entries?: readonly string[];
  /** It is tried only to learn whether it is safe, and is not kept. */
  readonly isProbe?: boolean;
}

/** Is told what stopped each step, which for a probe may be nothing. It returns why the finding is left. */
export type Steps = Generator<Step, string, readonly Unfixable[]>;

export function* onlyStep(): Steps {
  const [obstacle] = yield {};
  return obstacle?.message ?? "";
}

/** Repairs as many of the entries as it safely can. `reasons` starts with those for which there is no plan. */
export function* entrySteps(entries: readonly string[], reasons: Map<string, string>): Steps {
  const remaining = (): string[] => entries.filter((entry) => !reasons.has(entry));
  for (let tried = remaining(); tried.length > 0; tried = remaining()) {
    const obstacles = yield { entries: tried };
    // Where room has run out, repairing a few would leave the statement split for little gain.
    const isWorthProbing = tried.length > 1 && !obstacles.some(({ about }) => about.isTooLarge);
    for (const { message, about } of obstacles)
      for (const entry of about.entries ?? []) if (!reasons.has(entry)) reasons.set(entry, message);
    if (remaining().length < tried.length) continue;
    for (const entry of isWorthProbing ? tried : []) {
      const [obstacle] = yield { entries: [entry], isProbe: true };
      if (obstacle) reasons.set(entry, obstacle.message);
    }
    if (remaining().length < tried.length) continue;
    for (const entry of tried) reasons.set(entry, obstacles[0]?.message ?? "");
  }
  const byReason = [...groupBy(entries, (entry) => reasons.get(entry) ?? "")];
  return byReason
    .map(([reason, own]) => (byReason.length > 1 ? `for ${codeList(own, 2)}, ${reason}` : reason))
    .join("; ");
}
