// Refuses edits that would change more than was planned: a new condition that clashes with an existing one, or text that is
// shared through a YAML anchor or a Terraform local.
import { toConstraint } from "../../access/conditions/constraints.js";
import { excludes } from "../../access/conditions/exclusion.js";
import { holdsFor } from "../../access/conditions/keys.js";
import { newSpelling } from "../../access/spelling.js";
import type { Condition, Entries, Statement } from "../../policy/model.js";
import { needsEveryValue, OPERATORS } from "../../policy/operators.js";
import type { Text } from "../../policy/text.js";
import { membersOf, stringNode, valueAt, type Member, type Node } from "../../policy/tree.js";
import { formatOf } from "../../readers/formats.js";
import { attempt, SyntaxFault } from "../../readers/syntax/fault.js";
import type { Attribute, Block } from "../../readers/syntax/hcl/ast.js";
import { parseHcl } from "../../readers/syntax/hcl/parser.js";
import { yaml } from "../../readers/syntax/lazy.js";
import type { Anchor } from "../../readers/syntax/yaml.js";
import { tagRoleOf } from "../../reference/aws/condition-keys.js";
import { collect, groupBy, memoizeWeakly, unique, uniqueBy } from "../../support/collections.js";
import { UNKNOWN } from "../../support/masks.js";
import { code } from "../../support/phrases.js";
import { contains, textAt, type Source } from "../../support/source.js";
import { hasWildcard, matches } from "../../support/wildcard.js";
import { THE_HELP, thenRetry } from "../reasons.js";
import { Unfixable, type Copy, type Fresh, type NewCondition } from "./edit.js";

const LOCAL_NAME = /(?<=\blocal\.)[\w-]+/g;

interface Mention {
  readonly local: string;
  /** The top-level Terraform block, such as a `resource`, in which `local.NAME` is mentioned. */
  readonly block: Block;
  readonly attribute: Attribute;
}

/** Guesses by name whether a Terraform argument takes a policy. True too for `count`, `for_each` and outputs, which pass it on. */
function takesPolicy({ block, attribute }: Mention): boolean {
  return block.type === "output" || /polic(y|ies)|^(source_json|override_json|count|for_each)$/.test(attribute.name);
}

const blocksIn = memoizeWeakly((source: Source): readonly Block[] => {
  const body = /\blocals?\b/.test(source.text) ? attempt(() => parseHcl(source)) : undefined;
  return body && !(body instanceof SyntaxFault) ? body.blocks : [];
});

const localsIn = memoizeWeakly((source: Source): Attribute[] =>
  collect(blocksIn(source), ({ type, attributes }) => (type === "locals" ? attributes : undefined)),
);

function attributesIn({ attributes, blocks }: Block): Attribute[] {
  return [...attributes, ...blocks.flatMap(attributesIn)];
}

const mentionsIn = memoizeWeakly((module: readonly Source[]): ReadonlyMap<string, readonly Mention[]> => {
  const mentions = collect(collect(module, blocksIn), (block) =>
    collect(attributesIn(block), (attribute) =>
      unique(textAt(attribute.value.span).match(LOCAL_NAME) ?? []).map((local) => ({ local, block, attribute })),
    ),
  );
  return groupBy(mentions, ({ local }) => local);
});

/** Finds an argument that uses `local.<name>` as something other than a policy, directly or through other locals. */
function otherUseOf(name: string, module: readonly Source[]): Mention | undefined {
  const names = new Set([name]);
  for (const local of names) {
    for (const mention of mentionsIn(module).get(local) ?? []) {
      if (mention.block.type === "locals") names.add(mention.attribute.name);
      else if (!takesPolicy(mention)) return mention;
    }
  }
  return undefined;
}

/** Throws if the statement is in a Terraform local that is also used as something other than a policy. */
export function checkLocals({ node: { span } }: Statement, module: readonly Source[]): void {
  const local = module.length > 0 ? localsIn(span.source).find((each) => contains(each.span, span)) : undefined;
  const use = local && otherUseOf(local.name, module);
  if (use)
    throw new Unfixable(
      `${code(`local.${local.name}`)} shares that text with ${code([...use.block.labels, use.attribute.name].join("."))}, which would change too`,
      thenRetry("Give the policy its own copy of the text"),
    );
}

const anchorsIn = memoizeWeakly((source: Source): readonly Anchor[] =>
  formatOf(source) === "yaml" && source.text.includes("&") ? yaml().findAnchors(source) : [],
);

/** The syntax nodes that change when an `Action` or `Resource` list becomes `wanted`: the list and each removed entry, or none. */
function changedIn(entries: Entries | undefined, wanted: readonly Text[] | undefined): Node[] {
  if (!entries || !wanted) return [];
  const leaving = entries.values.filter((value) => !wanted.includes(value));
  return leaving.length > 0 || wanted.length > entries.values.length ? [entries.member.value, ...leaving] : [];
}

/** The syntax nodes that the planned edit `part` changes. Editing a YAML alias (`*x`) replaces it and leaves its anchor alone. */
function changedBy({ node, actions, resources }: Statement, part: Copy): (Node | undefined)[] {
  const { conditions = [], operator: moved, rename } = part;
  const operators = [
    ...conditions.map(({ operator }) => operator),
    ...(moved ? [moved.of.operatorName.written, moved.name] : []),
  ];
  return [
    ...changedIn(actions, part.actions),
    ...changedIn(resources, part.resources),
    ...operators.map((name) => valueAt(node, "Condition", name) ?? valueAt(node, "Condition")),
    ...(moved ? [moved.of.operatorName, moved.of.key] : []),
    rename?.of,
    ...(part.without ?? []).map(({ key }) => key),
  ];
}

