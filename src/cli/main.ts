// The command line's entry point: runs the program, handles failed writes, and exits.
import { causeOf } from "../support/errors.js";
import { EXIT, printNotice } from "./output.js";
import { run } from "./program.js";
import { endProgress, startProgress } from "./progress.js";
import { tuneCompiler } from "./tuning.js";

for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    // A program such as `head` may close the pipe early, which is not an error.
    if (error.code === "EPIPE") return;
    process.exitCode = EXIT.incomplete;
    if (stream === process.stdout) printNotice(`standard output: cannot write: ${causeOf(error)}`);
  });
}

// Node ignores SIGXFSZ, so a write past the file size limit fails with an error that we can report. But the libraries that
// lock and replace files exit on that signal, unless it has another listener.
process.on("SIGXFSZ", () => undefined);

/** Calls `next` after `stream` has flushed its output and has emitted any write error. */
function afterFlush(stream: NodeJS.WriteStream, next: () => void): void {
  if (stream.writableLength === 0) setImmediate(next);
  else stream.write("", () => setImmediate(next));
}

const args = process.argv.slice(2);
tuneCompiler();
startProgress(args);
void run(args).then((status) => {
  endProgress();
  process.exitCode ??= status;
  // Exit explicitly: a timed-out network call may leave a timer or credential helper that would keep the process alive.
  afterFlush(process.stdout, () => afterFlush(process.stderr, () => process.exit()));
});
