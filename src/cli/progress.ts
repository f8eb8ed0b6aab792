// Shows the progress of a long run on standard error, when that is a terminal.
import type * as Threads from "node:worker_threads";
import { load, packagePath } from "../support/package.js";
import { printable } from "../support/phrases.js";
import type { InputFile } from "../workspace/discover.js";
import { ProgressLine, sharedLine } from "./progress-line.js";

let shown: { readonly line: ProgressLine; readonly thread: Threads.Worker } | undefined;

/** Whether the user may be typing an input, which the line would overwrite. */
function readsTerminal(args: readonly string[]): boolean {
  return args.some((arg) => /(^|=)(-|\/dev\/(stdin|tty|fd\/0))$/.test(arg)) && process.stdin.isTTY;
}

export function startProgress(args: readonly string[]): void {
  const { stderr, env } = process;
  if (!stderr.isTTY || env.TERM === "dumb" || readsTerminal(args)) return;
  const { Worker } = load("node:worker_threads") as typeof Threads;
  const shared = sharedLine(stderr.columns || 80);
  try {
    const thread = new Worker(packagePath("dist/src/cli/progress-thread.js"), { workerData: shared });
    thread.on("error", () => undefined).unref();
    shown = { line: new ProgressLine(shared, (text) => stderr.write(text)), thread };
  } catch {
    // Where threads are forbidden or fail, the run goes on without progress.
  }
}

function show(activity: () => string): void {
  shown?.thread.postMessage(printable(activity()));
}

/** How many of each list of inputs have been reached. `review`, `diff` and `fix` load several lists in one run. */
const reached = new WeakMap<readonly InputFile[], number>();

/** Counts the files of `unit` among `all`, and says where the run has got to. */
export function describeLoad(unit: readonly InputFile[], all: readonly InputFile[]): string {
  const count = Math.min(all.length, (reached.get(all) ?? 0) + unit.length);
  reached.set(all, count);
  const name = unit[0]?.path ?? "";
  return all.length > unit.length ? `file ${count} of ${all.length}, ${name}` : name;
}

export function showLoad(unit: readonly InputFile[], all: readonly InputFile[]): void {
  show(() => describeLoad(unit, all));
}

export function showCrossCheck(done: number, total: number): void {
  show(() => `Access Analyzer, ${done} of ${total} documents`);
}

/** Runs `print` on a clear line. Progress goes on afterwards. */
export function betweenProgress(print: () => void): void {
  if (shown) shown.line.makeWayFor(print);
  else print();
}

/** Ends the progress, before a report. A pager may take over the terminal as soon as it gets one. */
export function endProgress(): void {
  shown?.line.close();
  shown = undefined;
}
