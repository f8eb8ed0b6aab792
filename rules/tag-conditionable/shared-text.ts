// A module's statement may be deployed for several roles. Gives them all the same advice, since there is only one text to edit.
import { collect, groupBy, type Some } from "../../src/support/collections.js";
import type { Finding } from "../finding.js";
import type { OpenItem, OpenStatement } from "./messages.js";

/** The `tag-conditionable` findings on one statement, for one call of its module or one pass of its loop. */
type Verdict = Some<Finding>;

function itemsOf({ items }: Finding): readonly OpenItem[] {
  return (items ?? []) as readonly OpenItem[];
}

/** Equal for instances of one statement (loop passes, module calls) that report the same actions, so they can share findings. */
function keyOf(verdict: Verdict): string {
  const entries = collect(verdict, itemsOf).map(({ extent, action, guard }) => `${extent?.start} ${action} ${guard}`);
  return entries.sort().join();
}

/** Scores the findings on one loop pass or module call. Calls that a tag condition would break outweigh warnings, then cautions. */
function weigh(verdict: Verdict): number {
  const weights = collect(verdict, (finding) => {
    const { mustNotBeTagged, caution, leniency } = finding.data as OpenStatement;
    const care = mustNotBeTagged.length + Number(caution !== undefined) + Number(!leniency);
    return itemsOf(finding).map(({ stopped }) => (stopped ? 1e6 : 0) + (finding.severity === "info" ? 0 : 1e3) + care);
  });
  return weights.reduce((sum, weight) => sum + weight, 0);
}

/**
 * A statement in a loop or shared module is checked once per instance. This gives every instance the findings of the one that
 * `weigh` scores highest. Each keeps its own policy name and grants. A module that is read without its callers (`isAlone`) may
 * seem to be published only because a caller makes the role, so that reading gives way to the callers'.
 */
export function withOneVerdict(findings: readonly Finding[], isAlone: (finding: Finding) => boolean): Finding[] {
  const verdicts = groupBy(findings, ({ policy, statement }) => `${policy?.index} ${statement?.index}`);
  return collect([...groupBy(verdicts.values(), keyOf).values()], (group) => {
    const informed = group.filter(([first]) => {
      const { isPublished, awaitsCaller } = first.data as OpenStatement;
      return !awaitsCaller && !(isPublished && isAlone(first));
    });
    const best = (informed.length > 0 ? informed : group).reduce((most, each) =>
      weigh(each) > weigh(most) ? each : most,
    );
    return collect(group, (own) => {
      if (weigh(own) === weigh(best)) return own;
      const [{ policy, statement, asTyped, filled }] = own;
      const grants = filled && collect(own, (each) => each.grants);
      return best.map((finding) => ({ ...finding, policy, statement, asTyped, filled, grants }));
    });
  });
}

/** Whether a finding of any rule is one of this rule's that becomes a warning once its unit has a tag condition. */
export function warnsBesideTags({ messageId, data }: Finding): boolean {
  return messageId === "no-tag-condition" && (data as OpenStatement).leniency === "run-time";
}
