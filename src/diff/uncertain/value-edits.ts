// Compares two versions of a variable's value, or of a file of values: which parts changed, and what that may do to access.
import { derivationOf } from "../../policy/derive.js";
import { digestOf, Identities } from "../../policy/identities.js";
import { isKnown } from "../../policy/text.js";
import type { Node } from "../../policy/tree.js";
import { findManagedPolicy, textOfManagedPolicy } from "../../reference/aws/managed-policies.js";
import { collect, groupBy, unique, without } from "../../support/collections.js";
import { code, codeList } from "../../support/phrases.js";
import { textAt } from "../../support/source.js";
import type { Uncertainty } from "../changes.js";
import { editsBetween, sayEdit, sayFirst, type Edit } from "./edits.js";
import { isRead, picksItem, type Part, type Use } from "./uses.js";

const MAX_KEYS = 6;

/** A part of a value that differs. `part` is its new version, or its old one if it was removed. */
export interface ChangedPart<T extends Part = Part> {
  readonly part: T;
  readonly before: T | undefined;
  readonly after: T | undefined;
}

/** Pairs the parts that differ by their path. `sourceOf` tells apart values that come from different places. */
export function changedParts<T extends Part & { readonly value: string }>(
  old: readonly T[],
  now: readonly T[],
  sourceOf: (part: T) => string | undefined,
): ChangedPart<T>[] {
  const placeOf = (part: T): string => JSON.stringify([sourceOf(part), part.path, part.isOrder, part.isKey]);
  const keyOf = (part: T): string => `${placeOf(part)} ${part.value}`;
  const [gone, come] = [groupBy(without(old, now, keyOf), placeOf), groupBy(without(now, old, keyOf), placeOf)];
  const added = collect([...come], ([place, own]) =>
    own.map((after, at) => ({ part: after, before: gone.get(place)?.[at], after })),
  );
  const removed = collect([...gone], ([place, own]) =>
    own.slice(come.get(place)?.length).map((before) => ({ part: before, before, after: undefined })),
  );
  return [...added, ...removed];
}

/** The text of a known string, a number, a Boolean or `null`. */
function scalarOf(node: Node | undefined): string | undefined {
  if (node?.presence?.length) return undefined;
  return node?.kind === "literal"
    ? String(node.value)
    : node?.kind === "string" && isKnown(node)
      ? node.written
      : undefined;
}

function matters(use: Use, { part, before, after }: ChangedPart): boolean {
  if (!isRead(use, part)) return false;
  const { reads, steps, isAccessInput } = use;
  const name = part.path[steps.length];
  if (isAccessInput && name !== undefined) {
    const texts = collect([before, after], (each) => (each?.node && !each.isKey ? textAt(each.node.span) : undefined));
    return isAccessInput(name, [...part.path.slice(steps.length), ...texts].join(" "));
  }
  // `env == "prod"` comes out the same for `dev` and for `test`. A number has several spellings, and so always counts.
  const values = [scalarOf(before?.node), scalarOf(after?.node)];
  if (typeof reads === "string" || part.path.length < steps.length || /^[-\d.]/.test(reads.equals)) return true;
  return values.includes(undefined) || values.includes(reads.equals);
}

export function isUsedBy(uses: readonly Use[], changed: ChangedPart): boolean {
  return uses.some((use) => matters(use, changed));
}

/** Whether an item names a policy that may hold a `Deny`: one of AWS's that does, or any whose name suggests it. */
function mayDeny(item: Node): boolean {
  const text = scalarOf(item);
  if (text === undefined) return true;
  const policy = findManagedPolicy(text.slice(text.lastIndexOf("/") + 1));
  return policy ? textOfManagedPolicy(policy).includes('"Deny"') : /deny|guard|restrict|boundary|mfa/i.test(text);
}

/** Whether the part grew, as a list that only gained items or a flag that turned true. Undefined if it changed in another way. */
function hasGrown(use: Use, { part, before, after }: ChangedPart): boolean | undefined {
  const [was, is] = [before?.node, after?.node];
  if (use.trend?.of === "truth") {
    const flip = `${scalarOf(was) ?? ""} ${scalarOf(is) ?? ""}`;
    return flip === "false true" ? true : flip === "true false" ? false : undefined;
  }
  if (was?.kind !== "array" || is?.kind !== "array" || picksItem(use, part)) return undefined;
  // A condition with no values may be left out of its statement altogether.
  if (use.trend?.of === "values" && was.items.length * is.items.length === 0) return undefined;
  const [gone, come] = [without(was.items, is.items, digestOf), without(is.items, was.items, digestOf)];
  if ([...gone, ...come].some(mayDeny)) return undefined;
  return gone.length === 0 ? true : come.length === 0 ? false : undefined;
}

/** The way in which all of the changes move access, if every use of them agrees. */
export function directionOf(uses: readonly Use[], changes: readonly ChangedPart[]): Uncertainty["direction"] {
  const directions = collect(changes, (changed) =>
    uses
      .filter((use) => matters(use, changed))
      .map((use) => {
        const grown = use.trend && hasGrown(use, changed);
        return grown === undefined ? undefined : grown === use.trend?.gives ? "gives" : "takes";
      }),
  );
  return unique(directions).length === 1 ? directions[0] : undefined;
}

function editOf({ part, before, after }: ChangedPart): Edit[] {
  const [old, now] = [before, after].map((each) => each?.node && derivationOf(each.node));
  if (!part.node) return [];
  if (!old || !now) return [{ kind: "value", path: [], before: old, after: now }];
  return editsBetween({ old, now }, { old: new Identities(), now: new Identities() });
}

/** Names that differ in one key are given as one: `envs.{dev,prod}.bucket`. */
function sayNames(names: readonly string[]): string {
  const [first = [], ...others] = names.map((name) => name.split("."));
  if (others.length === 0) return names[0] ? code(names[0]) : "the text";
  const [at, ...more] = first.flatMap((key, index) => (others.some((other) => other[index] !== key) ? index : []));
  const isAlike =
    at !== undefined && at > 0 && more.length === 0 && others.every(({ length }) => length === first.length);
  if (!isAlike || names.length > MAX_KEYS) return `each of ${codeList(names, 2)}`;
  return code(first.with(at, `{${[first, ...others].map((keys) => keys[at]).join(",")}}`).join("."));
}

/** Says what each part was and is now. Parts that changed alike, as in several environments, share a clause. */
export function sayParts(changes: readonly ChangedPart[], nameOf: (path: readonly string[]) => string): string {
  const told = new Set(
    collect(changes, ({ part: { path, isKey, isOrder } }) =>
      isKey || isOrder ? [] : [...path, ""].map((_, length) => JSON.stringify(path.slice(0, length))),
    ),
  );
  const clauses = collect(changes, (changed) => {
    const { path, isKey, isOrder } = changed.part;
    if ((isKey || isOrder) && told.has(JSON.stringify(path))) return undefined;
    const [edit] = editOf(changed);
    const plain = isOrder
      ? "has its items in another order"
      : isKey
        ? `is ${changed.after ? "new" : "removed"}`
        : undefined;
    return { name: nameOf(path), rest: plain ?? (edit ? sayEdit("", edit).trim() : "was edited") };
  });
  return sayFirst(
    [...groupBy(clauses, ({ rest }) => rest)].map(
      ([rest, own]) => `${sayNames(unique(own.map(({ name }) => name)))} ${rest}`,
    ),
  );
}
