// Runs git. Callers use only git's plumbing commands, whose output no setting or attribute changes.
import type * as ChildProcess from "node:child_process";
import { causeOf, Failure } from "../support/errors.js";
import { load } from "../support/package.js";

const MAX_OUTPUT = 1 << 30;

/** Turns off the git features, such as replacement objects and `fsmonitor`, that could hide a file's real content. */
const FIXED_SETTINGS = [
  "--no-replace-objects",
  "--no-optional-locks",
  ...["core.fsmonitor=false", "core.trustctime=true", "core.checkStat=default"].flatMap((each) => ["-c", each]),
];

/** Git sets these variables for a hook. They name the outer repository, so they are unset to run git in a submodule. */
const REPOSITORY_VARIABLES = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

export class GitMissing extends Failure {}

export interface GitOptions {
  readonly input?: string;
  /** The exit code that means "not found" for this command and is not a failure, such as 1 for `git config`. */
  readonly no?: number;
  readonly dropsOutput?: boolean;
}

export class Git {
  constructor(
    readonly folder: string,
    private readonly isSubmodule = false,
  ) {}

  /** Returns git's output, which is empty if git exits with the code `no`. Any other failure throws, with git's message. */
  run(args: readonly string[], { input, no, dropsOutput }: GitOptions = {}): Buffer {
    const { spawnSync } = load("node:child_process") as typeof ChildProcess;
    const { status, signal, stdout, stderr, error } = spawnSync("git", [...FIXED_SETTINGS, ...args], {
      cwd: this.folder,
      env: this.isSubmodule ? { ...process.env, ...REPOSITORY_VARIABLES } : process.env,
      maxBuffer: MAX_OUTPUT,
      input,
      stdio: [input === undefined ? "ignore" : "pipe", dropsOutput ? "ignore" : "pipe", "pipe"],
    });
    if (error && "code" in error && error.code === "ENOENT") throw new GitMissing("git is not installed.");
    const complaint = error && status === null ? causeOf(error) : stderr.toString().trim().replace(/\s+/g, " ");
    // A damaged object gives the same exit code as "not found" (`no`), but git then prints an error, so we treat it as a failure.
    if (status === no && !/\b(error|fatal):/.test(complaint)) return Buffer.alloc(0);
    if (status === 0 && !error) return dropsOutput ? Buffer.alloc(0) : stdout;
    throw new Failure(`git ${args[0] ?? ""} failed: ${complaint || `it ended with ${signal ?? String(status)}`}`);
  }

  line(args: readonly string[], options?: GitOptions): string {
    return this.run(args, options).toString().trim();
  }

  /** Runs a command that has `-z` among its arguments, and splits the output at NUL characters. */
  records(args: readonly string[]): string[] {
    return this.run(args).toString().split("\0").slice(0, -1);
  }

  /** Resolves a ref to a commit id. Undefined if this clone has no such commit. */
  commit(ref: string): string | undefined {
    return (
      this.line(["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`], { no: 1 }) || undefined
    );
  }
}
