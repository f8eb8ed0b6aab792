// Prints reports and notices, and chooses the exit code.
import { appendFileSync, fstatSync, statSync, writeFileSync } from "node:fs";
import { isAtLeast, type Finding } from "../../rules/finding.js";
import type { View } from "../reporters/view.js";
import { unlessUnreadable } from "../support/errors.js";
import { printable } from "../support/phrases.js";
import { attemptWrite, checkWritable, writeAtomically } from "../tree/write.js";
import type { LintFlags, OutputFlags } from "./flags.js";
import { guardOf } from "./output-guard.js";
import { betweenProgress, endProgress } from "./progress.js";

export const EXIT = { clean: 0, findings: 1, incomplete: 2 } as const;

const WIDTH = 110;

export function viewOf(flags: OutputFlags<string> & Partial<Pick<LintFlags, "failOn">>): View {
  const { output, verbose = false, failOn } = flags;
  // `isTTY` is undefined on a pipe. Default it to false, because picocolors would take undefined as "detect colour".
  const { isTTY = false } = process.stdout as { isTTY?: boolean };
  const isTerminal = isTTY && output === undefined;
  return {
    showsInfo: verbose || failOn === "info",
    isVerbose: verbose,
    hasColor: isTerminal && !process.env.NO_COLOR && process.env.TERM !== "dumb",
    width: (isTerminal && Math.min(WIDTH, process.stdout.columns)) || WIDTH,
  };
}

const STREAMS = { stdout: { fd: 1, name: "standard output" }, stderr: { fd: 2, name: "standard error" } };

/** Writes to stdout or stderr. A failed write to a file throws `InputError`; `main.ts` handles a failed write to a pipe. */
export function print(stream: keyof typeof STREAMS, text: string): void {
  endProgress();
  const { fd, name } = STREAMS[stream];
  const stats = fstatSync(fd);
  // Write to files directly, because Node's stream treats a partial write, as on a full disk, as a success.
  if (stats.isFIFO() || stats.isSocket() || process[stream].isTTY) process[stream].write(text);
  else attemptWrite(name, () => writeFileSync(fd, text));
}

/** Whether `--output` is a device, pipe or open descriptor such as `/dev/fd/3`, which must be appended to, not replaced. */
function isStream(output: string): boolean {
  const stats = unlessUnreadable(() => statSync(output));
  return /^\/(dev\/(std|fd\/)|proc\/)/.test(output) || (stats !== undefined && !stats.isFile());
}

export function printReport(report: string, { output }: Pick<OutputFlags, "output">): void {
  if (output === undefined || output === "/dev/stdout") {
    print("stdout", report);
    return;
  }
  endProgress();
  guardOf(output)?.checkReads();
  if (isStream(output)) {
    checkWritable(output);
    attemptWrite(output, () => appendFileSync(output, report));
  } else writeAtomically(output, report);
}

export function printNotice(message: string): void {
  betweenProgress(() => process.stderr.write(`policy-lint: ${printable(message)}\n`));
}

export function hasFailing(findings: readonly Finding[], failOn: LintFlags["failOn"]): boolean {
  return failOn !== "never" && findings.some(({ severity }) => isAtLeast(severity, failOn));
}

/** Prints `errors`, and returns the exit code: 2 if there are errors, else 1 if `hasFailed`, else 0. */
export function finish(errors: readonly string[], hasFailed = false): number {
  for (const error of errors) printNotice(error);
  return errors.length > 0 ? EXIT.incomplete : hasFailed ? EXIT.findings : EXIT.clean;
}
