// Plans how each kind of repair rewrites a policy's statements. Tag repairs are planned in `tags.ts`.
import type { Finding } from "../../../rules/finding.js";
import type { FixValues, MissingArn, StatementRepair } from "../../../rules/repairs.js";
import { actionsOf, entryFor, targetsOf } from "../../access/grants/actions.js";
import { canBeTarget } from "../../access/resources/of-type.js";
import type { Policy, Statement, Value } from "../../policy/model.js";
import { plainText, type Text } from "../../policy/text.js";
import { actionsMatching, knownAction, splitAction } from "../../reference/aws/actions.js";
import type { Action } from "../../reference/aws/types.js";
import { groupBy } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import { textAt } from "../../support/source.js";
import { hasWildcard } from "../../support/wildcard.js";
import { Unfixable, type Copy, type Fresh, type NewCondition } from "../edit/edit.js";
import { SPELL_OUT } from "../reasons.js";
import { cautionsOfConditions, checkClues, checkForwarded, checkServices, divide, guardedParts } from "./conditions.js";
import { moveActions, replaceResource } from "./moves.js";
import type { Plan } from "./plan.js";

export function stringCondition(key: string, values: readonly string[]): NewCondition {
  return { operator: values.some(hasWildcard) ? "StringLike" : "StringEquals", key, values };
}

/** The statement minus the `leaving` actions and the resources that only those actions use. Empty if no action is left. */
export function remainder(
  { actions, resources }: Statement,
  leaving: readonly Value[],
  added: readonly Value[] = [],
): Copy[] {
  const staying = [...(actions?.values.filter((entry) => !leaving.includes(entry)) ?? []), ...added];
  const takes = (entries: readonly Value[], resource: Value): boolean =>
    entries
      .flatMap(actionsOf)
      .flatMap(targetsOf)
      .some((target) => canBeTarget(resource, target));
  const canTrim = staying.every((entry) => actionsOf(entry).length > 0) && !resources?.isNegated;
  const needed = resources?.values.filter((resource) => takes(staying, resource) || !takes(leaving, resource)) ?? [];
  if (staying.length === 0) return [];
  return [{ name: "", actions: staying, resources: canTrim && needed.length > 0 ? needed : undefined }];
}

function present<T>(part: T | undefined): T {
  if (part === undefined) throw new Unfixable("the file has changed since it was linted", "Run `fix` again");
  return part;
}

/** Moves `action` to a statement of its own with `conditions`, and on `arns` if given, so that those do not block the other actions. */
function guard(statement: Statement, action: Action, conditions: NewCondition[], arns?: readonly Text[]): Plan {
  const entry = present(entryFor(statement, action));
  const isOnlyIt = (value: Value): boolean => actionsOf(value).length === 1 && actionsOf(value)[0] === action;
  if (!isOnlyIt(entry))
    throw new Unfixable(`${code(entry.written)} grants other actions too, which the condition would stop`, SPELL_OUT);
  const { actions, resources } = statement;
  const entries = actions?.values.filter(isOnlyIt) ?? [];
  const rest = remainder(statement, entries);
  const own = resources?.values.filter((resource) => action.targets.some((target) => canBeTarget(resource, target)));
  const guarded = {
    name: action.name,
    actions: entries,
    resources: arns ?? (rest.length > 0 && !resources?.isNegated ? own : undefined),
    conditions,
  };
  return { rewrites: [{ statement, parts: [...rest, guarded] }], actions: [action.id], effect: "narrows" };
}

function addArns(policy: Policy, anchor: Statement, ids: readonly string[], arns: readonly MissingArn[]): Plan {
  const byHome = groupBy(arns, ({ home }) => (home === undefined ? undefined : policy.statements[home]));
  const homeless = byHome.get(undefined)?.map(({ arn }) => arn);
  const name = `${splitAction(ids[0] ?? "")[1]}Resources`;
  const fresh: Fresh[] = homeless ? [{ name, allow: ids, resources: homeless }] : [];
  const homes = [...new Set([anchor, ...byHome.keys()])].filter((home) => home !== undefined);
  const rewrites = homes.map((statement) => {
    const resources = [...(statement.resources?.values ?? []), ...(byHome.get(statement) ?? []).map(({ arn }) => arn)];
    return { statement, parts: [{ name: "", resources }, ...(statement === anchor ? fresh : [])] };
  });
  // An ARN added to an existing statement also applies to its other actions, so the plan lists them as actions that gain access.
  const neighbours = homes.flatMap(({ actions }) => actions?.values ?? []).flatMap(actionsOf);
  return { rewrites, actions: [...ids, ...neighbours.map(({ id }) => id)], effect: "adds" };
}