/** Throws if the edit changes text that a YAML alias reuses. `first` is the replacement statement that keeps the anchors. */
export function checkAnchors(statement: Statement, first: Copy | Fresh | undefined): void {
  const { node } = statement;
  const changed = [node, ...(first && !("allow" in first) ? changedBy(statement, first) : [])];
  const shared = anchorsIn(node.span.source).find(
    ({ span, isAliased }) => isAliased && changed.some((each) => each && contains(span, each.span)),
  );
  if (shared)
    throw new Unfixable(
      `the anchor ${code(`&${shared.name}`)} shares that text with an alias, which would change too`,
      `If both should change, edit the anchored text as ${THE_HELP} says. If not, write the alias out, and run \`fix\` again`,
    );
}

/** Strips YAML anchors (`&name`) from a copy of a statement, since later aliases would otherwise refer to the copy. */
export function withoutAnchors(copy: string, { node }: Statement): string {
  if (!copy.includes("&")) return copy;
  const names = anchorsIn(node.span.source)
    .filter(({ span }) => contains(node.span, span))
    .map(({ name }) => name);
  return copy.replace(/(?: |(?<=[[{,]))&([^\s,[\]{}]+)(?=\s)/g, (anchor, name: string) =>
    names.includes(name) ? "" : anchor,
  );
}

export function testedAlready(): Unfixable {
  return new Unfixable("the statement tests that key already", `Change that test by hand, as ${THE_HELP} says`);
}

/** Condition operators that list the values a request may have, such as `StringEquals`, but not `StringNotEquals` or `Null`. */
const LISTS_VALUES = /^(String(Equals|Like)|Arn(Equals|Like)|Bool|NumericEquals)$/;

/** Whether a condition key or operator could be `name`, ignoring case and letting an unknown part be any text. */
function mayBe({ masked }: Text, name: string): boolean {
  return matches(masked.toLowerCase().replaceAll(UNKNOWN, "*"), name.toLowerCase());
}

function repeatsName(members: readonly Member[]): boolean {
  return uniqueBy(members, ({ key }) => key.written.toLowerCase()).length < members.length;
}

/** Whether the statement repeats an element, operator or key. A parser keeps only one of the two, so edits may be lost. */
function hasRepeats({ node }: Statement): boolean {
  const operators = membersOf(valueAt(node, "Condition"));
  return [node.members, operators, ...operators.map(({ value }) => membersOf(value))].some(repeatsName);
}

/** Whether every request that meets the new condition fails the existing condition `old`. */
function rulesOut(old: Condition, { operator, key, values }: NewCondition, { hasVariables }: Statement): boolean {
  if (!LISTS_VALUES.test(operator)) return false;
  const fails = (value: string): boolean => holdsFor(old, [value]) === "no";
  const spell = newSpelling();
  const isRuledOut = (value: string): boolean => {
    // A plain value can be tested against `old` directly. A wildcard or a policy variable stands for many values.
    if (!value.includes("${") && !(/^Arn|Like$/.test(operator) && hasWildcard(value))) return fails(value);
    const added = { ...old, operator: OPERATORS.get(operator), values: [stringNode(value, old.key.span)] };
    const wanted = toConstraint(added, (text) => spell(text, true));
    const existing = toConstraint(old, (text) => spell(text, hasVariables));
    return excludes(wanted, existing, true);
  };
  if (old.name === key.toLowerCase()) return values.every((value) => typeof value === "string" && isRuledOut(value));
  // Requiring `aws:RequestTag/team` puts `team` in `aws:TagKeys`, which an existing condition on that key may forbid.
  const bindsEachKey = old.operator !== undefined && (old.operator.family === "Null" || needsEveryValue(old.operator));
  const isSent = tagRoleOf(key.toLowerCase()) === "request" && tagRoleOf(old.name) === "names";
  return isSent && bindsEachKey && fails(key.slice(key.indexOf("/") + 1));
}

/**
 * Throws if a new condition has the same operator and key as an existing one (it would replace or be merged with it), or if
 * no request could meet both. `readings` has the statement as evaluated for each branch, loop instance and calling module.
 */
export function checkConditions(readings: readonly Statement[], { conditions = [], operator: moved }: Copy): void {
  const added = [...conditions, ...(moved ? [{ operator: moved.name, key: moved.of.name }] : [])];
  if (added.length === 0) return;
  const isInTheWay = ({ operatorName, key }: Condition): boolean =>
    added.some((test) => mayBe(operatorName, test.operator) && mayBe(key, test.key));
  if (readings.some((statement) => statement.conditions.some(isInTheWay))) throw testedAlready();
  if (readings.some(hasRepeats))
    throw new Unfixable("the statement repeats an element, an operator or a key", thenRetry("Merge the repeats"));
  for (const statement of readings) {
    const old = statement.conditions.find((each) => conditions.some((test) => rulesOut(each, test, statement)));
    if (old)
      throw new Unfixable(
        `the statement could then never apply, because of its test of ${code(old.key.written)}`,
        "Correct that test, or suppress the finding if the test is meant",
      );
  }
}
