// Makes the findings on one statement agree when several units deploy it, since one edit must suit all its holders.
import { collect, groupBy, type Some } from "../../src/support/collections.js";
import type { Finding } from "../finding.js";
import type { OpenItem, OpenStatement } from "./messages.js";

/** The `tag-conditionable` findings on one statement, as one caller or instance deploys it. */
type Verdict = Some<Finding>;

function itemsOf({ items }: Finding): readonly OpenItem[] {
  return (items ?? []) as readonly OpenItem[];
}

/** Equal for verdicts on the same open entries, which can then differ only because of who holds the statement. */
function keyOf(verdict: Verdict): string {
  const entries = collect(verdict, itemsOf).map(({ extent, action, guard }) => `${extent?.start} ${action} ${guard}`);
  return entries.sort().join();
}

/** Ranks a verdict: first by calls that a tag condition would break, then by warnings, then by how cautious its advice is. */
function weigh(verdict: Verdict): number {
  const weights = collect(verdict, (finding) => {
    const { mustNotBeTagged, caution, provisioning } = finding.data as OpenStatement;
    const care = mustNotBeTagged.length + Number(caution !== undefined) + Number(!provisioning);
    return itemsOf(finding).map(({ stopped }) => (stopped ? 1e6 : 0) + (finding.severity === "info" ? 0 : 1e3) + care);
  });
  return weights.reduce((sum, weight) => sum + weight, 0);
}

/** Gives every deployed copy of one statement the highest-ranked verdict. Each copy keeps its own policy name and grants. */
export function withOneVerdict(findings: readonly Finding[]): Finding[] {
  const verdicts = groupBy(findings, ({ policy, statement }) => `${policy?.index} ${statement?.index}`);
  return collect([...groupBy(verdicts.values(), keyOf).values()], (group) => {
    const best = group.reduce((most, each) => (weigh(each) > weigh(most) ? each : most));
    return collect(group, (own) => {
      if (weigh(own) === weigh(best)) return own;
      const [{ policy, statement, asTyped, filled }] = own;
      const grants = filled && collect(own, (each) => each.grants);
      return best.map((finding) => ({ ...finding, policy, statement, asTyped, filled, grants }));
    });
  });
}
