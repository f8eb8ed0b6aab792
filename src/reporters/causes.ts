// Groups the findings that have one cause, so that a report for people tells each cause once, with its places.
import type { Finding } from "../../rules/finding.js";
import { wordingOf } from "../lint/findings.js";
import { collect, groupBy, unique, type Some } from "../support/collections.js";
import { sectionsOf } from "./summary.js";

/**
 * What the findings of one cause share. A repeated statement gives the same words. A generator repeats a pattern with other
 * names in each place, and is mended once, so in a generated file only the kind of message and the actions in it count.
 */
function causeOf(finding: Finding): unknown[] {
  const { cause, policy, messageId, actions } = finding;
  if (cause !== undefined) return [cause];
  const { summary, consequence, help } = wordingOf(finding);
  return policy?.isGenerated
    ? [messageId, actions.filter((action) => summary.includes(action))]
    : [summary, consequence, help, actions];
}

function keyOf(finding: Finding): string {
  return JSON.stringify([finding.rule, finding.severity, finding.crossCheck?.verdict, causeOf(finding)]);
}

/** A key that findings of one cause share, and that takes no wording. */
function roughKeyOf({ rule, severity, cause, policy, actions }: Finding): string {
  return `${rule} ${severity} ${cause ?? (policy?.isGenerated ? "" : actions.join())}`;
}

export function groupByCause(findings: readonly Finding[]): Some<Finding>[] {
  // A report shows few of its findings, so one that no other resembles is not worded just to be counted.
  const groups = [...groupBy(findings, roughKeyOf).values()];
  const alone = new Set(collect(groups, (group) => (group.length === 1 ? group : undefined)));
  return [...groupBy(findings, (finding) => (alone.has(finding) ? finding : keyOf(finding))).values()];
}

/** Groups findings by their statement, with the worst first both among the groups and in each. */
export function groupByStatement(findings: readonly Finding[]): Some<Finding>[] {
  const statementOf = (finding: Finding): unknown =>
    finding.statement ? JSON.stringify([finding.place.file, finding.policy?.index, finding.statement.index]) : finding;
  return [...groupBy(sectionsOf(findings, (finding) => finding).flat(), statementOf).values()];
}

/** The findings of one statement, and a finding for each other statement that has just the same ones. */
export interface Faulted {
  readonly findings: Some<Finding>;
  readonly copies: readonly Finding[];
}

export function faultedStatements(findings: readonly Finding[]): Faulted[] {
  const alike = groupBy(groupByStatement(findings), (own) => own.map(keyOf).join());
  return [...alike.values()].map(([first, ...others]) => ({ findings: first, copies: others.map(([copy]) => copy) }));
}

/** Merges paths that differ in just one folder, as in `sts/{4.10,4.11}/installer.json`. */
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

/** With this many copies of a file, their paths are merged and their lines left out. */
const MANY_COPIES = 3;

/** The findings' places, one text for each file or family of files: `app.yaml:12, 40`, or `sts/{4.10,4.11,4.12}/a.json`. */
export function placesOf(findings: readonly Finding[]): string[] {
  const byFile = groupBy(findings, ({ place }) => place.file);
  const areCopies = byFile.size === findings.length && byFile.size >= MANY_COPIES;
  const merged = areCopies ? compressPaths([...byFile.keys()]) : undefined;
  if (merged && merged.length < byFile.size) return merged;
  return [...byFile].map(([file, own]) => `${file}:${unique(own.map(({ place }) => place.line)).join(", ")}`);
}
