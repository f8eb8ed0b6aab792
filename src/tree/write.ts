// Writes files so that a failure loses nothing, and no link leads the write out of a repository.
import { accessSync, constants, existsSync, realpathSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setImmediate } from "node:timers/promises";
import type * as Lockfile from "proper-lockfile";
import type WriteFileAtomic from "write-file-atomic";
import { causeOf, InputError } from "../support/errors.js";
import { load } from "../support/package.js";
import { diskTree } from "./disk.js";
import { LEADS_OUT } from "./tree.js";

/** Throws `InputError`, with the cause in plain words. */
export function attemptWrite(shownAs: string, write: () => void): void {
  try {
    write();
  } catch (error) {
    throw new InputError(`${shownAs}: cannot write: ${causeOf(error)}`);
  }
}

/** Whoever commits a link chooses where it leads, so naming it is not enough to write through it. */
export function checkWritable(file: string, shownAs = file): void {
  attemptWrite(shownAs, () => {
    if (diskTree(process.cwd()).locate(path.resolve(file)).kind === "outside")
      throw new InputError(`the path goes through ${LEADS_OUT}`);
    // Replacing a file needs only the folder's permission, and would get round a read-only file's own.
    if (existsSync(file)) accessSync(file, constants.W_OK);
  });
}

/** Replaces a file in one step, keeping its mode and following a link, or leaves it as it was. */
export function writeAtomically(file: string, content: string | Buffer, shownAs = file): void {
  checkWritable(file, shownAs);
  attemptWrite(shownAs, () => {
    // The library takes a short write, as on a full disk, for a whole one. `writeFileSync` does not.
    const tmpfileCreated = (temporary: string): void => writeFileSync(temporary, content);
    (load("write-file-atomic") as typeof WriteFileAtomic).sync(file, "", { tmpfileCreated });
  });
}

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/**
 * Writes one item after another, and lets a signal end the process only between two. An atomic write listens for signals
 * while it runs and stops listening before Node can deliver one, so without this the signal would be lost.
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
      // Signals are delivered when the loop polls, and the first turn may come before it does.
      await setImmediate();
      await setImmediate();
    }
    return results;
  } finally {
    release();
  }
}

/** A lock this old was left by a run that crashed, and is taken over. */
const STALE_MS = 10_000;
/** About half a minute, which outlasts a stale lock. */
const RETRIES = { retries: 150, minTimeout: 20, maxTimeout: 200, randomize: true };

async function lock(file: string): Promise<() => Promise<void>> {
  try {
    const target = existsSync(file) ? realpathSync(file) : file;
    // The library would wait out a missing or read-only folder as it does a lock.
    accessSync(path.dirname(target), constants.W_OK);
    const options = { realpath: false, stale: STALE_MS, retries: RETRIES };
    return await (load("proper-lockfile") as typeof Lockfile).lock(target, options);
  } catch (error) {
    throw new InputError(`${file}: cannot write: ${causeOf(error)}`);
  }
}

/** Runs `change` while no other process does so for this file, which need not exist yet. */
export async function whileLocked<T>(file: string, change: () => T): Promise<T> {
  const release = await lock(file);
  try {
    return change();
  } finally {
    await release();
  }
}
