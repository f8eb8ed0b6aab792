// The values that a variable or parameter has unless someone passes another: its default, and those in files beside it.
import path from "node:path";
import type { VariableValue } from "../policy/derivation.js";
import { digestOf } from "../policy/identities.js";
import { childrenOf, membersOf, type Node } from "../policy/tree.js";
import { InputError } from "../support/errors.js";
import type { Source, Span } from "../support/source.js";
import type { Files } from "./reader.js";

type Part = Omit<VariableValue, "file">;

/** Each value that is no object, with the keys that lead to it. */
export function settingsWithin(node: Node, within: readonly string[] = []): Part[] {
  if (node.kind === "object")
    return node.members.flatMap(({ key, value }) => settingsWithin(value, [...within, key.written]));
  const [items, { span }] = [childrenOf(node), node];
  if (items.some(({ kind }) => kind === "object"))
    return items.flatMap((item, index) => settingsWithin(item, [...within, String(index)]));
  const exact = { path: within, value: digestOf(node), span };
  return node.kind === "array"
    ? [
        { ...exact, value: items.map(digestOf).sort().join() },
        { ...exact, isOrder: true },
      ]
    : [exact];
}

/** One for each attribute, since a policy may use just one. A map's keys, which are its instances, are one more. */
export function settingsIn(
  node: Node,
  { file, span = node.span, within = [] }: { file?: string; span?: Span; within?: readonly string[] },
  hasFixedKeys = false,
): VariableValue[] {
  const keys = membersOf(node).map(({ key }) => key.written);
  const shape = node.kind === "object" && !hasFixedKeys ? [{ path: within, value: keys.sort().join() }] : [];
  return [...shape, ...settingsWithin(node, within)].map((each) => ({ ...each, file, span }));
}

/** The files in a unit's folder, and in the folders just under it, which is where people keep one for each environment. */
export function filesBeside(
  files: Files | undefined,
  from: Source,
  isWanted: (name: string) => boolean,
  isOwnFolder: (names: readonly string[]) => boolean = () => true,
): { name: string; source: Source }[] {
  if (!files) return [];
  const own = files.list(".");
  const below = own.flatMap((folder) => {
    const names = /^\.|\.\w+$/.test(folder) ? [] : files.list(folder);
    return isOwnFolder(names) ? names.map((name) => path.posix.join(folder, name)) : [];
  });
  return [...own, ...below].filter(isWanted).flatMap((name) => {
    try {
      return { name, source: files.read(name, from) };
    } catch (error) {
      if (error instanceof InputError) return [];
      throw error;
    }
  });
}
