// Records a statement as its author wrote it, for the "before" or "after" of a change.
import type { Change, Principal, Side, Written } from "../access/compare/changes.js";
import { describeCondition, plainConditions } from "../policy/describe.js";
import { TRUE, withoutSubjects } from "../policy/logic.js";
import type { Statement, Value } from "../policy/model.js";
import { isKnown, POLICY_VARIABLE } from "../policy/text.js";
import { membersOf, serialize } from "../policy/tree.js";
import { groupBy, memoizeWeakly, once } from "../support/collections.js";
import { UNKNOWN } from "../support/masks.js";
import { positionOf } from "../support/source.js";

function originOf(type: string, { masked, unknowns }: Value): Principal["origin"] {
  if (type === "Service") return "service";
  if (masked === "*") return "anyone";
  if (type === "Federated") return "federated";
  const fields = masked.split(":");
  const before = fields.length > 4 ? fields.slice(0, 4).join("") : "";
  const account = fields[4] ?? masked;
  if (/^\d+$/.test(account)) return "account";
  const unknown = account.startsWith(UNKNOWN) ? unknowns[before.split(UNKNOWN).length - 1] : undefined;
  const isMadeHere = unknown?.refersTo?.type !== undefined && !unknown.refersTo.isOneOfSeveral;
  return unknown?.isIdentifier === true || isMadeHere ? "own" : "unknown";
}

/** A value's text with the module of each resource that it refers to. Every call of a module has its own `aws_s3_bucket.this`. */
function fullNameOf(value: Value): string {
  return (value.unresolved ?? value).unknowns.reduce((text, { source, refersTo }) => {
    const [, module = "", own = ""] = /^((?:module\.[\w-]+(?:\[[^\]]*\])?\.)+)(.*)/.exec(refersTo?.address ?? "") ?? [];
    return module && !own.startsWith("data.") && source.startsWith(`\${${own}`)
      ? text.split(source).join(`\${${module}${source.slice(2)}`)
      : text;
  }, value.written);
}

const writtenOf = memoizeWeakly((statement: Statement): Written => {
  const { node, actions, resources, principals, conditions, presence, when = TRUE } = statement;
  const rest = membersOf(node).filter(({ key }) => !/^(Sid|Action|NotAction)$/.test(key.written));
  const values = [...(resources?.values ?? []), ...(principals?.values.map(({ value }) => value) ?? [])];
  return {
    start: node.span.start,
    actions: actions?.values.map(({ written }) => written.trim()) ?? [],
    isNotAction: actions?.isNegated ?? false,
    principals:
      principals?.values.map(({ type, value }) => ({ name: value.written, origin: originOf(type, value) })) ?? [],
    isNotPrincipal: principals?.isNegated ?? false,
    tested: conditions.map((condition) => ({
      term: describeCondition(condition),
      operator: condition.operatorName.written,
      key: condition.key.written,
      values: condition.values.map(({ written }) => written),
    })),
    presence,
    when: withoutSubjects(when),
    fullNames: Object.fromEntries(
      values.filter((value) => !isKnown(value)).map((value) => [value.written, fullNameOf(value)]),
    ),
    apartFromActions: rest.map(({ key, value }) => key.written + serialize(value, ({ written }) => written)).join(),
  };
});

/** Phrases for limits that are no readable test: an unknown `Condition`, and policy variables disabled by a missing `Version`. */
function otherTerms({ hasVariables, hasUnknownConditions, node }: Statement): string[] {
  const hasInertVariable = !hasVariables && serialize(node, ({ masked }) => masked).search(POLICY_VARIABLE) >= 0;
  return [
    ...(hasUnknownConditions ? ["a condition that is not known holds"] : []),
    ...(hasInertVariable
      ? ["the request holds the policy variable as plain text, for want of `Version` 2012-10-17"]
      : []),
  ];
}

export const sideOf = memoizeWeakly((statement: Statement): Omit<Side, "resources"> => {
  const [{ source, start }, written] = [statement.node.span, writtenOf(statement)];
  return {
    file: source.path,
    line: positionOf(source, start).line,
    effect: statement.effect ?? "Allow",
    except: statement.resources?.isNegated ? statement.resources.values.map((value) => value.written) : undefined,
    supplier: statement.supplier,
    conditions: plainConditions(statement),
    terms: [...written.tested.map(({ term }) => term), ...otherTerms(statement)],
    written,
  };
});

/** Returns a function that finds a statement's other version among `others`: one that is the same, or differs only in its actions. */
function counterpartFinder(own: readonly Statement[], others: readonly Statement[]): (side: Side) => Side {
  const keyOf = ({ apartFromActions, isNotAction }: Written): string => `${String(isNotAction)} ${apartFromActions}`;
  const wholeOf = (written: Written): string => keyOf(written) + written.actions.join();
  const textOf = (written: Written): string => wholeOf(written) + written.presence.join();
  const otherTexts = once(() => new Set(others.map((statement) => textOf(writtenOf(statement)))));
  const index = once(() => {
    const isTyped = ({ supplier }: Statement): boolean => !supplier;
    const unedited = new Set(own.filter(isTyped).map((statement) => wholeOf(writtenOf(statement))));
    const edited = others.filter((statement) => isTyped(statement) && !unedited.has(wholeOf(writtenOf(statement))));
    return groupBy(edited, (statement) => keyOf(writtenOf(statement)));
  });
  return (side) => {
    const { written, supplier } = side;
    if (written && otherTexts()?.has(textOf(written))) return { ...side, written: { ...written, isUnedited: true } };
    const candidates = written && !supplier ? index()?.get(keyOf(written)) : undefined;
    if (!written || !candidates) return side;
    // Many statements are on `*` with no condition, so the counterpart must also share an action, or else a service.
    const serviceOf = (action: string): string => action.replace(/:.*/, "");
    const [actions, services] = [new Set(written.actions), new Set(written.actions.map(serviceOf))];
    const likeness = (other: Statement): number => {
      const theirs = writtenOf(other).actions;
      const isRelated = services.has("*") || theirs.some((action) => action === "*" || services.has(serviceOf(action)));
      return theirs.filter((action) => actions.has(action)).length + Number(isRelated);
    };
    const best = candidates.reduce((most, each) => (likeness(each) > likeness(most) ? each : most));
    if (likeness(best) === 0) return side;
    const { file, line } = sideOf(best);
    return { ...side, written: { ...written, counterpart: { file, line, actions: writtenOf(best).actions } } };
  };
}

export function withCounterparts(
  changes: readonly Change[],
  { old, now }: Readonly<Record<"old" | "now", readonly Statement[]>>,
): Change[] {
  const [ofOld, ofNew] = [counterpartFinder(old, now), counterpartFinder(now, old)];
  return changes.map((change) => ({ ...change, before: change.before.map(ofOld), after: change.after.map(ofNew) }));
}
