// Turns the rules' findings into a lint's result, by applying configured severities, suppressions, then the baseline.
import { ACCESS_ANALYZER_PREFIX } from "../../rules/access-analyzer.js";
import type { Finding } from "../../rules/finding.js";
import { collect, compareText, groupBy } from "../support/collections.js";
import { ruleSetting } from "../workspace/config.js";
import type { LoadedFile } from "../workspace/files.js";
import { behindAdministrators } from "./administrators.js";
import { recordsFor } from "./baseline/copies.js";
import { fileInBaseline, spanInBaseline } from "./baseline/file.js";
import { compareWithRecords } from "./compare-records.js";
import { summarize, withSynthesised, type FileSummary, type JudgedFile } from "./judged.js";
import { canBeBaselined, compareFindings, isSyntaxFault } from "./findings.js";
import { withOwnGrants } from "./granted.js";
import { judged } from "./judge.js";
import type { FindingRecord } from "./records.js";
import { ruleFinder, type Finder } from "./run-rules.js";
import { isRun, isSelected, settingsFor, type Settings } from "./settings.js";
import { staleEntry, Suppressor } from "./suppress.js";

export interface LintResult {
  readonly files: readonly FileSummary[];
  readonly findings: readonly Finding[];
  readonly suppressed: number;
  readonly baselined: number;
}

function configured(findings: readonly Finding[], settings: Settings): Finding[] {
  return findings.map((finding) => {
    const { level } = ruleSetting(settings.config, finding.rule);
    return level && level !== "off" ? { ...finding, severity: level } : finding;
  });
}

function isShown(finding: Finding, settings: Settings): boolean {
  const { rule } = finding;
  return isSelected(settings, rule) || (isSyntaxFault(finding) && ruleSetting(settings.config, rule).level !== "off");
}

/** Applies the baseline to one file after another, and remembers the records that matched nothing, to report as stale. */
class BaselineMatcher {
  private readonly idle = new Set<FindingRecord>();

  constructor(private readonly settings: Settings) {}

  apply(file: JudgedFile, found: Finding[]): Finding[] {
    const { baseline, config } = this.settings;
    const records = recordsFor(baseline, config, file.absolute);
    const [first] = records;
    if (!first && !baseline.isBeingRecorded) return found;
    const findings = found.map(withOwnGrants);
    if (!first) return findings;
    const { fresh, used } = compareWithRecords(findings, records, () => first.file);
    for (const record of records) if (!used.has(record)) this.idle.add(record);
    // Syntax errors are always reported: excusing one would hide every policy later written in the unparsed file.
    return [...findings.filter((finding) => !canBeBaselined(finding)), ...fresh.filter(canBeBaselined)];
  }

  stale(wasRun: (rule: string, file: string) => boolean): Finding[] {
    const { baseline } = this.settings;
    return collect(baseline.findings, (record, index) => {
      const isStale = this.idle.has(record) && wasRun(record.rule, fileInBaseline(baseline, record.file));
      const span = isStale ? spanInBaseline(baseline, index) : undefined;
      return span && staleEntry(record, span);
    });
  }
}

/**
 * Builds the lint's result. Only each file's summary and findings are kept, so `files` can be a lazy generator. `broken` are the
 * failed expectations, which may lie in files that the run does not have.
 */
export function concludeJudged(
  files: Iterable<JudgedFile>,
  settings: Settings,
  broken: readonly Finding[],
): LintResult {
  const brokenIn = groupBy(broken, ({ place }) => place.file);
  const wasRun = (rule: string, file: string): boolean =>
    isRun(settingsFor(settings, file), rule) && (settings.isCrossChecked || !rule.startsWith(ACCESS_ANALYZER_PREFIX));
  const [suppressor, matcher] = [new Suppressor(settings.config, wasRun), new BaselineMatcher(settings)];
  const summaries: FileSummary[] = [];
  let [suppressed, baselined] = [0, 0];
  const findings = Array.from(files, (file) => {
    // A file that holds no policy counts as linted once a rule finds something in it.
    const isLinted = file.status === "linted" || (file.status === "skipped" && file.findings.length > 0);
    summaries.push(summarize(isLinted ? { ...file, status: "linted", reason: undefined } : file, settings));
    if (!isLinted && !(file.status === "skipped" && file.isJudged)) return [];
    const own = settingsFor(settings, file.absolute);
    const found = configured([...behindAdministrators(file, own), ...(brokenIn.get(file.path) ?? [])], own);
    brokenIn.delete(file.path);
    const { kept, unused } = suppressor.apply(file, found);
    const fresh = matcher.apply(file, kept);
    suppressed += found.length - kept.length;
    baselined += kept.length - fresh.length;
    return [...fresh, ...configured(unused, own)].filter((finding) => isShown(finding, own));
  }).flat();
  const others = configured(
    [...[...brokenIn.values()].flat(), ...suppressor.unused(), ...matcher.stale(wasRun)],
    settings,
  );
  return {
    files: withSynthesised(summaries).sort((a, b) => compareText(a.path, b.path)),
    findings: [...findings, ...others.filter((finding) => isShown(finding, settings))].sort(compareFindings),
    suppressed,
    baselined,
  };
}

/** Runs the rules and builds the lint's result, for a command that has already loaded the files. */
export function conclude(
  files: Iterable<LoadedFile>,
  settings: Settings,
  broken: readonly Finding[],
  find: Finder = ruleFinder(settings),
): LintResult {
  const all = Array.from(files, (file) => judged(file, find(file), settings));
  return concludeJudged(all, settings, broken);
}
