// Compares the old and new values of one property on a scale, such as that on which `public-read` lets more in than `private`.
import { derivationOf } from "../../policy/derive.js";
import { allOf, anyOf, entails, FALSE, negation, type Logic } from "../../policy/logic.js";
import type { Presence } from "../../policy/presence.js";
import { resolvedTree } from "../../policy/references.js";
import { isKnown } from "../../policy/text.js";
import { childrenOf, isOpaque, mapTree, stringNode, type Node } from "../../policy/tree.js";
import { EVERYONE, type Scale } from "../../reference/resources/access-settings.js";
import { collect, groupBy, unique } from "../../support/collections.js";
import { code, listOf } from "../../support/phrases.js";
import { sayCondition } from "../deployed-when.js";
import type { Side } from "../side.js";
import type { Version } from "./counterparts.js";

export type Direction = "gives" | "takes" | undefined;

/** Whom a property lets in, and under which deployment conditions. */
type Admitted = ReadonlyMap<string, Logic>;

/** Writes a value in one way: `true` as `"true"`, and a reference as the ARN or name that it stands for. */
function plainest(value: Node, isResolved: boolean): Node {
  const asText = <T extends Node>(node: T): T =>
    node.kind === "literal" && node.value !== null ? { ...node, ...stringNode(String(node.value), node.span) } : node;
  const bare = mapTree({ ...value, presence: undefined }, asText);
  return isResolved ? resolvedTree(bare, { partition: "aws" }) : bare;
}

function admittedBy(values: readonly Node[], scale: Scale, { identities }: Side, isResolved: boolean): Admitted {
  const partiesOf = (value: Node): readonly string[] => {
    const text =
      value.kind === "string" && isKnown(value) ? value.written.replaceAll("-", "").toLowerCase() : undefined;
    const listed =
      text !== undefined && scale.values && Object.hasOwn(scale.values, text) ? scale.values[text] : undefined;
    return listed ?? [identities.of(derivationOf(plainest(value, isResolved)))];
  };
  const set = values.map((value) => ({
    parties: partiesOf(value),
    when: allOf((value.presence ?? []).map(identities.logicOf)),
  }));
  const all = [...set, { parties: scale.unset, when: negation(anyOf(set.map(({ when }) => when))) }];
  const entries = collect(all, ({ parties, when }) => parties.map((party) => ({ party, when })));
  return new Map(
    [...groupBy(entries, ({ party }) => party)].map(([party, own]) => [party, anyOf(own.map(({ when }) => when))]),
  );
}

function isWithin(inner: Admitted, outer: Admitted): boolean {
  const everyone = outer.get(EVERYONE) ?? FALSE;
  return [...inner].every(([party, when]) => entails(when, anyOf([outer.get(party) ?? FALSE, everyone])));
}

/** Whether the values are access by themselves, on a resource that only one version has. */
export function countsAlone(values: readonly Node[], scale: Scale, side: Side): boolean {
  if (!scale.countsAlone) return false;
  return [...admittedBy(values, scale, side, false)].some(
    ([party, when]) => (scale.countsAlone === "anyone" || party === EVERYONE) && !entails(when, FALSE),
  );
}

/** Undefined if the values let the same parties in. `scales` has one for each version, since unset may mean something else in each. */
export function compareValues(
  values: Record<Version, readonly Node[]>,
  scales: Record<Version, Scale>,
  sides: Record<Version, Side>,
): { direction: Direction } | undefined {
  // A reference to a resource with a new name is the same as written, and the resource's ARN in full is the same once resolved.
  const holds = (inner: Version, outer: Version): boolean =>
    [false, true].some((isResolved) => {
      const on = (version: Version): Admitted =>
        admittedBy(values[version], scales[version], sides[version], isResolved);
      return isWithin(on(inner), on(outer));
    });
  const [keeps, addsNothing] = [holds("old", "now"), holds("now", "old")];
  if (keeps && addsNothing) return undefined;
  return { direction: scales.now.isUnordered || keeps === addsNothing ? undefined : keeps ? "gives" : "takes" };
}

/** A value on one line, as in `{type: namespace, namespaces: [web]}`. */
export function spell(node: Node): string {
  if (node.kind === "string") return isOpaque(node) ? node.written.replace(/^\$\{(.*)\}$/s, "$1") : node.written;
  if (node.kind === "literal") return String(node.value);
  if (node.kind === "object")
    return `{${node.members.map(({ key, value }) => `${key.written}: ${spell(value)}`).join(", ")}}`;
  const items = childrenOf(node).map(spell);
  return node.kind === "choice" ? items.join(" or ") : `[${items.join(", ")}]`;
}

export function sayWhen(presence: Presence | undefined): string {
  return presence?.length ? ` (when ${listOf(presence.map(sayCondition), 2)})` : "";
}

function sayEach(values: readonly Node[]): string[] {
  return unique(values.map((value) => code(spell(value)) + sayWhen(value.presence)));
}

export function sayValues(values: readonly Node[]): string {
  return values.length === 0 ? "unset" : listOf(sayEach(values), 3);
}

/** Says what became of a property, as in "changed from `private` to `public-read`". Of a list, it names only what differs. */
export function sayChange(old: readonly Node[], now: readonly Node[]): string {
  const [was, is] = [sayEach(old), sayEach(now)];
  const [gone, come] = [was.filter((each) => !is.includes(each)), is.filter((each) => !was.includes(each))];
  if (gone.length + come.length === 0) return `stayed ${sayValues(now)}, but what that stands for changed`;
  if (gone.length === was.length) return `changed from ${sayValues(old)} to ${sayValues(now)}`;
  const parts = [come.length > 0 && `gained ${listOf(come, 3)}`, gone.length > 0 && `lost ${listOf(gone, 3)}`];
  return parts.filter(Boolean).join(", and ");
}
