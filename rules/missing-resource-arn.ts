import { actionsOf, entryFor, listedEntries, spansServices } from "../src/access/actions.js";
import { typeWideArn } from "../src/access/arn-style.js";
import { gapOf, homeFor, type Gap } from "../src/access/coverage.js";
import { grantsOf, policySetsOf } from "../src/access/grants.js";
import { addOnOf } from "../src/access/tagged-creation.js";
import { nameOf } from "../src/policy/describe.js";
import type { Policy, Statement } from "../src/policy/model.js";
import { isOpaque } from "../src/policy/tree.js";
import { knownAction } from "../src/reference/actions.js";
import { citeAction } from "../src/reference/citations.js";
import { FEATURES, LAUNCH_NEEDS, NETWORK_NEEDS } from "../src/reference/launches.js";
import type { Action, Target } from "../src/reference/types.js";
import { collect, groupBy, hasSome, unique } from "../src/support/collections.js";
import { code, codeList, listOf } from "../src/support/phrases.js";
import { hasWildcard } from "../src/support/wildcard.js";
import { granted, unseenNote } from "./helpers.js";
import type { MissingArn } from "./repairs.js";
import type { Problem, Rule, Severity } from "./rule.js";

type Missing = Gap & MissingArn & { readonly severity: Severity };

export const missingResourceArn: Rule = {
  id: "missing-resource-arn",
  description: "An EC2 action is not allowed on every type of resource that a real call touches",
  severity: "warning",
  kinds: ["identity"],
  check: (policy) =>
    collect(candidates(policy), (action) =>
      collect(policySetsOf(policy), (together) => checkAction(policy, together, action)),
    ),
};

function candidates({ statements }: Policy): Action[] {
  const entries = collect(statements, (statement) =>
    listedEntries(statement).filter((entry) => spansServices(entry) || actionsOf(entry)[0]?.service === "ec2"),
  );
  if (entries.length === 0 && !statements.some(({ actions }) => actions?.isNegated)) return [];
  const named = collect(
    entries.filter(({ written }) => !hasWildcard(written)),
    actionsOf,
  ).filter(({ targets }) => targets.length > 1);
  return unique([...[...LAUNCH_NEEDS.keys(), ...NETWORK_NEEDS.keys()].map(knownAction), ...named]);
}

function isWanted({ id }: Action, { required, type }: Target): boolean {
  return required || ((LAUNCH_NEEDS.get(id) ?? NETWORK_NEEDS.get(id))?.occasional.includes(type.name) ?? false);
}

function severityOf(action: Action, { target, listed, blocker, isUncertain }: Gap): Severity | undefined {
  const launch = LAUNCH_NEEDS.get(action.id);
  const { name } = target.type;
  if (launch && (target.required || launch.common.includes(name) || (listed && blocker)))
    return isUncertain ? "info" : "warning";
  return isWanted(action, target) && !isUncertain ? "info" : undefined;
}

function checkAction(policy: Policy, together: readonly Policy[], action: Action): Problem[] {
  const grants = grantsOf(together, action);
  if (grants.length === 0) return [];
  const statements = unique(grants.map(({ statement }) => statement));
  const [first] = statements;
  const resources = collect(statements, (statement) => statement.resources?.values);
  if (!first || resources.every(isOpaque)) return [];
  const mayBeCovered =
    policy.holders.some(({ policies, hasOthers }) => policies === together && hasOthers) && addOnOf(policy);
  const missing = collect(action.targets, (target): Missing | undefined => {
    const gap =
      LAUNCH_NEEDS.has(action.id) || isWanted(action, target) ? gapOf(together, grants, action, target) : undefined;
    const severity = gap && severityOf(action, gap);
    if (!severity) return undefined;
    const home = homeFor(statements, action, target);
    const models = [
      ...(home?.resources?.values ?? []),
      ...resources,
      ...collect(policy.statements, (other) => other.resources?.values),
    ];
    return { ...gap, severity: mayBeCovered ? "info" : severity, home, arn: typeWideArn(target.type, models) };
  });
  return [...groupBy(missing, ({ severity }) => severity).values()].flatMap((group) => {
    const anchor = group.find(({ home }) => home)?.home ?? first;
    // Policies that count together report each gap once, in the one that should change.
    return policy.statements.includes(anchor) ? (describe(policy, action, anchor, group) ?? []) : [];
  });
}

function consequenceOf(missing: readonly Missing[]): string {
  const names = (items: readonly Missing[]): string[] => items.map(({ target }) => target.type.name);
  const features = names(missing).map((name) => FEATURES.get(name) ?? `names a ${name}`);
  const blocked = [
    ...groupBy(
      missing.filter(({ blocker }) => blocker),
      ({ blocker }) => blocker?.key.written ?? "",
    ),
  ];
  const unmatchable = missing.flatMap(({ listed, blocker }) => (listed && !blocker ? [listed.written] : []));
  return [
    missing.some(({ target }) => target.required)
      ? "Every call is denied, unless another policy covers this."
      : `A call is denied when it ${listOf(features, Infinity, "or")}.`,
    ...blocked.map(
      ([key, group]) =>
        `The condition on ${code(key)} cannot be met for ${codeList(names(group))}, for which the call never carries that key.`,
    ),
    unmatchable.length > 0 ? `${codeList(unmatchable)} cannot match, because of its region or account field.` : "",
    missing.some(({ isUncertain }) => isUncertain) ? "An unknown value in `Resource` may cover this already." : "",
  ]
    .filter(Boolean)
    .join(" ");
}

function describe(policy: Policy, action: Action, anchor: Statement, missing: readonly Missing[]): Problem | undefined {
  const entry = entryFor(anchor, action);
  if (!entry || !hasSome(missing)) return undefined;
  const resourceTypes = missing.map(({ target }) => target.type.name);
  const additions = [...groupBy(missing, ({ home }) => home)].map(
    ([home, group]) =>
      `${codeList(
        group.map(({ arn }) => arn.written),
        Infinity,
      )} to ${home ? nameOf(home) : `a new statement that allows only ${code(action.id)}`}`,
  );
  const deny = missing.find((gap) => gap.deny)?.deny;
  return {
    severity: missing[0].severity,
    statement: anchor,
    span: entry.span,
    summary: `${granted(action, entry)} is not allowed on any ${codeList(resourceTypes, 5, "or")}.`,
    consequence: consequenceOf(missing) + unseenNote(policy),
    help: deny
      ? `The condition is that of a \`Deny\`, ${nameOf(deny)}. Limit its \`Resource\` to the types that carry the key.`
      : `Add ${additions.join("; and ")}.`,
    actions: [action.id],
    resourceTypes,
    citations: [citeAction(action)],
    repair: deny ? undefined : { kind: "add-arns", action, arns: missing },
    only: (keep) =>
      describe(
        policy,
        action,
        anchor,
        missing.filter(({ target }) => keep(action.id, target.type.name)),
      ),
  };
}
