// Tunes V8 for a command that ends in seconds. Its defaults suit a long-lived server, and a lint ends before they pay off.
import { setFlagsFromString } from "node:v8";

const NODE = parseInt(process.versions.node);

/** The newest Node that the flags were measured on. A later V8 may drop a flag, and would then print an error. */
const LAST_NODE = 24;

/** From this many files up, a run makes enough garbage for the heap's flags to pay. */
const MANY_FILES = 200;

export function tuneCompiler(): void {
  if (NODE > LAST_NODE) return;
  // Without inlining, optimised code is ready several times sooner.
  setFlagsFromString("--no-turbo-inlining");
  // Optimise only code that has run for some time, since compiling the rest costs more than it saves. Only Node 20 has this flag.
  if (NODE === 20) setFlagsFromString("--interrupt-budget=250000");
}

/** `growth` is how many percent the old generation may grow by before it is collected. By default, V8 lets it grow fourfold. */
export function tuneHeapFor(fileCount: number, growth = 50): void {
  if (NODE > LAST_NODE || fileCount < MANY_FILES) return;
  // Linting a file makes many short-lived objects, so let V8's young generation grow quickly.
  setFlagsFromString("--semi-space-growth-factor=32");
  // A collection that is spread over time keeps every unit that was loaded meanwhile, which can double the peak.
  setFlagsFromString("--no-incremental-marking");
  setFlagsFromString(`--heap-growing-percent=${growth}`);
}
