// V8's defaults suit a server. A lint of many files is over before they pay off.
import type * as V8 from "node:v8";
import { load } from "../support/package.js";

/** Changing a flag voids Node's own code cache, which costs a small run more than it saves. */
const MANY_FILES = 200;

/** The last version that these flags were measured on. V8 complains about one that it has dropped. */
const LAST_NODE = 24;

export function tuneFor(fileCount: number): void {
  if (fileCount < MANY_FILES || parseInt(process.versions.node) > LAST_NODE) return;
  const { setFlagsFromString } = load("node:v8") as typeof V8;
  // Without inlining, optimised code is ready several times sooner.
  setFlagsFromString("--no-turbo-inlining");
  // Each file leaves much garbage, and the young heap starts too small for it.
  setFlagsFromString("--semi-space-growth-factor=32");
  // Left alone, the old heap may grow to four times what is alive before it is collected.
  setFlagsFromString("--heap-growing-percent=100");
}
