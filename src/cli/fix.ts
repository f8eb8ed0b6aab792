import { ACCESS_ANALYZER_PREFIX } from "../../rules/index.js";
import type { FixValues } from "../../rules/repairs.js";
import type { FileFix } from "../fix/fix-file.js";
import { accessChanges, fixFiles, withdraw, writeFix } from "../fix/index.js";
import { newWarnings } from "../fix/verify.js";
import type { Detection } from "../lint/detection.js";
import { resolveSettings, type Settings } from "../lint/settings.js";
import { FIX_REPORTERS } from "../reporters/fix.js";
import { causeOf, InputError } from "../support/errors.js";
import { code } from "../support/phrases.js";
import type { Source } from "../support/source.js";
import { loadPaths } from "../workspace/paths.js";
import { findAll } from "./check.js";
import { lintOptionsOf, type LintFlags } from "./flags.js";
import { finish, hasFailing, printReport, viewOf } from "./output.js";

interface FixFlags extends LintFlags {
  format: "text" | "json";
  write?: boolean;
  widen?: boolean;
  passedToService?: string[];
  viaService?: string[];
  tag?: string[];
}

function parseTag(pair: string): [string, string] {
  const [, key, value] = /^([^=]+)=(.+)$/.exec(pair) ?? [];
  if (!key || !value) throw new InputError(`--tag takes KEY=VALUE, not ${code(pair)}.`);
  return [key, value];
}

function valuesOf({ passedToService, viaService, tag }: FixFlags, configured: FixValues = {}): FixValues {
  const stray = [...(passedToService ?? []), ...(viaService ?? [])].find((name) => !/^[^\s,]+\.[^\s,]+$/.test(name));
  if (stray !== undefined)
    throw new InputError(
      `${code(stray)} is not a service's name, such as \`ec2.amazonaws.com\`. Repeat the flag to name several.`,
    );
  return {
    passedToService: passedToService ?? configured.passedToService,
    viaService: viaService ?? configured.viaService,
    tag: tag ? Object.fromEntries(tag.map(parseTag)) : configured.tag,
  };
}

/** Gives up the repairs of any file in which AWS finds something new, or which it could not check. */
async function validated(
  fixes: readonly FileFix[],
  settings: Settings,
  flags: FixFlags,
): Promise<{ fixes: FileFix[]; errors: string[] }> {
  const changed = fixes.filter(({ repaired }) => repaired.length > 0);
  const { detections, errors } = await findAll(
    changed.flatMap(({ before, after }) => [before.file, after.file]),
    settings,
    flags,
  );
  const fromAws = (file: { source: Source }): Detection[] =>
    detections.filter(({ source, rule }) => source === file.source && rule.startsWith(ACCESS_ANALYZER_PREFIX));
  const judge = (fix: FileFix): FileFix => {
    const [fresh] = newWarnings(fromAws(fix.before.file), fromAws(fix.after.file));
    if (errors.length > 0) return withdraw(fix, "Access Analyzer could not validate the result");
    return fresh ? withdraw(fix, `Access Analyzer reports ${code(fresh.rule)} on the result`) : fix;
  };
  return { fixes: fixes.map((fix) => (changed.includes(fix) ? judge(fix) : fix)), errors };
}

export async function fixCommand(paths: string[], flags: FixFlags): Promise<number> {
  const { write = false, widen = false, verbose = false } = flags;
  if (write && paths.includes("-")) throw new InputError("--write cannot change standard input.");
  const settings = resolveSettings(lintOptionsOf(flags));
  const values = valuesOf(flags, settings.config.fix);
  const loaded = loadPaths(paths, settings, flags.allowEmpty);
  const drafted = fixFiles(
    loaded.files,
    { settings, values },
    { widens: widen, includesInfo: verbose || flags.failOn === "info" },
  );
  const checked = flags.accessAnalyzer ? await validated(drafted, settings, flags) : { fixes: drafted, errors: [] };
  const errors = [...loaded.errors, ...checked.errors];
  const fixes = checked.fixes.map((fix) => {
    try {
      if (write && fix.repaired.length > 0) writeFix(fix);
      return fix;
    } catch (error) {
      errors.push(causeOf(error));
      return withdraw(fix, "the file could not be written");
    }
  });
  if (fixes.length > 0 || errors.length === 0)
    printReport(
      FIX_REPORTERS[flags.format]({ fixes, diff: accessChanges(fixes), isWritten: write }, viewOf(flags)),
      flags,
    );
  return finish(
    errors,
    hasFailing(
      fixes.flatMap(({ before, after }) => (write ? after : before).reported),
      flags.failOn,
    ),
  );
}
