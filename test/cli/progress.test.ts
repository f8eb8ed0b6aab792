import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, test } from "vitest";
import { ProgressLine, sharedLine } from "../../src/cli/progress-line.js";
import { describeLoad } from "../../src/cli/progress.js";
import { CLI, project } from "../helpers/project.js";

const ERASE = "\r\x1b[K";
const drawn = (text) => `${ERASE}\x1b[?7l${text}\x1b[?7h`;

/** The two threads' views of one line, and what they have written. */
function terminal(columns = 80) {
  const [shared, written] = [sharedLine(columns), []];
  const [drawing, main] = [1, 2].map(() => new ProgressLine(shared, (text) => written.push(text)));
  return { drawing, main, written };
}

test("a run of under two seconds writes nothing", () => {
  const { drawing, main, written } = terminal();
  drawing.draw(1.99, "a.json");
  main.close();
  expect(written).toEqual([]);
});

test("the line makes way for a notice, comes back, and stays away once closed", () => {
  const { drawing, main, written } = terminal();
  drawing.draw(2, "a.json");
  main.makeWayFor(() => written.push("first\n"));
  main.makeWayFor(() => written.push("second\n"));
  drawing.draw(3.5, "b.json");
  main.close();
  main.makeWayFor(() => written.push("third\n"));
  drawing.draw(4, "c.json");
  const [a, b] = [drawn("policy-lint (2 s): a.json"), drawn("policy-lint (3 s): b.json")];
  expect(written).toEqual([a, ERASE, "first\n", "second\n", b, ERASE, "third\n"]);
});

test("the line fits the terminal", () => {
  const { drawing, written } = terminal(25);
  drawing.draw(2, "a-long-name.json");
  expect(written).toEqual([drawn("policy-lint (2 s): a-lon")]);
});

test("each list of inputs has its own count, which never passes its length", () => {
  const [a, b, c] = ["m/a.tf", "m/b.tf", "c.json"].map((path) => ({ path }));
  const all = [a, b, c];
  expect([describeLoad([a, b], all), describeLoad([c], [c, a]), describeLoad([a, b], all)]).toEqual([
    "file 2 of 3, m/a.tf",
    "file 1 of 2, c.json",
    "file 3 of 3, m/a.tf",
  ]);
  expect(describeLoad([c], [c])).toBe("c.json");
});

/** Loaded first in each thread: standard error is a terminal, and the clock stands at a minute. */
const AS_TERMINAL = "process.stderr.isTTY = true; process.uptime = () => 60;";
const POLICY = '{"Statement": []}';

test.each([
  ["a lint", ["NAME"]],
  ["fix", ["fix", "NAME"]],
  ["diff", ["diff", "NAME", "NAME"]],
  ["query", ["query", "NAME"]],
  ["baseline", ["baseline", "NAME"]],
])("%s shows the file that holds it up, escaped, and erases the line", async (_, args) => {
  const name = "a\x1b[2J.json";
  // Opening the file blocks the main thread until the test has seen the line.
  const block = `const fs = require("node:fs"), open = fs.openSync, read = fs.readFileSync;
    const waiting = (real) => (file, ...rest) => (String(file).endsWith("2J.json") && read(0), real(file, ...rest));
    Object.assign(fs, { openSync: waiting(open), readFileSync: waiting(read) });`;
  const { cwd } = project({ "preload.cjs": AS_TERMINAL + block, [name]: POLICY });
  const words = ["--require", "./preload.cjs", CLI, ...args.map((arg) => arg.replace("NAME", name))];
  const child = spawn(process.execPath, words, { cwd, env: { ...process.env, TERM: "xterm" } });
  const line = drawn("policy-lint (60 s): a\\u001b[2J.json");
  let stderr = "";
  child.stdout.resume();
  child.stderr.on("data", (text) => (stderr += text).includes(line) && child.stdin.end());
  await once(child, "close");
  expect(stderr.slice(stderr.lastIndexOf(line))).toBe(line + ERASE);
});

test.each([
  ["a pipe", "", "xterm", 0],
  ["a dumb terminal", AS_TERMINAL, "dumb", 0],
  ["a terminal at which the input is typed", `${AS_TERMINAL} process.stdin.isTTY = true;`, "xterm", 0],
  ["any other terminal", AS_TERMINAL, "xterm", 1],
])("threads started for %s", async (_, preload, TERM, count) => {
  const refusing = `require("node:worker_threads").Worker = function () { console.error("thread"); throw new Error(); };`;
  const { run } = project({ "preload.cjs": preload + refusing });
  const result = await run("- --fail-on never", { input: POLICY, env: { TERM }, node: ["--require", "./preload.cjs"] });
  expect(result).toMatchObject({ status: 0, stderr: "thread\n".repeat(count) });
});
