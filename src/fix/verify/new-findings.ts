// What an edit adds to a file's findings.
import type { Finding } from "../../../rules/finding.js";
import { compareWithRecords } from "../../lint/compare-records.js";
import { recordOf, typedRecordsOf, type FindingRecord } from "../../lint/records.js";
import { collect, groupBy, unique } from "../../support/collections.js";

function groupOf({ policy, rule, subject }: FindingRecord): string {
  return JSON.stringify([policy, rule, subject]);
}

export function newWarnings(before: readonly Finding[], after: readonly Finding[]): Finding[] {
  const records = before.map((finding) => recordOf(finding, ""));
  const [unchanged, groups] = [new Set(records.map((record) => JSON.stringify(record))), groupBy(records, groupOf)];
  // Splitting a statement repeats what is wrong with its resources and conditions, which is nothing new.
  return after.filter((finding) => {
    const record = recordOf(finding, "");
    if (finding.severity === "info" || unchanged.has(JSON.stringify(record))) return false;
    const like = collect(unique([record, ...typedRecordsOf(finding, "")].map(groupOf)), (group) => groups.get(group));
    return compareWithRecords([finding], like, () => "").fresh.length > 0;
  });
}
