// Builds the one map of renames for a unit, from its `moved` blocks, its resources, its module calls and its paired holders.
import type { RemoteCall } from "../../readers/reader.js";
import { collect, unique, uniqueBy } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import type { Context, Pair } from "../pairing.js";
import type { Subject } from "../subjects.js";
import { guessCalls } from "./calls.js";
import { Guesses, pairsBy, type Both, type Version } from "./guesses.js";
import { placeOf, withFirst, type Rename } from "./map.js";
import { guessResources } from "./resources.js";

/** The rename that a pair of holders shows, or a pair of resources such as `BucketPolicy`, which only set a policy on another. */
function ofPair({ old, now }: Pair, { old: { deployment } }: Context): Rename | undefined {
  if (!old || !now || old.address === now.address) return undefined;
  if (!old.holder || !now.holder) {
    const setter = deployment.resourcePolicies.find(
      ({ type, policies }) =>
        /policy$/i.test(type) && old.policies.some(({ policy }) => policies[0]?.document === policy.document),
    );
    return setter && old.type === "resource" && !now.target ? { from: setter.name, to: now.address } : undefined;
  }
  // Replacing the role that SAM generates for `Fn` with a declared `FnRole` is no rename: `alias` already makes them match.
  if (!old.holder.declaration || !now.holder.declaration || !old.holder.alias !== !now.holder.alias) return undefined;
  return { from: old.holder.name, to: now.address, isTold: !(old.holder.deployedName && now.holder.deployedName) };
}

/** Infers renames, and returns the comparison's context with all of them applied. `contextWith` pairs the sides anew. */
export function followRenames(
  first: Context,
  calls: Both<readonly RemoteCall[]>,
  contextWith: (renames: readonly Rename[]) => Context,
): { context: Context; renames: Rename[] } {
  if (!first.isVersions) return { context: first, renames: [] };
  const guesses = new Guesses(first);
  let [context, applied] = [first, 0];
  const apply = (): void => {
    if (guesses.all.size > applied) [context, applied] = [contextWith([...guesses.all.values()]), guesses.all.size];
  };
  const addResources = (): void => {
    guessCalls(calls, guesses);
    guessResources(guesses);
  };
  addResources();
  apply();
  const paired = collect(context.pairs, (pair) => ofPair(pair, context)).filter(({ from }) => !guesses.has(from));
  for (const rename of paired) guesses.add(rename);
  if (guesses.all.size > 0) addResources();
  apply();
  return { context, renames: [...guesses.all.values()] };
}

/**
 * The map for findings, which name a policy. It adds the policies of each compared pair that have a new name, such as an inline
 * policy or a policy document's data source, to the renames of resources.
 */
export function renameOfPolicies(context: Context): (name: string) => string {
  const namesOf = (
    { policies, trust }: Subject,
    side: Version,
  ): { address: string; name: string; content: string; kind: string }[] =>
    uniqueBy([...policies, ...trust], ({ policy }) => policy.name).map(({ policy: { name, kind, document } }) => ({
      name,
      kind,
      address: context[side].rename(name),
      content: context[side].identities.ofNode(document),
    }));
  const current = new Set(context.now.policies.map(({ name }) => name));
  const renames = collect(context.pairs, ({ old, now }) => {
    const isGone = ({ policy }: Subject["policies"][number]): boolean => !current.has(context.old.rename(policy.name));
    if (!old || !now || ![...old.policies, ...old.trust].some(isGone)) return undefined;
    const [before, after] = [namesOf(old, "old"), namesOf(now, "now")];
    const gone = before.filter(({ address }) => !current.has(address));
    const come = after.filter(({ name }) => !before.some(({ address }) => address === name));
    const alike = pairsBy({ old: gone, now: come }, ({ content }) => content);
    const rest = (own: typeof gone, side: Version): typeof gone =>
      own.filter((each) => !alike.some((pair) => pair[side] === each));
    const edited = pairsBy({ old: rest(gone, "old"), now: rest(come, "now") }, ({ kind }) => kind, true);
    return [...alike, ...edited].map((pair): [string, Rename] => [
      pair.old.name,
      { from: pair.old.name, to: pair.now.name },
    ]);
  });
  return withFirst(new Map(renames), context.old.rename);
}

export function notesOf(renames: readonly Rename[]): string[] {
  const told = renames.filter(({ isTold }) => isTold);
  return unique(
    told.map((move) => {
      // Drop the module or stack that both are in (`Stack/Role` becomes `Role`), so that one with several callers gives one note.
      const [from = "", to = ""] = [move.from, move.to].map((address) => address.slice(placeOf(address).length));
      const isWithin = from !== to && placeOf(move.from) === placeOf(move.to);
      const [before, after] = isWithin ? [from, to] : [move.from, move.to];
      const { awsName } = move;
      const more = awsName
        ? ` Its name in AWS changes from ${code(awsName.from.written)} to ${code(awsName.to.written)}, and policies elsewhere may still have the old one.`
        : "";
      return `${code(after)} was taken to be ${code(before)} under a new name.${more}`;
    }),
  );
}