/** Plans a change to a statement's resources, principals or conditions, which may affect every action of the statement. */
function correcting(statement: Statement, part: Omit<Copy, "name">): Plan {
  const entries = statement.actions?.values ?? [];
  return {
    rewrites: [{ statement, parts: [{ name: "", ...part }] }],
    actions: entries.flatMap(({ written }) => [written, ...actionsMatching(written).map(({ id }) => id)]),
    effect: "corrects",
  };
}

function correctValue(
  statement: Statement,
  { start, written, corrected }: StatementRepair & { kind: "correct-value" },
): Plan {
  const resources = statement.resources?.values ?? [];
  const value = present(
    [
      ...resources,
      ...(statement.principals?.values.map((each) => each.value) ?? []),
      ...statement.conditions.flatMap(({ key, values }) => [key, ...values]),
    ].find((each) => each.span.start === start && each.written === written),
  );
  // A resource that gains a reference such as `${AWS::Region}` is printed afresh, since it may need `Fn::Sub` around it.
  const isInPlace =
    corrected.written !== written &&
    corrected.unknowns.length <= value.unknowns.length &&
    textAt(value.span).includes(written);
  return correcting(
    statement,
    isInPlace || !resources.includes(value)
      ? { rename: { of: value, name: corrected.written } }
      : { resources: resources.map((each) => (each === value ? corrected : each)) },
  );
}

export function planRepair(
  policy: Policy,
  statement: Statement,
  repair: Exclude<StatementRepair, { kind: "tag-condition" | "name-source" | "name-resources" }>,
  { resourceTypes, actions: named }: Finding,
  values: FixValues,
): Plan {
  switch (repair.kind) {
    case "passed-to-service": {
      const services = repair.inferred ?? values.passedToService ?? [];
      if (!repair.inferred) checkServices(statement, repair, services);
      return guard(statement, knownAction("iam:PassRole"), [stringCondition("iam:PassedToService", services)]);
    }
    case "name-roles":
      return guard(statement, knownAction("iam:PassRole"), [], repair.arns);
    case "grant-guards": {
      const services = repair.inferred ?? values.viaService ?? [];
      checkForwarded(statement);
      if (repair.needsViaService && !repair.inferred) checkClues(repair.clues, services, "--via-service");
      return guard(statement, knownAction("kms:CreateGrant"), [
        ...(repair.needsAwsResource ? [{ operator: "Bool", key: "kms:GrantIsForAWSResource", values: ["true"] }] : []),
        ...(repair.needsViaService ? [stringCondition("kms:ViaService", services)] : []),
      ]);
    }
    case "add-conditions": {
      const division = divide(statement, named);
      const { leaving, guarded, spared } = division;
      const parts = [...remainder(statement, leaving, spared), ...guardedParts(statement, guarded, repair.conditions)];
      return {
        rewrites: [{ statement, parts }],
        actions: guarded.flatMap(actionsOf).map(({ id }) => id),
        effect: "narrows",
        cautions: cautionsOfConditions(repair.conditions, division),
      };
    }
    case "add-arns": {
      const ids = repair.actions.filter((id) => named.includes(id));
      const arns = repair.arns.filter(({ resourceType }) => resourceTypes.includes(resourceType));
      return addArns(policy, statement, ids, arns);
    }
    case "add-action": {
      const actions = [...(statement.actions?.values ?? []), plainText(repair.name)];
      return { rewrites: [{ statement, parts: [{ name: "", actions }] }], actions: [repair.name], effect: "adds" };
    }
    case "rename-action": {
      const [entry, { name }] = [present(statement.actions?.values[repair.entry]), repair];
      const others = statement.actions?.values.filter((value) => value !== entry) ?? [];
      const isListed = others.some(({ written }) => written.toLowerCase() === name.toLowerCase());
      const part: Copy = isListed ? { name: "", actions: others } : { name: "", rename: { of: entry, name } };
      return {
        rewrites: [{ statement, parts: [part] }],
        actions: [entry.written, ...actionsMatching(name).map(({ id }) => id)],
        effect: "corrects",
      };
    }
    case "move-actions":
      return moveActions(policy, statement, repair, named);
    case "replace-resource":
      return replaceResource(statement, repair);
    case "remove-name": {
      const entry = present(statement.actions?.values[repair.entry]);
      const actions = statement.actions?.values.filter((value) => value !== entry);
      return {
        rewrites: [{ statement, parts: [{ name: "", actions }] }],
        actions: [entry.written],
        effect: "corrects",
      };
    }
    case "correct-value":
      return correctValue(statement, repair);
    case "like-operator":
      return correcting(statement, {
        operator: { of: present(statement.conditions[repair.condition]), name: repair.name },
      });
  }
}
