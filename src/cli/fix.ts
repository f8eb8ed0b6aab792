// `policy-lint fix`: prints or applies a patch that repairs findings.
import type { FixValues } from "../../rules/repairs.js";
import { fixFiles } from "../fix/index.js";
import { servicePrefixes } from "../reference/aws/data.js";
import { FIX_REPORTERS } from "../reporters/fix.js";
import { InputError } from "../support/errors.js";
import { code } from "../support/phrases.js";
import { unknownService } from "../workspace/config.js";
import { discover } from "../workspace/discover.js";
import type { LintFlags } from "./flags.js";
import { guardOf } from "./output-guard.js";
import { finish, hasFailing, printReport, viewOf } from "./output.js";
import { runOf } from "./run.js";
import { tuneHeapFor } from "./tuning.js";

interface FixFlags extends LintFlags {
  format: "text" | "json";
  write?: boolean;
  widen?: boolean;
  infer?: boolean;
  passedToService?: string[];
  viaService?: string[];
  tag?: string[];
  serviceTag?: string[];
}

function parseTag(pair: string): [string, string] {
  const [, key, value] = /^([^=]+)=(.+)$/.exec(pair) ?? [];
  if (!key || !value) throw new InputError(`--tag takes KEY=VALUE, not ${code(pair)}.`);
  return [key, value];
}

function parseServiceTags(given: readonly string[]): FixValues["tagByService"] {
  const tags: Record<string, Record<string, string>> = {};
  for (const text of given) {
    const [, service, key, value] = /^([^:=]+):([^=]+)=(.+)$/.exec(text) ?? [];
    if (!service || !key || !value) throw new InputError(`--service-tag takes SERVICE:KEY=VALUE, not ${code(text)}.`);
    if (!servicePrefixes().has(service)) throw new InputError(unknownService(service));
    tags[service] = { ...tags[service], [key]: value };
  }
  return tags;
}

function valuesOf({ passedToService, viaService, tag, serviceTag = [] }: FixFlags): FixValues {
  const stray = [...(passedToService ?? []), ...(viaService ?? [])].find((name) => !/^[^\s,]+\.[^\s,]+$/.test(name));
  if (stray !== undefined)
    throw new InputError(
      `${code(stray)} is not a service's name, such as \`ec2.amazonaws.com\`. Repeat the flag to name several.`,
    );
  return {
    ...(passedToService && { passedToService }),
    ...(viaService && { viaService }),
    ...(tag && { tag: Object.fromEntries(tag.map(parseTag)) }),
    tagByService: parseServiceTags(serviceTag),
  };
}

export async function fixCommand(paths: string[], flags: FixFlags): Promise<number> {
  const { write = false, widen = false, infer = false, verbose = false } = flags;
  if (write && paths.includes("-")) throw new InputError("--write cannot change standard input.");
  const run = runOf(flags);
  const values = valuesOf(flags);
  const found = discover(paths, run.settings);
  // `fix` reads even a few files many times, and holds two or three versions of a unit at once.
  tuneHeapFor(Infinity, 30);
  const { report, errors } = await fixFiles(found, run, {
    values,
    writes: write,
    beforeWriting: () => guardOf(flags.output)?.checkReads(),
    widens: widen,
    infers: infer,
    includesInfo: verbose || flags.failOn === "info",
  });
  if (report.fixes.length > 0 || errors.length === 0)
    printReport(FIX_REPORTERS[flags.format](report, viewOf(flags)), flags);
  const left = report.fixes.flatMap(({ before, after }) => (write ? after : before).reported);
  return finish(errors, hasFailing(left, flags.failOn));
}
