// Runs git. Callers keep to its plumbing commands, whose output no setting or attribute changes.
import type * as ChildProcess from "node:child_process";
import { causeOf, Failure } from "../support/errors.js";
import { load } from "../support/package.js";

const MAX_OUTPUT = 1 << 30;

/** Each of these would let git answer from something other than the commits and the files themselves. */
const FIXED_SETTINGS = [
  "--no-replace-objects",
  "--no-optional-locks",
  ...["core.fsmonitor=false", "core.trustctime=true", "core.checkStat=default"].flatMap((each) => ["-c", each]),
];

/** A hook is given these for its own repository, and they would lead git astray in a submodule. */
const REPOSITORY_VARIABLES = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

export class GitMissing extends Failure {}

export interface GitOptions {
  readonly input?: string;
  /** The exit code by which this command answers "no". */
  readonly no?: number;
  readonly dropsOutput?: boolean;
}

export class Git {
  constructor(
    readonly folder: string,
    private readonly isSubmodule = false,
  ) {}

  /** Throws `Failure`, with git's own reason, unless the command succeeds or answers "no". The latter is empty. */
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
    // Git also answers "no" for a damaged object, and then says what is wrong with it.
    if (status === no && !/\b(error|fatal):/.test(complaint)) return Buffer.alloc(0);
    if (status === 0 && !error) return dropsOutput ? Buffer.alloc(0) : stdout;
    throw new Failure(`git ${args[0] ?? ""} failed: ${complaint || `it ended with ${signal ?? String(status)}`}`);
  }

  line(args: readonly string[], options?: GitOptions): string {
    return this.run(args, options).toString().trim();
  }

  /** For a command with `-z`. */
  records(args: readonly string[]): string[] {
    return this.run(args).toString().split("\0").slice(0, -1);
  }

  /** Undefined where this clone has no such commit. */
  commit(ref: string): string | undefined {
    return (
      this.line(["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`], { no: 1 }) || undefined
    );
  }
}
