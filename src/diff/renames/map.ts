// The map from a resource's old logical id or address to its new one, which every part of a comparison uses.
import type { Move } from "../../deployment/model.js";
import type { Text } from "../../policy/text.js";

/** A function or state machine whose name in AWS changed together with its address. `type` is as in `lambda:function`. */
export interface AwsName {
  readonly type: string;
  readonly from: Text;
  readonly to: Text;
}

export type Renamer = (address: string) => string;

/** A rename that we inferred. One whose `from` is its `to` keeps a resource from following its module's rename. */
export interface Rename extends Move {
  /** Whether the report says that it made this guess. */
  readonly isTold?: boolean | undefined;
  /** True if the resource has a name in AWS and keeps it, which makes the guess nearly certain. */
  readonly keepsName?: boolean | undefined;
  readonly awsName?: AwsName | undefined;
}

/** Follows Terraform's `moved` blocks, each of which may start where an earlier block ends. */
export function afterMoves(address: string, moves: readonly Move[]): string {
  return moves.reduce((current, move) => {
    // We call the first instance of a `count` block `x`, not `x[0]`, so `[0]` is dropped from a `moved` block's `from` and `to`.
    const [from = "", to = ""] = [move.from, move.to].map((each) => each.replaceAll("[0]", ""));
    const isUnder = current.startsWith(from) && /^($|[.[/])/.test(current.slice(from.length));
    return isUnder && !current.startsWith(`${to}.`) && current !== to ? to + current.slice(from.length) : current;
  }, address);
}

/** Renames the longest start of `address` that `renames` has: an entry for `module.a` also renames `module.a["x"].aws_iam_role.r`. */
export function lookUp(address: string, renames: ReadonlyMap<string, Move>): string {
  for (let end = renames.size > 0 ? address.length : 0; end > 0; end--) {
    const found =
      end === address.length || ".[/".includes(address.charAt(end)) ? renames.get(address.slice(0, end)) : undefined;
    if (found) return found.to + address.slice(end);
  }
  return address;
}

// These two keep only addresses, so that a diff's renames do not hold its units in memory.

/** Gives the address that `moved` blocks, and then the `guessed` renames, make of an old address. */
export function renamerOf(moves: readonly Move[], guessed: readonly Move[]): Renamer {
  const byAddress = new Map(guessed.map(({ from, to }) => [from, { from, to }]));
  return (address) => lookUp(afterMoves(address, moves), byAddress);
}

/** Like `rename`, except for the names that `first` renames. */
export function withFirst(first: ReadonlyMap<string, Move>, rename: Renamer): Renamer {
  return (name) => (lookUp(name, first) === name ? rename(name) : lookUp(name, first));
}

/** The module or nested stack that an address is in, such as `module.app.` or `Stack/`. Each may be deployed to another account. */
export function placeOf(address: string): string {
  return /^(module\.[\w-]+(\[[^\]]*\])?\.|[\w-]+\/)*/.exec(address)?.[0] ?? "";
}

/** Applies `rename` to each word of `text` that may be an address or a reference, such as `aws_sqs_queue.jobs.arn`. */
export function renamedIn(text: string, rename: (address: string) => string): string {
  return text.replace(/[A-Za-z_](?:[\w./-]|\[[^\]]*\])*/g, (word) => rename(word));
}
