// Words the edits to a statement whose effect rests on values that are not known until deployment.
import type { Change } from "../access/compare/changes.js";
import type { ActionComparison } from "../access/compare/compare.js";
import type { Presence } from "../policy/presence.js";
import type { Text } from "../policy/text.js";
import { collect, groupBy, unique } from "../support/collections.js";
import { code, codeList, listOf } from "../support/phrases.js";
import { dependsAt, type Uncertainty } from "./changes.js";
import { sayCondition } from "./deployed-when.js";

const MAX_LISTED = 3;

/** Says that one value replaced another, such as `var.a` by `var.b`, when we cannot tell if they will be equal once deployed. */
export function sayReplacement(before: readonly Text[], after: readonly Text[]): string {
  const [was = [], is = []] = [before, after].map((texts) => unique(texts.map(({ written }) => written)));
  if (was.join() === is.join()) return `${codeList(is, MAX_LISTED)} reads the same, but what fills it in has changed`;
  return `${codeList(was, MAX_LISTED)} became ${codeList(is, MAX_LISTED)}, which may or may not be the same once deployed`;
}

export function sayOtherCondition(before: Presence, after: Presence): string {
  const [was, is] = [
    before.filter((label) => !after.includes(label)),
    after.filter((label) => !before.includes(label)),
  ];
  if (was.length > 0 && is.length > 0)
    return `was deployed when ${listOf(was.map(sayCondition))}, and now is when ${listOf(is.map(sayCondition))}`;
  const names = unique([...before, ...after].map((label) => label.replace(/^not /, "")));
  return `is deployed under ${listOf(names.map(code), MAX_LISTED)}, whose meaning has changed`;
}

/** Reports a statement as uncertain when, say, its `var.a` became `var.b` (or `IsProd` became `Prod`), as the two may be equal. */
export function describeDoubts(groups: readonly ActionComparison[]): Uncertainty[] {
  const doubts = collect(groups, (group) => group.doubts);
  return [...groupBy(doubts, ({ statement }) => statement.node).values()].map((own) => {
    const values = own.filter((doubt) => doubt.kind === "value");
    const [{ statement }, presence] = [own[0], own.find((doubt) => doubt.kind === "presence")];
    const entries = statement.actions?.values.map(({ written }) => written.trim()) ?? [];
    const actions = `${statement.actions?.isNegated ? "all but " : ""}${codeList(entries, 2)}`;
    const replacement = sayReplacement(
      values.map(({ before }) => before),
      values.map(({ after }) => after),
    );
    const cause =
      presence && values.length === 0
        ? `The statement for ${actions} ${sayOtherCondition(presence.before.presence, presence.after.presence)}.`
        : `For ${actions}, ${replacement}.`;
    return dependsAt(statement.node.span, "statement", cause);
  });
}

export function asUncertain({ actions, after }: Change): Uncertainty[] {
  const cause = `The statement for ${codeList(actions, 2)} reads the same, but what fills it in or switches it on has changed.`;
  return after.slice(0, 1).map(({ file, line }) => ({ file, line, cause, topic: "statement", restsOnValues: true }));
}
