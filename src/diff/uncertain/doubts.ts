// Words the edits to a statement whose effect rests on values that are not known until deployment.
import type { Change } from "../../access/compare/changes.js";
import type { ActionComparison } from "../../access/compare/compare.js";
import type { Doubt } from "../../access/compare/doubts.js";
import { derivationOfUnknown } from "../../policy/derive.js";
import { Identities } from "../../policy/identities.js";
import { TRUE, type Logic } from "../../policy/logic.js";
import type { Statement } from "../../policy/model.js";
import { partsOf, type Text, type Unknown } from "../../policy/text.js";
import { collect, groupBy, unique, uniqueBy } from "../../support/collections.js";
import { code, codeList, plural } from "../../support/phrases.js";
import { placeOf } from "../../support/source.js";
import { dependsAt, isGain, isLoss, type Uncertainty } from "../changes.js";
import { differingParts, editsBetween, quoted, sayEdit, sayFirst } from "./edits.js";
import { sayWhen, written } from "./expressions.js";

/** The longest pair of old and new texts that is quoted whole. */
const MAX_WHOLE = 100;
/** With more old and new values than this, they are paired by position and not by likeness. */
const MAX_PAIRS = 2500;

function nameOf({ source }: Unknown): string {
  return /^\$\{(.*)\}$/s.exec(source)?.[1] ?? source;
}

/** Says how each unknown that is typed the same in both texts, such as `local.arn`, was defined anew. */
function redefinitions(before: Text, after: Text): string[] {
  const identities = { old: new Identities(), now: new Identities() };
  return collect(after.unknowns, (unknown) => {
    const earlier = before.unknowns.find(({ source }) => source === unknown.source);
    const versions = earlier && { old: derivationOfUnknown(earlier), now: derivationOfUnknown(unknown) };
    return (versions ? editsBetween(versions, identities) : []).map((edit) =>
      sayEdit(code(edit.path.length > 0 ? edit.path.join(".") : nameOf(unknown)), edit),
    );
  });
}

