import { execFile, execFileSync, execSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { onTestFinished } from "vitest";
import { runInProcess } from "./in-process.js";

export const CLI = path.resolve("dist/src/cli/launch.cjs");

/** Standard input belongs to a process, and so does the guard of each `--output`. */
const NEEDS_PROCESS = /^(-o|--output)|(^|=)(-$|\/dev\/|\/proc\/)/;

const wordsOf = (args) => (typeof args === "string" ? args.split(" ").filter(Boolean) : args);

const GIT = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "maintenance.auto=false"];
const COMMIT = ["add --all", "commit --quiet --allow-empty --message Change"];

/** Runs git commands in one shell, because a test's large process is slow to start each child. */
function gitEach(cwd, commands) {
  const script = commands.map((command) => `git ${GIT.join(" ")} ${command}`).join(" && ");
  execSync(script, { cwd, stdio: "pipe" });
}

/** A scratch folder in which to run the built command line. */
export function project(files = {}) {
  const cwd = mkdtempSync(path.join(tmpdir(), "policy-lint-"));
  onTestFinished(() => rmSync(cwd, { recursive: true, force: true }));
  const write = (more) => {
    for (const [name, content] of Object.entries(more)) {
      mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
      const isText = typeof content === "string" || Buffer.isBuffer(content);
      writeFileSync(path.join(cwd, name), isText ? content : JSON.stringify(content, null, 2));
    }
  };
  /** Runs the bundle in a process of its own. */
  const spawn = (args, { input = "", env = {}, from = ".", node = [] } = {}) =>
    new Promise((resolve) => {
      const options = { cwd: path.join(cwd, from), env: { ...process.env, ...env }, maxBuffer: 1 << 28 };
      const child = execFile(process.execPath, [...node, CLI, ...wordsOf(args)], options, (error, stdout, stderr) =>
        resolve({ status: error?.code ?? 0, stdout, stderr }),
      );
      child.stdin.on("error", () => {}).end(input);
    });
  const run = (args, { from = ".", ...more } = {}) =>
    Object.keys(more).length > 0 || wordsOf(args).some((word) => NEEDS_PROCESS.test(word))
      ? spawn(args, { from, ...more })
      : runInProcess(path.join(cwd, from), wordsOf(args));
  const json = async (args, options) => {
    const result = await run(`${args} --format json`, options);
    return { ...result, ...JSON.parse(result.stdout) };
  };
  const git = (...args) => execFileSync("git", [...GIT, ...args], { cwd, encoding: "utf8", stdio: "pipe" });
  const commit = (more = {}) => {
    write(more);
    gitEach(cwd, COMMIT);
  };
  write(files);
  return {
    cwd,
    write,
    run,
    spawn,
    json,
    git,
    commit,
    link(name, target) {
      mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
      rmSync(path.join(cwd, name), { recursive: true, force: true });
      symlinkSync(target, path.join(cwd, name));
    },
    remove: (...names) => names.forEach((name) => rmSync(path.join(cwd, name), { recursive: true, force: true })),
    read: (name, encoding = "utf8") => readFileSync(path.join(cwd, name), encoding),
  };
}

/** A repository with these files on `main`, and a branch checked out. */
export function repository(files) {
  const repo = project(files);
  gitEach(repo.cwd, ["init --quiet --template= --initial-branch main", ...COMMIT, "switch --quiet --create change"]);
  return repo;
}
