// What reports of findings share in every format: how findings are grouped and ordered, and the closing sentences.
import { SEVERITIES, type CrossCheck, type Finding } from "../../rules/finding.js";
import { EXPECT_PREFIX } from "../../rules/expect.js";
import { HOUSE_PREFIX } from "../../rules/house/messages.js";
import type { LintResult } from "../lint/outcome.js";
import { POLICY_KINDS } from "../policy/model.js";
import { compareText, groupBy, unique, uniqueBy, type Some } from "../support/collections.js";
import { agree, code, codeList, grouped, listOf, plural } from "../support/phrases.js";
import { DANGLING, IGNORED, NO_POLICY } from "../workspace/files.js";
import { isVisible, type View } from "./view.js";

/** Rules listed first within a severity: they find policies that cannot be deployed, give everything away or cannot work. */
const GRAVEST_RULES = ["policy-grammar", "privilege-escalation", "passrole-service", "kms-create-grant"];
const MILDEST_RULE = "tag-conditionable";

function rankOf(rule: string): number {
  // Expectations and house rules come before all built-in rules, because the team wrote them and so cares most about them.
  if (rule.startsWith(EXPECT_PREFIX)) return -2;
  if (rule.startsWith(HOUSE_PREFIX)) return -1;
  const rank = GRAVEST_RULES.indexOf(rule);
  return rank >= 0 ? rank : GRAVEST_RULES.length + Number(rule === MILDEST_RULE);
}

/** Groups items into one section for each severity and rule, the most serious first. Items keep their order in a section. */
export function sectionsOf<T>(items: readonly T[], findingOf: (item: T) => Finding): Some<T>[] {
  const sections = groupBy(items, (item) => `${findingOf(item).severity} ${findingOf(item).rule}`);
  return [...sections.values()].sort(([first], [second]) => {
    const [a, b] = [findingOf(first), findingOf(second)];
    return (
      SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
      rankOf(a.rule) - rankOf(b.rule) ||
      compareText(a.rule, b.rule)
    );
  });
}

/**
 * Formats one item from each section in turn until the report has `lines` lines. Every section gets at least one item.
 * Items that do not fit are never formatted, which saves most of the work of a long report.
 */
export function firstBlocks<T>(sections: readonly Some<T>[], format: (item: T) => string, lines: number): string[][] {
  const blocks = sections.map((): string[] => []);
  let room = lines;
  for (let turn = 0; sections.some(({ length }) => turn < length); turn++) {
    for (const [index, section] of sections.entries()) {
      const item = section[turn];
      if (item === undefined) continue;
      const block = format(item);
      room -= block.split("\n").length + 1;
      if (room < 0 && turn > 0) return blocks;
      blocks[index]?.push(block);
    }
  }
  return blocks;
}

/** Counts findings in words, such as "2 errors and 1 warning". Returns "" if there are none. */
export function countBySeverity(findings: readonly Finding[], adjective = ""): string {
  const groups = groupBy(findings, ({ severity }) => severity);
  return listOf(
    SEVERITIES.flatMap((severity) => {
      const count = groups.get(severity)?.length;
      return count ? [plural(count, adjective + severity, severity === "info" ? `${adjective}info` : undefined)] : [];
    }),
  );
}

export function checkedSentence({ files }: LintResult): string {
  const policies = files.flatMap((file) => file.policies);
  const byKind = groupBy(policies, ({ kind }) => kind);
  const kinds = POLICY_KINDS.filter((kind) => byKind.has(kind)).map(
    (kind) => `${grouped(byKind.get(kind)?.length ?? 0)} ${kind}`,
  );
  const linted = plural(files.filter(({ status }) => status === "linted").length, "file");
  return `Checked ${plural(policies.length, "policy", "policies")} in ${linted}${kinds.length > 0 ? ` (${kinds.join(", ")})` : ""}.`;
}

const MAX_NAMED = 5;