/** A text with its references expanded. A part that has no name of its own, as an ARN's region, is named by its field. */
function spelt(text: Text): string {
  const spell = ({ source, derivation }: Unknown): string =>
    (derivation?.how === "property" ? (derivation.typed ?? written(derivation)) : undefined) ??
    source.replace(/^\$\{\(the provider's (\w+).*/s, "$${$1}");
  return partsOf(text)
    .map((part) => (typeof part === "string" ? part : spell(part)))
    .join("");
}

function replacementOf(before: Text, after: Text): string[] {
  const typed = [before, after].map((text) => spelt(text.unresolved ?? text));
  const [was = "", is = ""] = typed[0] === typed[1] ? [spelt(before), spelt(after)] : typed;
  if (was === is) {
    const inner = redefinitions(before, after);
    return inner.length > 0 ? inner : [`${quoted(is)} is filled in from another source`];
  }
  const [gone, come] = was.length + is.length > MAX_WHOLE ? differingParts(was, is) : [was, is];
  return [`${quoted(gone)} became ${quoted(come)}`];
}

/** Pairs each new text with the old one that is most like it. */
function replacements(before: readonly Text[], after: readonly Text[]): string[] {
  const [olds = [], news = []] = [before, after].map((texts) => uniqueBy(texts, spelt));
  return unique(
    collect(news, (now, at) => {
      const distance = (old: Text): number => differingParts(spelt(old), spelt(now)).join("").length;
      const near =
        olds.length * news.length > MAX_PAIRS ? olds[at] : olds.toSorted((a, b) => distance(a) - distance(b))[0];
      return near && replacementOf(near, now);
    }),
  );
}

/** Says that one value replaced another, such as `var.a` by `var.b`, when we cannot tell if they will be equal once deployed. */
export function sayReplacement(before: readonly Text[], after: readonly Text[]): string {
  return `${sayFirst(replacements(before, after))}, which may be the same once deployed`;
}

export function sayOtherCondition(before: Logic = TRUE, after: Logic = TRUE): string {
  const [was, is] = [sayWhen(before), sayWhen(after)];
  return was && is && was !== is
    ? `was deployed ${was}, and is now deployed ${is}`
    : "is now deployed under another condition";
}

function actionsOf(statements: readonly Statement[]): string {
  const entries = unique(collect(statements, ({ actions }) => actions?.values.map((each) => each.written.trim())));
  return `${statements.every(({ actions }) => actions?.isNegated) ? "all but " : ""}${codeList(entries, 2)}`;
}

function sayDoubts(doubts: readonly Doubt[]): { isValue: boolean; edit: string } {
  const values = doubts.filter((doubt) => doubt.kind === "value");
  const presence = doubts.find((doubt) => doubt.kind === "presence");
  if (presence && values.length === 0)
    return { isValue: false, edit: sayOtherCondition(presence.before.when, presence.after.when) };
  const [before, after] = [values.map((each) => each.before), values.map((each) => each.after)];
  return { isValue: true, edit: sayReplacement(before, after) };
}

/** Reports as uncertain that, say, `var.a` became `var.b` (or `IsProd` became `Prod`), once for all the statements that it is in. */
export function describeDoubts(groups: readonly ActionComparison[]): Uncertainty[] {
  const doubts = collect(groups, (group) => group.doubts);
  const byStatement = [...groupBy(doubts, ({ statement }) => statement.node).values()]
    .map((own) => ({ statement: own[0].statement, ...sayDoubts(own) }))
    .toSorted((a, b) => a.statement.node.span.start - b.statement.node.span.start);
  return [...groupBy(byStatement, ({ statement, edit }) => `${statement.node.span.source.path} ${edit}`).values()].map(
    (own) => {
      const [{ statement, isValue, edit }] = own;
      const actions = actionsOf(own.map((each) => each.statement));
      const which = `${own.length > 1 ? plural(own.length, "statement") : "the statement"} for ${actions}`;
      const cause = isValue
        ? `In ${which}, ${edit}.`
        : `${own.length > 1 ? "Each of" : "The"} ${which.replace(/^the /, "")} ${edit}.`;
      return dependsAt(statement.node.span, "statement", cause);
    },
  );
}

function textsOf({ resources, principals, conditions }: Statement): Text[] {
  return [
    ...(resources?.values ?? []),
    ...(principals?.values.map(({ value }) => value) ?? []),
    ...collect(conditions, ({ values }) => values),
  ];
}

/** What changed behind a statement whose text did not: its deployment condition, or the definition of a value in it. */
function hiddenEdit({ actions, before, after }: Change, groups: readonly ActionComparison[]): string | undefined {
  const slots = groups.find((group) => group.actions.includes(actions[0] ?? ""))?.slots ?? [];
  const statementsOn = (side: "old" | "now", places: Change["before"]): Statement[] =>
    unique(
      collect(slots, ({ [side]: { allows, denies } }) =>
        [...allows.sets, ...denies.sets].map(({ statement }) => statement),
      ),
    ).filter(({ node }) =>
      places.some(({ file, line }) => file === node.span.source.path && line === placeOf(node.span).line),
    );
  const [olds, news] = [statementsOn("old", before), statementsOn("now", after)];
  const edits = collect(news, (now, at) => {
    const old = olds[at];
    if (!old) return undefined;
    if (old.when?.key !== now.when?.key) return `it ${sayOtherCondition(old.when, now.when)}`;
    const earlier = textsOf(old);
    return collect(textsOf(now), (text) => {
      const same = earlier.find((each) => each.written === text.written);
      return same && redefinitions(same, text);
    });
  });
  return edits.length > 0 ? sayFirst(edits) : undefined;
}

/** Reports the changes to statements whose own text is the same in both versions. */
export function describeHiddenEdits(changes: readonly Change[], groups: readonly ActionComparison[]): Uncertainty[] {
  return collect(changes, (change) => {
    const edit = hiddenEdit(change, groups) ?? "a value or condition that it uses is defined anew";
    const cause = `The statement for ${codeList(change.actions, 2)} has the same text, but ${edit}.`;
    const direction = !isGain(change.change) ? "takes" : !isLoss(change.change) ? "gives" : undefined;
    return change.after
      .slice(0, 1)
      .map(({ file, line }) => ({ file, line, cause, topic: "statement", restsOnValues: true, direction }));
  });
}
