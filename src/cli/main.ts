import { causeOf } from "../support/errors.js";
import { EXIT, printNotice } from "./output.js";
import { run } from "./program.js";

for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    // A reader such as `head` may close the pipe early, which is no fault.
    if (error.code === "EPIPE") return;
    process.exitCode = EXIT.incomplete;
    if (stream === process.stdout) printNotice(`standard output: cannot write: ${causeOf(error)}`);
  });
}

// Node ignores this signal, so that a write past a limit on size fails with a cause. The libraries that lock and replace
// files would die of it, unless it has another listener.
process.on("SIGXFSZ", () => undefined);

/** Calls `next` once all that was written has gone out, and any failure of that has been told. */
function afterFlush(stream: NodeJS.WriteStream, next: () => void): void {
  if (stream.writableLength === 0) setImmediate(next);
  else stream.write("", () => setImmediate(next));
}

void run(process.argv.slice(2)).then((status) => {
  process.exitCode ??= status;
  // A call that timed out may have left a timer or a credential helper behind, which must not keep us waiting.
  afterFlush(process.stdout, () => afterFlush(process.stderr, () => process.exit()));
});
