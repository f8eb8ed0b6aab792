// The `missing-resource-arn` rule: a call needs several resource types at once, and the policy does not allow them all.
import { entryFor, entryForId } from "../../src/access/grants/actions.js";
import { arnForm, targetWideArn, typeWideArn } from "../../src/advice/arn-style.js";
import { homeFor, isSingle } from "../../src/access/grants/coverage.js";
import { grantsOf } from "../../src/access/grants/grants.js";
import { addOnOf } from "../../src/advice/tagged-creation.js";
import { unseenPoliciesOf } from "../../src/deployment/holdings.js";
import type { Holder } from "../../src/deployment/model.js";
import { nameData } from "../../src/policy/describe.js";
import type { Policy, Statement, Value } from "../../src/policy/model.js";
import type { Text } from "../../src/policy/text.js";
import type { AddOn } from "../../src/reference/calls/add-ons.js";
import { copyCallOf } from "../../src/reference/calls/copies.js";
import { jointNeedsOf } from "../../src/reference/calls/joint-resources.js";
import { NETWORK_NEEDS } from "../../src/reference/calls/launches.js";
import { mayGrantService } from "../../src/reference/roles/managed-policies.js";
import type { Action } from "../../src/reference/aws/types.js";
import { collect, groupBy, mapSome, unique, type Some } from "../../src/support/collections.js";
import { extentOf } from "../../src/support/source.js";
import { COVERAGE_MESSAGES } from "./messages.js";
import { candidatesIn, lacksOf, type Lack } from "./needs.js";
import { byCause, unseenBy } from "../shared/helpers.js";
import { detached } from "../repairs.js";
import type { FindingOf, Rule } from "../rule.js";

interface Missing extends Lack {
  readonly action: Action;
  readonly home: Statement | undefined;
  /** The ARN that `fix` can add, which covers the whole type. Undefined if only the author can say which resource is meant. */
  readonly arn: Text | undefined;
  readonly form: string;
}

/** The resource types that one action lacks, with the statement (`anchor`) and the entry to report them on. */
interface Shortfall {
  readonly anchor: Statement;
  readonly entry: Value;
  readonly missing: Some<Missing>;
  readonly addOn: AddOn | undefined;
}

export const missingResourceArn: Rule = {
  id: "missing-resource-arn",
  description: "An action is not allowed on every type of resource that a real call touches",
  severity: "warning",
  kinds: ["identity"],
  messages: COVERAGE_MESSAGES,
  check(policy, { holders }) {
    const actions = candidatesIn(policy, holders);
    return collect(holders, (holder) =>
      byCause(
        collect(actions, (action) => shortfallsOf(policy, holder, action)),
        (shortfall) => causeOf(policy, shortfall),
        (group) => report(policy, holder, group),
      ),
    );
  },
};

/** The key by which actions share a finding. Dozens of Glue actions may lack the same ARN; each EC2 action stays separate. */
function causeOf({ statements }: Policy, { anchor, missing }: Shortfall): string {
  const [{ action, severity }] = missing;
  const lacks = missing.map(({ form, home }) => `${form} ${home ? statements.indexOf(home) : ""}`);
  return [action.service === "ec2" && action.id, severity, statements.indexOf(anchor), ...lacks].join();
}

/** Whether a statement or managed policy that is not in the input may well grant the missing resource types. */
function mayBeCoveredUnseen({ openStatements }: Policy, holder: Holder, { service }: Action): boolean {
  return openStatements.length > 0 || unseenPoliciesOf(holder).some(({ arn }) => mayGrantService(arn.written, service));
}

/** Whether a network interface or endpoint action is granted only through a wildcard or beside `ec2:RunInstances`. */
function isIncidental(action: Action, statements: readonly Statement[]): boolean {
  return (
    NETWORK_NEEDS.has(action.id) &&
    statements.every(
      (each) =>
        entryFor(each, action)?.written.toLowerCase() !== action.lowerId || entryForId(each, "ec2:runinstances"),
    )
  );
}

function shortfallsOf(policy: Policy, holder: Holder, action: Action): Shortfall[] {
  const grants = grantsOf(holder.policies, action);
  const lacks = grants.length > 0 ? lacksOf(holder.policies, grants, action) : [];
  const statements = lacks.length > 0 ? unique(grants.map(({ statement }) => statement)) : [];
  const [first] = statements;
  if (!first) return [];
  const isJoint = jointNeedsOf(action) !== undefined || copyCallOf(action) !== undefined;
  const addOn = unseenBy(policy, [holder]).managedPolicies || (isJoint && !holder.type) ? addOnOf(policy) : undefined;
  const isInDoubt =
    addOn !== undefined ||
    (isJoint && (isIncidental(action, statements) || mayBeCoveredUnseen(policy, holder, action)));
  const missing = lacks.map((lack): Missing => {
    const { type, part } = lack.target;
    const home = homeFor(statements, action, lack.target);
    const models = collect(
      [...(home ? [home] : []), ...statements, ...policy.statements],
      ({ resources }) => resources?.values,
    );
    const isTypeWide = action.service === "ec2" || part === "created" || isSingle(type);
    const arn = lack.side ? targetWideArn(lack.target, models) : isTypeWide ? typeWideArn(type, models) : undefined;
    // A resource that is used through another, as a Bedrock model is through a profile, may be in any region.
    const form = arn?.written ?? arnForm(type, models, jointNeedsOf(action)?.when !== undefined);
    const severity = isInDoubt ? "info" : lack.severity;
    return { ...lack, severity, action, home, arn, form };
  });
  return collect([...groupBy(missing, ({ severity, side }) => `${severity} ${side ?? ""}`).values()], (group) => {
    const anchor = group.find(({ home }) => home)?.home ?? first;
    // A holder's policies are judged together. Report the gap only while checking the policy that should change.
    const entry = policy.statements.includes(anchor) ? entryFor(anchor, action) : undefined;
    return entry && { anchor, entry, missing: group, addOn };
  });
}

function report(policy: Policy, holder: Holder, group: Some<Shortfall>): FindingOf<typeof COVERAGE_MESSAGES> {
  const [{ anchor, entry, missing, addOn }] = group;
  const arns = collect(missing, ({ target, arn, home }) => {
    const index = home ? policy.statements.indexOf(home) : -1;
    return arn && { resourceType: target.type.name, arn: detached(arn), home: index < 0 ? undefined : index };
  });
  const [own, ...others] = mapSome(group, (each) =>
    mapSome(each.missing, ({ action, target, isRequired, isUncertain, form, home, deny, blocker, listed }) => ({
      action: action.id,
      resourceTypes: [target.type.name],
      extent: extentOf(each.entry.span),
      isRequired,
      isUncertain,
      arn: form,
      home: home && nameData(home),
      deny: deny && nameData(deny),
      blocker: blocker?.key.written,
      listed: listed?.written,
    })),
  );
  const actions = group.map((each) => each.missing[0].action.id);
  return {
    severity: missing[0].severity,
    statement: anchor,
    span: entry.span,
    ...(missing[0].side && { subject: missing[0].side }),
    messageId: "types-left-out",
    data: { entry: entry.written, side: missing[0].side, unseen: unseenBy(policy, [holder]), addOn },
    items: [...own, ...others.flat()],
    repair:
      arns.length < missing.length || missing.some(({ deny }) => deny)
        ? undefined
        : { kind: "add-arns", actions, arns },
  };
}
