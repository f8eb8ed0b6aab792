// The sentences that close a report, in any format.
import { SEVERITIES } from "../../rules/rule.js";
import type { CrossCheck, Detection } from "../lint/detection.js";
import { NO_POLICY } from "../workspace/load.js";
import type { Outcome } from "../lint/outcome.js";
import { distinctPolicies } from "../lint/report.js";
import { POLICY_KINDS } from "../policy/model.js";
import { groupBy } from "../support/collections.js";
import { grouped, listOf, plural } from "../support/phrases.js";
import { isVisible, type View } from "./view.js";

/** "2 errors and 1 warning" */
export function countBySeverity(detections: readonly Detection[]): string {
  const groups = groupBy(detections, ({ severity }) => severity);
  return listOf(
    SEVERITIES.flatMap((severity) => {
      const count = groups.get(severity)?.length;
      return count ? [plural(count, severity, severity === "info" ? "info" : undefined)] : [];
    }),
  );
}

export function checkedSentence({ files }: Outcome): string {
  const policies = files.flatMap(distinctPolicies);
  const byKind = groupBy(policies, ({ kind }) => kind);
  const kinds = POLICY_KINDS.filter((kind) => byKind.has(kind)).map(
    (kind) => `${grouped(byKind.get(kind)?.length ?? 0)} ${kind}`,
  );
  const linted = plural(files.filter(({ status }) => status === "linted").length, "file");
  return `Checked ${plural(policies.length, "policy", "policies")} in ${linted}${kinds.length > 0 ? ` (${kinds.join(", ")})` : ""}.`;
}

/** Whatever was skipped, suppressed, hidden or not worked out. */
export function notShown({ files, detections, suppressed, baselined }: Outcome, view: View): string[] {
  const skipped = files.filter(({ status }) => status === "skipped");
  const empty = skipped.filter(({ reason }) => reason === NO_POLICY).length;
  const unresolved = files.flatMap(distinctPolicies).reduce((sum, policy) => sum + policy.unresolved.length, 0);
  const counts: [count: number, noun: string, rest: string][] = [
    [
      detections.filter((detection) => !isVisible(detection, view)).length,
      "info finding",
      "hidden (`--verbose` shows them)",
    ],
    [suppressed, "finding", "suppressed"],
    [baselined, "finding", "in the baseline"],
    [unresolved, "value", `not known until deployment${view.isVerbose ? "" : " (`--verbose` lists them)"}`],
    [empty, "file", "skipped for holding no policy"],
    [skipped.length - empty, "file", "ignored by the configuration"],
    [files.filter(({ status }) => status === "failed").length, "file", "could not be read"],
  ];
  return counts.filter(([count]) => count > 0).map(([count, noun, rest]) => `${plural(count, noun)} ${rest}`);
}

const VERDICTS = {
  confirmed: "Access Analyzer confirms this",
  "not-reported": "Access Analyzer has a narrower check for this, and was silent",
  "not-covered": "Access Analyzer has no check for this",
  "not-checked": "Access Analyzer did not check this",
};

export function verdictSentence({ verdict, reason }: CrossCheck): string {
  return `${VERDICTS[verdict]}${reason ? `: ${reason}` : ""}.`;
}

/** A finding that several files share is shown once. */
export function groupIdentical(detections: readonly Detection[]): [Detection, ...Detection[]][] {
  const identity = ({
    rule,
    severity,
    summary,
    consequence,
    help,
    statement,
    actions,
    crossCheck,
  }: Detection): string =>
    [rule, severity, summary, consequence, help, statement?.sid?.written, actions, crossCheck?.verdict].join("\n");
  // Two like findings in one file are two things to change.
  const seen = new Map<string, number>();
  return [
    ...groupBy(detections, (detection) => {
      const key = identity(detection);
      const inFile = `${detection.source.path}\n${key}`;
      seen.set(inFile, (seen.get(inFile) ?? 0) + 1);
      return `${seen.get(inFile) ?? 0}\n${key}`;
    }).values(),
  ];
}

/** `sts/{4.10,4.11}/installer.json`, for paths that differ in one folder. */
export function compressPaths(paths: readonly string[]): string[] {
  const stepsOf = paths.map((path) => path.split("/"));
  const depth = stepsOf.reduce((most, steps) => Math.max(most, steps.length), 0);
  const byStep = Array.from({ length: depth }, (_, index) =>
    [...groupBy(stepsOf, (steps) => (index < steps.length - 1 ? steps.with(index, "") : steps).join("/")).values()].map(
      (group) =>
        (group.length > 1 ? group[0].with(index, `{${group.map((steps) => steps[index]).join(",")}}`) : group[0]).join(
          "/",
        ),
    ),
  );
  return byStep.toSorted((a, b) => a.length - b.length)[0] ?? [];
}
