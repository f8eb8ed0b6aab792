// Advice on a statement must suit every unit that deploys its text, although each unit is judged by itself.
import { collect, groupBy, type Some } from "../../src/support/collections.js";
import type { Finding } from "../finding.js";
import type { OpenItem, OpenStatement } from "./open.js";

/** This rule's findings on one reading of one statement. */
type Verdict = Some<Finding>;

function itemsOf({ items }: Finding): readonly OpenItem[] {
  return (items ?? []) as readonly OpenItem[];
}

/** Two readings with the same key leave the same entries open, so their verdicts differ only by who holds them. */
function keyOf(verdict: Verdict): string {
  const entries = collect(verdict, itemsOf).map(({ extent, action, guard }) => `${extent?.start} ${action} ${guard}`);
  return entries.sort().join();
}

/** Most weight goes to a call that a tag would stop, then to a warning, and then to advice that is more cautious. */
function weigh(verdict: Verdict): number {
  const weights = collect(verdict, (finding) => {
    const { mustNotBeTagged, caution, provisioning } = finding.data as OpenStatement;
    const care = mustNotBeTagged.length + Number(caution !== undefined) + Number(!provisioning);
    return itemsOf(finding).map(({ stopped }) => (stopped ? 1e6 : 0) + (finding.severity === "info" ? 0 : 1e3) + care);
  });
  return weights.reduce((sum, weight) => sum + weight, 0);
}

/** `findings` are about the text of one statement. Each reading gets the weightiest verdict, and keeps its own name and grants. */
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