/** One "Not read" line for each reason that input was not read, naming the files that it applies to. */
function notReadLines(files: LintResult["files"], { isVerbose }: View): string[] {
  const places = files.flatMap(({ path, notRead }) =>
    uniqueBy(notRead, ({ reason }) => reason).map(({ line, reason }) => ({
      reason,
      place: line > 1 ? `${path}:${line}` : path,
    })),
  );
  return [...groupBy(places, ({ reason }) => reason)].map(([reason, group]) => {
    const named = codeList(
      group.map(({ place }) => place),
      isVerbose ? Infinity : MAX_NAMED,
    );
    return `Not read: ${reason}. In ${named}${named.endsWith("more") ? " (`--verbose` names them)" : ""}`;
  });
}

const MAX_FOLDERS = 2;

/** One line that counts the Terraform modules that are not downloaded, and says where to fetch them. */
function notDownloadedLines(files: LintResult["files"], { isVerbose }: View): string[] {
  const calls = files.flatMap(({ notDownloaded }) => notDownloaded);
  if (calls.length === 0) return [];
  const folders = unique(calls.flatMap((call) => call.folders)).sort();
  const where = folders.join() === "." ? "" : ` in ${codeList(folders, isVerbose ? Infinity : MAX_FOLDERS)}`;
  const hint = isVerbose ? "" : ` (\`--verbose\` names ${agree(calls, "it", "them")})`;
  return [`${plural(calls.length, "module")} not downloaded, and so not read${hint}. Run \`terraform get\`${where}`];
}

/** Summary lines that count what the report leaves out: whatever was skipped, suppressed, hidden or not worked out. */
export function notShown({ files, findings, suppressed, baselined }: LintResult, view: View): string[] {
  const skipped = files.filter(({ status }) => status === "skipped");
  const empty = skipped.filter(({ reason }) => reason === NO_POLICY).length;
  const unresolved = files.flatMap((file) => file.policies).reduce((sum, policy) => sum + policy.unresolved, 0);
  const counts: [count: number, noun: string, rest: string][] = [
    [findings.filter((finding) => !isVisible(finding, view)).length, "info finding", "hidden (`--verbose` shows them)"],
    [suppressed, "finding", "suppressed"],
    [baselined, "finding", "in the baseline"],
    [unresolved, "value", `not known until deployment${view.isVerbose ? "" : " (`--verbose` lists them)"}`],
    [files.reduce((sum, file) => sum + file.undeployed, 0), "definition", "not judged, for never being deployed"],
    [empty, "file", "skipped for holding no policy"],
    [skipped.filter(({ reason }) => reason === IGNORED).length, "file", IGNORED],
    [skipped.filter(({ reason }) => reason === DANGLING).length, "link", "skipped for leading nowhere"],
    [files.filter(({ status }) => status === "failed").length, "file", "could not be read"],
  ];
  const lines = counts.filter(([count]) => count > 0).map(([count, noun, rest]) => `${plural(count, noun)} ${rest}`);
  return [...lines, ...notSeen(files, view)];
}

/** Summary lines for the modules and files that were not read. */
export function notSeen(files: LintResult["files"], view: View): string[] {
  return [...notDownloadedLines(files, view), ...notReadLines(files, view)];
}

/** What was checked and what was left out, as one line. */
export function closingLine(outcome: LintResult, view: View): string {
  return [checkedSentence(outcome), ...notShown(outcome, view).map((line) => `${line}.`)].join(" ");
}

const VERDICTS = {
  confirmed: "Access Analyzer confirms this",
  "not-reported": "Access Analyzer has a narrower check for this, and was silent",
  "not-covered": "Access Analyzer has no check for this",
  "not-checked": "Access Analyzer did not check this",
};

/** Says where a finding's other places are: "`Worker` on line 3, `Jobs` in `queues.tf:20`." */
export function whereRelated({ place: own, related = [] }: Finding): string | undefined {
  const clauses = related.map(
    ({ name, place: { file, line } }) =>
      `${code(name)} ${file === own.file ? `on line ${line}` : `in ${code(`${file}:${line}`)}`}`,
  );
  return clauses.length > 0 ? `${clauses.join(", ")}.` : undefined;
}

export function verdictSentence({ verdict, reason }: CrossCheck): string {
  return `${VERDICTS[verdict]}${reason ? `: ${reason}` : ""}.`;
}
