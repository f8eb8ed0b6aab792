import { appendFileSync, fstatSync, statSync, writeFileSync } from "node:fs";
import { isAtLeast, type Finding } from "../../rules/finding.js";
import type { View } from "../reporters/view.js";
import { unlessUnreadable } from "../support/errors.js";
import { printable } from "../support/phrases.js";
import { attemptWrite, checkWritable, writeAtomically } from "../tree/write.js";
import type { LintFlags, OutputFlags } from "./flags.js";
import { guardOf } from "./output-guard.js";

export const EXIT = { clean: 0, findings: 1, incomplete: 2 } as const;

const WIDTH = 110;

export function viewOf({
  output,
  verbose = false,
  failOn,
}: OutputFlags<string> & Partial<Pick<LintFlags, "failOn">>): View {
  // On a pipe it is undefined, which picocolors takes as leave to decide for itself.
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

/** Throws `InputError` if a file takes less than the whole text. A pipe reports a failure later, to `main.ts`. */
export function print(stream: keyof typeof STREAMS, text: string): void {
  const { fd, name } = STREAMS[stream];
  const stats = fstatSync(fd);
  // Node's own stream takes a short write to a file, as on a full disk, for a whole one.
  if (stats.isFIFO() || stats.isSocket() || process[stream].isTTY) process[stream].write(text);
  else attemptWrite(name, () => writeFileSync(fd, text));
}

/** Such a path is a way to reach something that is open already, and there is no file to replace. */
function isStream(output: string): boolean {
  const stats = unlessUnreadable(() => statSync(output));
  return /^\/(dev\/(std|fd\/)|proc\/)/.test(output) || (stats !== undefined && !stats.isFile());
}

export function printReport(report: string, { output }: Pick<OutputFlags, "output">): void {
  if (output === undefined || output === "/dev/stdout") {
    print("stdout", report);
    return;
  }
  guardOf(output)?.checkReads();
  if (isStream(output)) {
    checkWritable(output);
    attemptWrite(output, () => appendFileSync(output, report));
  } else writeAtomically(output, report);
}

export function printNotice(message: string): void {
  process.stderr.write(`policy-lint: ${printable(message)}\n`);
}

export function hasFailing(findings: readonly Finding[], failOn: LintFlags["failOn"]): boolean {
  return failOn !== "never" && findings.some(({ severity }) => isAtLeast(severity, failOn));
}

/** Prints what kept the job from being done in full, and gives the exit code. */
export function finish(errors: readonly string[], hasFailed = false): number {
  for (const error of errors) printNotice(error);
  return errors.length > 0 ? EXIT.incomplete : hasFailed ? EXIT.findings : EXIT.clean;
}
