// What `fix` did or would do. The text is a patch that `git apply` takes, followed by what it means.
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import type { FileFix } from "../fix/fix-file.js";
import type { FixReport } from "../fix/index.js";
import { wordingOf } from "../lint/findings.js";
import { reportFindings } from "../lint/report.js";
import { groupBy, unique } from "../support/collections.js";
import { code, codeList, plural, printable } from "../support/phrases.js";
import { formatPlace } from "../support/source.js";
import { changesAsData, changesAsText } from "./changes.js";
import { formatJson } from "./json.js";
import { paragraphs } from "./markup.js";
import { compressPaths } from "./summary.js";
import { colorsOf, wrap } from "./terminal.js";
import type { View } from "./view.js";

function patchOf({ before: { file }, after }: FileFix): string {
  const name = printable(file.path);
  return createTwoFilesPatch(`a/${name}`, `b/${name}`, file.source.text, after.file.source.text, undefined, undefined, {
    context: 3,
    headerOptions: FILE_HEADERS_ONLY,
  });
}

/** A line that a terminal or a CI log would act on is defused, although the patch then no longer applies. */
function paint(patch: string, view: View): string {
  const { red, green, cyan } = colorsOf(view);
  return patch
    .replace(/\n$/, "")
    .split("\n")
    .map((raw) => {
      const line = raw.replace(/[^\t\r]+|\r(?!$)/g, printable).replace(/^(\s*):(?=:)/, "$1\\u003a");
      return line.startsWith("+")
        ? green(line)
        : line.startsWith("-")
          ? red(line)
          : line.startsWith("@")
            ? cyan(line)
            : line;
    })
    .join("\n");
}

function cautionsOf({ repaired }: FileFix): string[] {
  return unique(repaired.flatMap(({ cautions }) => cautions));
}

function cautionLines(fixes: readonly FileFix[], { width }: View): string[] {
  const all = fixes.flatMap((fix) => cautionsOf(fix).map((caution) => ({ caution, path: fix.before.file.path })));
  return [...groupBy(all, ({ caution }) => caution)].map(
    ([caution, group]) =>
      `  ${wrap(`${codeList(compressPaths(group.map(({ path }) => path)), 2)}: ${caution}`, width, "    ")}`,
  );
}

function leftLines({ fixes, isWritten }: FixReport, { width }: View): string[] {
  const groups = groupBy(
    fixes.flatMap(({ left }) => left),
    ({ finding, reason }) => `${finding.rule} ${wordingOf(finding).summary} ${reason}`,
  );
  return [...groups.values()].map(([{ finding, reason }, ...others]) => {
    const [{ rule, place: at }, { summary }] = [finding, wordingOf(finding)];
    // Lines are those of the repaired text, which is not on the disk until it is written.
    const isMoved =
      !isWritten && fixes.some(({ after, repaired }) => after.file.path === at.file && repaired.length > 0);
    const place = `${code(isMoved ? at.file : formatPlace(at))}${others.length > 0 ? ` and ${others.length} more` : ""}`;
    return `  ${wrap(`${rule} in ${place}: ${summary} Left because ${reason}.`, width, "    ")}`;
  });
}

function asText(report: FixReport, view: View): string {
  const { fixes, diff, isWritten } = report;
  const { bold } = colorsOf(view);
  const changed = fixes.filter(({ repaired }) => repaired.length > 0);
  const section = (title: string, lines: readonly string[]): string | false =>
    lines.length > 0 && [bold(title), ...lines].join("\n");
  const made = `${plural(changed.flatMap(({ repaired }) => repaired).length, "repair")} in ${plural(changed.length, "file")}`;
  const outcome =
    changed.length === 0
      ? "Nothing to repair."
      : isWritten
        ? `Wrote ${made}.`
        : `${made}. Nothing was written: \`--write\` applies the patch.`;
  return `${paragraphs([
    changed.map((fix) => paint(patchOf(fix), view)).join("\n"),
    changed.length > 0 && changesAsText(diff, view).trimEnd(),
    section("Before you deploy:", cautionLines(changed, view)),
    section("Left as they are:", leftLines(report, view)),
    bold(
      `${outcome} ${plural(fixes.flatMap(({ left }) => left).length, "finding")} ${isWritten || changed.length === 0 ? "left" : "would be left"}.`,
    ),
  ])}\n`;
}

function asJson({ fixes, diff, isWritten }: FixReport): string {
  const left = fixes.flatMap((fix) => fix.left);
  return formatJson({
    version: 1,
    written: isWritten,
    files: fixes
      .filter(({ repaired }) => repaired.length > 0)
      .map((fix) => ({
        path: fix.before.file.path,
        patch: patchOf(fix),
        repairs: fix.repaired.map(({ finding: { rule, actions } }) => ({ rule, actions })),
        cautions: cautionsOf(fix),
      })),
    left: reportFindings(left.map(({ finding }) => finding)).map((finding, index) => ({
      ...finding,
      reason: left[index]?.reason,
    })),
    ...changesAsData(diff),
  });
}

export const FIX_REPORTERS = { text: asText, json: asJson };
