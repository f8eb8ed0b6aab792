// Runs the command line in the test's own process, which takes a tenth of the time of starting Node.
import { vi } from "vitest";

let previous = Promise.resolve();

async function runNow(cwd, args) {
  const { run } = await import("../../src/cli/program.js");
  const [home, printed] = [process.cwd(), { stdout: "", stderr: "" }];
  const spies = Object.keys(printed).map((name) =>
    vi.spyOn(process[name], "write").mockImplementation((text) => {
      printed[name] += Buffer.from(text).toString();
      return true;
    }),
  );
  try {
    process.chdir(cwd);
    return { status: await run(args), ...printed };
  } finally {
    process.chdir(home);
    for (const spy of spies) spy.mockRestore();
  }
}

/** Gives the exit code and the output. Runs take turns, because they share the working folder and the streams. */
export function runInProcess(cwd, args) {
  const result = previous.then(() => runNow(cwd, args));
  previous = result.catch(() => undefined);
  return result;
}
