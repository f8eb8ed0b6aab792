import { describe, expect, test } from "vitest";
import { originalOf, sizeOf, withPlacing } from "../../src/policy/copies.js";
import { digestOf } from "../../src/policy/identities.js";
import { mapTree, toPlain, valueAt } from "../../src/policy/tree.js";
import { parseJson } from "../../src/readers/syntax/json.js";

const treeOf = (data) => parseJson({ path: "a.json", text: JSON.stringify(data) });
const servers = (count) => Object.fromEntries(Array.from({ length: count }, (_, i) => [`s${i}`, { ports: [i, null] }]));
const plainly = (node) => JSON.parse(JSON.stringify(node));

describe.each([
  ["small", 1, 15],
  ["large", 50, 603],
])("a copy of a %s tree", (_, count, size) => {
  const data = { dev: servers(count), prod: servers(count) };
  const tree = treeOf(data);
  const once = withPlacing(tree, () => ({ isIndirect: true }));
  const twice = withPlacing(once, ({ isIndirect, span }) => ({ origin: isIndirect ? span : undefined }));

  test("has the new fields on every node and key, and no other change", () => {
    const expected = mapTree(tree, (node) => ({ ...node, isIndirect: true, origin: node.span }));
    expect(plainly(twice)).toEqual(plainly(expected));
    expect(plainly({ ...twice })).toEqual(plainly(expected));
  });

  test("leaves the tree as it was", () => {
    expect(plainly(tree)).toEqual(plainly(treeOf(data)));
  });

  test("has the tree's value, size and digest", () => {
    expect([toPlain(twice), sizeOf(twice), digestOf(twice)]).toEqual([data, size + 2, digestOf(tree)]);
  });
});

test("only the parts of a large tree that are read are copied, and each once", () => {
  const tree = treeOf({ dev: servers(50), prod: servers(50) });
  const copied = [];
  const copy = withPlacing(tree, (node) => (copied.push(node), {}));
  expect([copied.length, originalOf(copy)]).toEqual([1, tree]);
  expect(valueAt(copy, "dev")).toBe(valueAt(copy, "dev"));
  expect(copied).toHaveLength(5);
});

test("a changed copy no longer stands for its original", () => {
  const copy = withPlacing(treeOf(servers(50)), () => ({}));
  const changed = { ...copy, members: copy.members.slice(1) };
  expect(originalOf(changed)).toBe(changed);
  expect(sizeOf(changed)).toBe(sizeOf(copy) - 6);
});
