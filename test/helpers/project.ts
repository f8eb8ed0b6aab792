import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { onTestFinished } from "vitest";

export const CLI = path.resolve("dist/src/cli/launch.cjs");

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
  const run = (args, { input = "", env = {}, from = ".", node = [] } = {}) =>
    new Promise((resolve) => {
      const options = { cwd: path.join(cwd, from), env: { ...process.env, ...env }, maxBuffer: 1 << 28 };
      const words = typeof args === "string" ? args.split(" ").filter(Boolean) : args;
      const child = execFile(process.execPath, [...node, CLI, ...words], options, (error, stdout, stderr) =>
        resolve({ status: error?.code ?? 0, stdout, stderr }),
      );
      child.stdin.on("error", () => {}).end(input);
    });
  const json = async (args, options) => {
    const result = await run(`${args} --format json`, options);
    return { ...result, ...JSON.parse(result.stdout) };
  };
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], {
      cwd,
      encoding: "utf8",
      stdio: "pipe",
    });
  const commit = (more = {}) => {
    write(more);
    git("add", "--all");
    git("commit", "--quiet", "--allow-empty", "--message", "Change");
  };
  write(files);
  return {
    cwd,
    write,
    run,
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
  const repo = project();
  repo.git("init", "--quiet", "--initial-branch", "main");
  repo.commit(files);
  repo.git("switch", "--quiet", "--create", "change");
  return repo;
}
