// Reads and checks the `expect` entries of `policy-lint.json`.
import { EXPECT_PREFIX, type ExpectationData } from "../../rules/expect.js";
import { isAddress, mismatchOf, mistakeInAction, mistakeInArn } from "../access/who/requests.js";
import { mistakeInKey } from "../access/who/context.js";
import type { Value } from "../policy/model.js";
import { maskPlaceholders } from "../policy/text.js";
import { itemsOf, memberOf, membersOf, toPlain, valueAt, type Node } from "../policy/tree.js";
import { collect } from "../support/collections.js";
import { widest } from "../support/masks.js";
import { code } from "../support/phrases.js";
import { mistakeAt } from "./own-files.js";

export interface Expectation {
  /** The rule's id: `expect/ID`. */
  readonly id: string;
  readonly data: ExpectationData;
  /** The entry in the configuration, for findings to point to. */
  readonly node: Node;
}

export function stringsAt(node: Node, name: string): Value[] {
  return collect(itemsOf(valueAt(node, name)), (item) => (item.kind === "string" ? item : undefined));
}

function check(values: readonly Value[], mistakeIn: (written: string) => string | undefined): void {
  for (const { written, span } of values) {
    const mistake = mistakeIn(written);
    if (mistake) throw mistakeAt(span, mistake);
  }
}

function readExpectation(node: Node): Expectation {
  const data = toPlain(node) as ExpectationData;
  const keyOf = (name: string): Node => memberOf(node, name)?.key ?? node;
  if (data.can && data.cannot)
    throw mistakeAt(keyOf("cannot").span, "An expectation has `can` or `cannot`, not both. Make two entries.");
  if (!data.can && !data.cannot)
    throw mistakeAt(node.span, "An expectation needs `can` or `cannot`, with a list of actions.");
  if (data.except && data.holder === undefined)
    throw mistakeAt(
      keyOf("except").span,
      '`except` takes holders out of those that `holder` names. Add `"holder": "*"`.',
    );
  const [actions, on] = [stringsAt(node, data.can ? "can" : "cannot"), stringsAt(node, "on")];
  check(actions, mistakeInAction);
  check(on, mistakeInArn);
  check(
    membersOf(valueAt(node, "context")).map(({ key }) => key),
    mistakeInKey,
  );
  // An address says what its resource is only once the files are read.
  if (on.length > 0 && !on.some(({ written }) => isAddress(written))) {
    const resources = on.map((value) => ({ pattern: widest(maskPlaceholders(value).masked) }));
    check(actions, (written) => mismatchOf(written, resources, data.on ?? []));
  }
  return { id: EXPECT_PREFIX + data.id, data, node };
}

/** Builds the expectations of a schema-valid configuration. Throws, with the place, if one has a mistake. */
export function readExpectations(root: Node): Expectation[] {
  const ids = new Set<string>();
  return itemsOf(valueAt(root, "expect")).map((node) => {
    const expectation = readExpectation(node);
    if (ids.has(expectation.id))
      throw mistakeAt((valueAt(node, "id") ?? node).span, `Two expectations have the id ${code(expectation.data.id)}.`);
    ids.add(expectation.id);
    return expectation;
  });
}
