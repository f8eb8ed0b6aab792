import { run } from "./program.js";

// A reader such as `head` may close the pipe early, which is no fault.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") process.exitCode = 2;
  });
}

void run(process.argv.slice(2)).then((status) => {
  process.exitCode ??= status;
  // A call that timed out may have left a timer or a credential helper behind, which must not keep us waiting.
  process.stdout.write("", () => process.stderr.write("", () => process.exit()));
});
