// Formats what `fix` did or would do. The text format is a patch for `git apply`, followed by its effect on access.
import type { FileFix } from "../fix/fix-inputs.js";
import type { FixReport, PatchedFix } from "../fix/index.js";
import { oldPositionOf } from "../fix/lines.js";
import { THE_HELP } from "../fix/reasons.js";
import { wordingOf } from "../lint/findings.js";
import { reportFindings } from "../lint/report.js";
import { groupBy, unique, uniqueBy } from "../support/collections.js";
import { code, codeList, plural, printable } from "../support/phrases.js";
import { formatPlace, type Place } from "../support/source.js";
import { changesAsData } from "./changes/data.js";
import { changesAsText } from "./changes/index.js";
import { formatJson } from "./json.js";
import { paragraphs } from "./markup.js";
import { compressPaths } from "./causes.js";
import { colorsOf, wrap } from "./terminal.js";
import type { View } from "./view.js";

/** Escapes characters in a patch that a terminal or CI log would act on. A byte order mark at the file's start is kept. */
function defuse(patch: string): string {
  const lines = patch.split("\n");
  const startsFile = lines[2]?.startsWith("@@ -1,") === true;
  return lines
    .map((raw) => {
      const lead = (startsFile && /^[ +-]\ufeff/.exec(raw)?.[0]) || "";
      const line = lead + raw.slice(lead.length).replace(/[^\t\r]+|\r(?!$)/g, printable);
      return line.replace(/^(\s*):(?=:)/, "$1\\u003a");
    })
    .join("\n");
}

function paint(patch: string, view: View): string {
  const { red, green, cyan } = colorsOf(view);
  const colors: Record<string, (line: string) => string> = { "+": green, "-": red, "@": cyan };
  return patch
    .replace(/\n$/, "")
    .split("\n")
    .map((line) => colors[line.charAt(0)]?.(line) ?? line)
    .join("\n");
}

const DEFUSED =
  "it has text that a terminal or a CI log would act on, such as a control character or a lone carriage return, and that is shown escaped. `--format json` has the exact patch";

/** The patches, each followed by a warning if `git apply` would reject it. A file reached by two paths is shown once. */
function patchLines({ fixes, isWritten }: FixReport, view: View): string[] {
  return uniqueBy(fixes, ({ patch }) => patch?.text).flatMap(({ patch, before }) => {
    if (!patch) return [];
    const shown = defuse(patch.text);
    const obstacle = patch.obstacle ?? (shown === patch.text ? undefined : DEFUSED);
    if (!obstacle || isWritten) return paint(shown, view);
    const warning = `The patch for ${code(before.file.path)} will not apply with \`git apply\`, because ${obstacle}.`;
    return [paint(shown, view), `\n${wrap(warning, view.width, "  ")}\n`];
  });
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

/** Where a finding that `fix` leaves is on disk. `place` is in the fixed text, so it is mapped back unless the fix was written. */
function placeOnDisk(place: Place, fix: PatchedFix, isWritten: boolean): string {
  if (isWritten || !fix.patch) return formatPlace(place);
  const { line, column } = oldPositionOf(fix, place);
  return column === undefined ? `${place.file}:${line}` : formatPlace({ ...place, line, column });
}

function leftLines({ fixes, isWritten }: FixReport, { width }: View): string[] {
  const groups = groupBy(
    fixes.flatMap((fix) => fix.left.map((left) => ({ ...left, fix }))),
    ({ finding, reason }) => `${finding.rule} ${wordingOf(finding).summary} ${reason}`,
  );
  const lines = [...groups.values()].map(([{ finding, reason, fix }, ...others]) => {
    const [{ rule }, { summary }] = [finding, wordingOf(finding)];
    const place = `${code(placeOnDisk(finding.place, fix, isWritten))}${others.length > 0 ? ` and ${others.length} more` : ""}`;
    return `  ${wrap(`${rule} in ${place}: ${summary} Left because ${reason}.`, width, "    ")}`;
  });
  const refersToHelp = fixes.some(({ left }) => left.some(({ reason }) => reason.includes(THE_HELP)));
  return refersToHelp ? [...lines, "  `policy-lint --verbose FILE` shows each finding's help."] : lines;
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
    patchLines(report, view).join("\n").replace(/\n$/, ""),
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
        patch: fix.patch?.text,
        patchApplies: fix.patch?.obstacle === undefined,
        patchObstacle: fix.patch?.obstacle,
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
