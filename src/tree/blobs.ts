// The contents of a repository's files, by id. Starting git costs more than reading a file, so they come in batches.
import { once, unique } from "../support/collections.js";
import { Failure } from "../support/errors.js";
import type { Git } from "./git.js";
import { checkSize, MAX_BYTES } from "./tree.js";

/** A larger blob is read again when it is next wanted, so that a search does not keep every lock file in memory. */
const MAX_KEPT_BYTES = 128 * 1024;
const BATCH_BYTES = 8 * 1024 * 1024;
/** The settings that make a clone partial. */
const PARTIAL_CLONE = String.raw`^(remote\..*\.promisor|extensions\.partialclone)$`;

function linesOf(ids: readonly string[]): string {
  return ids.map((id) => `${id}\n`).join("");
}

export class Blobs {
  private readonly sizes = new Map<string, number>();
  private readonly kept = new Map<string, Buffer>();
  private readonly isPartial = once(() => this.git.line(["config", "--get-regexp", PARTIAL_CLONE], { no: 1 }) !== "");

  constructor(readonly git: Git) {}

  has(id: string): boolean {
    return this.kept.has(id);
  }

  /** Throws `InputError` for a blob that is too large. */
  read(id: string): Buffer {
    const [first] = this.each([id]);
    if (!first) checkSize(this.sizes.get(id) ?? 0);
    return first?.bytes ?? Buffer.alloc(0);
  }

  /** Readies these blobs, so that `read` seldom has to start git. */
  prepare(ids: readonly string[]): void {
    this.measure(ids);
    Array.from(this.each(ids.filter((id) => (this.sizes.get(id) ?? 0) <= MAX_KEPT_BYTES)));
  }

  /** In any order, and without those that are too large to read. */
  *each(ids: readonly string[]): Generator<{ id: string; bytes: Buffer }> {
    this.measure(ids);
    let [batch, total] = [[] as string[], 0];
    for (const id of unique(ids)) {
      const [bytes, size = 0] = [this.kept.get(id), this.sizes.get(id)];
      if (bytes) yield { id, bytes };
      if (bytes || size > MAX_BYTES) continue;
      batch.push(id);
      total += size;
      if (total < BATCH_BYTES) continue;
      yield* this.readBatch(batch);
      [batch, total] = [[], 0];
    }
    if (batch.length > 0) yield* this.readBatch(batch);
  }

  private measure(ids: readonly string[]): void {
    const wanted = unique(ids).filter((id) => !this.sizes.has(id));
    if (wanted.length === 0) return;
    const input = linesOf(wanted);
    // In a partial clone, `cat-file` fetches each missing blob by itself. `pack-objects` fetches them all at once.
    if (wanted.length > 1 && this.isPartial())
      this.git.run(["pack-objects", "--stdout", "--quiet", "--window=0", "--compression=0"], {
        input,
        dropsOutput: true,
      });
    for (const line of this.git.line(["cat-file", "--batch-check", "--buffer"], { input }).split("\n")) {
      const [id = "", type, size] = line.split(" ");
      if (type !== "blob") throw new Failure(`git cat-file failed: ${line}`);
      this.sizes.set(id, Number(size));
    }
  }

  private *readBatch(ids: readonly string[]): Generator<{ id: string; bytes: Buffer }> {
    const output = this.git.run(["cat-file", "--batch", "--buffer"], { input: linesOf(ids) });
    let start = 0;
    for (const id of ids) {
      const size = this.sizes.get(id) ?? 0;
      const header = `${id} blob ${size}\n`;
      if (output.toString("latin1", start, start + header.length) !== header)
        throw new Failure(`git cat-file failed: ${id} cannot be read`);
      const bytes = output.subarray(start + header.length, start + header.length + size);
      // A copy, since a part would keep the whole batch in memory.
      if (size <= MAX_KEPT_BYTES) this.kept.set(id, Buffer.from(bytes));
      yield { id, bytes };
      start += header.length + size + 1;
    }
  }
}
