// Lists the values that a variable or parameter is likely to have: its default, and those in files such as `prod.tfvars`.
import path from "node:path";
import type { VariableValue } from "../policy/derivation.js";
import { digestOf } from "../policy/identities.js";
import { childrenOf, type Node } from "../policy/tree.js";
import { InputError } from "../support/errors.js";
import type { Source, Span } from "../support/source.js";
import type { Files } from "./reader.js";

/** A part keeps its `node`, so that a report can say what it was and is. */
type Part = Omit<VariableValue, "file"> & { readonly node: Node };
type Hash = (node: Node) => string;

/**
 * Lists each leaf of `node` as a path and a hash, and each key by itself, since a policy may use only one part of a value.
 * A list is hashed sorted and as written, to tell a reordering from an edit.
 */
export function settingsWithin(node: Node, path: readonly string[] = [], hash: Hash = digestOf): Part[] {
  const [items, { span }] = [childrenOf(node), node];
  const key = { path, value: "", isKey: true, node, span };
  // A conditional value is hashed whole, so that an edit to its condition counts.
  const isPlain = node.kind !== "choice" && !node.presence?.length;
  if (isPlain && node.kind === "object")
    return [key, ...node.members.flatMap((each) => settingsWithin(each.value, [...path, each.key.written], hash))];
  if (isPlain && items.some(({ kind }) => kind === "object"))
    return [key, ...items.flatMap((item, index) => settingsWithin(item, [...path, String(index)], hash))];
  const exact = { path, value: hash(node), node, span };
  return isPlain && node.kind === "array"
    ? [key, { ...exact, value: items.map(hash).sort().join() }, { ...exact, isOrder: true }]
    : [key, exact];
}

/** The parts of a variable's value. `span` is where the value is written, and stands in for a part that is written elsewhere. */
export function settingsIn(
  node: Node,
  {
    file,
    span = node.span,
    within = [],
    hash,
  }: { file?: string; span?: Span; within?: readonly string[]; hash?: Hash },
): VariableValue[] {
  const isInside = ({ source, start, end }: Span): boolean =>
    source === span.source && start >= span.start && end <= span.end;
  return settingsWithin(node, within, hash).map((each) => ({
    ...each,
    file,
    span: isInside(each.span) ? each.span : span,
  }));
}

/** The wanted files in a unit's folder and its direct subfolders, where people keep a file of values per environment. */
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
