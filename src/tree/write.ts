// Writes files safely: a failed write leaves the old content, and no link can lead a write out of the repository.
import { accessSync, constants, existsSync, realpathSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setImmediate } from "node:timers/promises";
import type * as Lockfile from "proper-lockfile";
import type WriteFileAtomic from "write-file-atomic";
import { causeOf, InputError } from "../support/errors.js";
import { load } from "../support/package.js";
import { diskTree } from "./disk.js";
import { LEADS_OUT } from "./tree.js";

/** Runs `write`, and turns any error into an `InputError` of the form "FILE: cannot write: CAUSE". */
export function attemptWrite(shownAs: string, write: () => void): void {
  try {
    write();
  } catch (error) {
    throw new InputError(`${shownAs}: cannot write: ${causeOf(error)}`);
  }
}

/** Throws if the file is read-only, or behind a link out of the repository, which its committer could have aimed at any file. */
export function checkWritable(file: string, shownAs = file): void {
  attemptWrite(shownAs, () => {
    if (diskTree(process.cwd()).locate(path.resolve(file)).kind === "outside")
      throw new InputError(`the path goes through ${LEADS_OUT}`);
    // An atomic replacement needs write permission only on the folder, so the file's own permission is checked here.
    if (existsSync(file)) accessSync(file, constants.W_OK);
  });
}

/** Replaces a file's content in one step, keeping its mode and following a link. On failure the file is unchanged. */
export function writeAtomically(file: string, content: string | Buffer, shownAs = file): void {
  checkWritable(file, shownAs);
  attemptWrite(shownAs, () => {
    // `write-file-atomic` mistakes a partial write, as on a full disk, for success, so `writeFileSync` writes the content.
    const tmpfileCreated = (temporary: string): void => writeFileSync(temporary, content);
    (load("write-file-atomic") as typeof WriteFileAtomic).sync(file, "", { tmpfileCreated });
  });
}

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/**
 * Calls `write` on each item, and lets a signal such as Ctrl-C end the process only between two items. Without our own listener the
 * signal would be lost: `write-file-atomic` catches signals during a write, and stops listening before Node delivers them.
 */
export async function writeEach<T, U>(items: readonly T[], write: (item: T) => U): Promise<U[]> {
  const release = (): void => {
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
  };
  const stop = (signal: NodeJS.Signals): void => {
    release();
    process.kill(process.pid, signal);
  };
  for (const signal of STOP_SIGNALS) process.on(signal, stop);
  try {
    const results: U[] = [];
    for (const item of items) {
      results.push(write(item));
      // Node delivers signals in the event loop's poll phase. One `setImmediate` may fire before that phase, so wait twice.
      await setImmediate();
      await setImmediate();
    }
    return results;
  } finally {
    release();
  }
}

/** A lock file this old is taken to be left by a run that crashed, and is taken over. */
const STALE_MS = 10_000;
/** Retries for about half a minute in all, which is long enough for a crashed run's lock to go stale. */
const RETRIES = { retries: 150, minTimeout: 20, maxTimeout: 200, randomize: true };

async function lock(file: string): Promise<() => Promise<void>> {
  try {
    const target = existsSync(file) ? realpathSync(file) : file;
    // Fail at once if the folder is missing or read-only. `proper-lockfile` would keep retrying, as if the lock were held.
    accessSync(path.dirname(target), constants.W_OK);
    const options = { realpath: false, stale: STALE_MS, retries: RETRIES };
    return await (load("proper-lockfile") as typeof Lockfile).lock(target, options);
  } catch (error) {
    throw new InputError(`${file}: cannot write: ${causeOf(error)}`);
  }
}

/** Runs `change` while holding a lock on `file` against other processes. The file need not exist yet. */
export async function whileLocked<T>(file: string, change: () => T): Promise<T> {
  const release = await lock(file);
  try {
    return change();
  } finally {
    await release();
  }
}
