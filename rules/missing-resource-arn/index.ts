// The `missing-resource-arn` rule: a call needs several resource types at once, and the policy does not allow them all.
import { entryFor, entryForId } from "../../src/access/grants/actions.js";
import { homeFor, isSingle } from "../../src/access/grants/coverage.js";
import { grantsOf } from "../../src/access/grants/grants.js";
import { arnForm, targetWideArn, typeWideArn } from "../../src/advice/arn-style.js";
import { isPublished } from "../../src/advice/audience.js";
import { pasted, pasteStyleOf } from "../../src/advice/pasting.js";
import { relativeOf } from "../../src/advice/relatives.js";
import { addOnOf } from "../../src/advice/tagged-creation.js";
import { unseenPoliciesOf } from "../../src/deployment/holdings.js";
import type { Holder } from "../../src/deployment/model.js";
import { nameData, sayName, type StatementName } from "../../src/policy/describe.js";
import type { Policy, Statement, Value } from "../../src/policy/model.js";
import { isKnown, type Text } from "../../src/policy/text.js";
import { knownAction } from "../../src/reference/aws/actions.js";
import type { Action } from "../../src/reference/aws/types.js";
import type { AddOn } from "../../src/reference/calls/add-ons.js";
import { copyCallOf } from "../../src/reference/calls/copies.js";
import { jointNeedsOf } from "../../src/reference/calls/joint-resources.js";
import { FEATURES, NETWORK_NEEDS } from "../../src/reference/calls/launches.js";
import { collect, groupBy, mapSome, unique, uniqueBy, type Some } from "../../src/support/collections.js";
import { code, codeList, listOf } from "../../src/support/phrases.js";
import { extentOf } from "../../src/support/source.js";
import { actionsIn, typesIn, type Item } from "../finding.js";
import { detached } from "../repairs.js";
import type { FindingOf, Messages, Rule } from "../rule.js";
import { byCause, cite, granted, unseenBy, unseenNote, type Unseen } from "../shared/helpers.js";
import { candidatesIn, lacksOf, type Lack } from "./needs.js";

interface Uncovered {
  /** The entry of `Action` that grants the finding's first action. */
  readonly entry: string;
  /** For a copy call that is allowed on only its source or only its new resource, the side that is missing. */
  readonly side: "source" | "new" | undefined;
  readonly unseen: Unseen;
  readonly addOn: AddOn | undefined;
}

interface MissingType extends Item {
  readonly isRequired: boolean;
  readonly isUncertain: boolean;
  readonly arn: string;
  /** The ARNs to add, quoted as the file would write them. */
  readonly quoted: readonly string[];
  /** The statement to add the missing ARN to, if one suits. `deny`, below, is the `Deny` that blocks this resource type, if any. */
  readonly home: StatementName | undefined;
  readonly deny: StatementName | undefined;
  /** The key of a condition that a request for this resource type can never meet. */
  readonly blocker: string | undefined;
  /** An ARN of this type that the policy lists, but that cannot match or cannot meet its statement's conditions. */
  readonly listed: string | undefined;
}

function consequenceOf(missing: readonly MissingType[], when: readonly string[] | undefined, which: string): string {
  const features = typesIn(missing).map((name) => FEATURES.get(name) ?? `names a ${name}`);
  const blocked = [...groupBy(missing, ({ blocker }) => blocker)];
  const unmatchable = unique(missing.flatMap(({ listed, blocker }) => (listed && !blocker ? [listed] : [])));
  return [
    missing.some(({ isRequired }) => isRequired)
      ? `Every call${when ? ` through an ${codeList(when, 2, "or")}` : ""} is denied, unless another policy covers this.`
      : `A call is denied when it ${listOf(features, Infinity, "or")}.`,
    ...blocked.map(
      ([key, group]) =>
        key &&
        `The condition on ${code(key)} cannot be met for ${which && `the ${which}`}${codeList(typesIn(group))}, for which the call never carries that key.`,
    ),
    unmatchable.length > 0 ? `${codeList(unmatchable)} cannot match, because of its region or account field.` : "",
    missing.some(({ isUncertain }) => isUncertain) ? "An unknown value in `Resource` may cover this already." : "",
  ]
    .filter(Boolean)
    .join(" ");
}

function helpFor(missing: readonly MissingType[], side: Uncovered["side"]): string {
  const deny = missing.find((each) => each.deny)?.deny;
  if (deny) {
    const limit = side
      ? `the other side of the copy, so that it leaves out ${codeList(missing.map(({ arn }) => arn))}`
      : "the types that carry the key";
    return `The condition is that of a \`Deny\`, ${sayName(deny)}. Limit its \`Resource\` to ${limit}.`;
  }
  const byHome = groupBy(missing, ({ home }) =>
    home ? sayName(home) : `a new statement that allows only ${codeList(actionsIn(missing), 3)}`,
  );
  const additions = [...byHome].map(
    ([home, group]) => `${listOf(unique(group.flatMap(({ quoted }) => quoted)))} to ${home}`,
  );
  return `Add ${additions.join("; and ")}.`;
}

const COVERAGE_MESSAGES = {
  "types-left-out"({ entry, side, unseen, addOn }: Uncovered, missing: Some<MissingType>) {
    const [{ action }] = missing;
    const actions = actionsIn(missing);
    const { when, source: page } = jointNeedsOf(knownAction(action)) ?? {};
    const source = side ? copyCallOf(knownAction(action))?.source : page;
    const which = side ? `${side} ` : "";
    const subject = actions.length > 1 ? `${codeList(actions, 3)} are` : `${granted(action, entry)} is`;
    return {
      summary: `${subject} not allowed on any ${which}${codeList(typesIn(missing), 5, "or")}.`,
      consequence: consequenceOf(missing, when, which) + unseenNote(unseen, addOn),
      help: helpFor(missing, side),
      citations: [...actions.map(cite), ...(source ? [source] : []), ...(addOn ? [addOn.source] : [])],
    };
  },
} satisfies Messages;

interface Missing extends Lack {
  readonly action: Action;
  readonly home: Statement | undefined;
  /** The ARN that `fix` can add, which covers the whole type. Undefined if only the author can say which resource is meant. */
  readonly arn: Text | undefined;
  /** If there is no `arn`, the parents or children of the resources that the policy does allow. */
  readonly related: readonly Text[];
  readonly form: string;
}

/** The resource types that one action is not allowed on, and where to report that: the statement `anchor`, at its `entry`. */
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

/** Actions with equal keys share a finding: dozens of Glue actions may lack the same ARN. Each EC2 action gets its own. */
function causeOf({ statements }: Policy, { anchor, missing }: Shortfall): string {
  const [{ action, severity }] = missing;
  const lacks = missing.map(({ form, home }) => `${form} ${home ? statements.indexOf(home) : ""}`);
  return [action.service === "ec2" && action.id, severity, statements.indexOf(anchor), ...lacks].join();
}

/** Whether a statement or managed policy that is not in the input may well grant the missing resource types. */
function mayBeCoveredUnseen({ openStatements }: Policy, holder: Holder): boolean {
  return openStatements.length > 0 || unseenPoliciesOf(holder).length > 0;
}

/** Whether an EC2 network action may not be wanted for itself: only wildcards or statements with `ec2:RunInstances` grant it. */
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
  const statements =
    lacks.length > 0 ? unique(grants.map(({ statement }) => statement)).filter(({ supplier }) => !supplier) : [];
  const [first] = statements;
  if (!first) return [];
  const isJoint = jointNeedsOf(action) !== undefined || copyCallOf(action) !== undefined;
  const addOn = unseenBy(policy, [holder]).managedPolicies || (isJoint && !holder.type) ? addOnOf(policy) : undefined;
  const isInDoubt =
    addOn !== undefined || (isJoint && (isIncidental(action, statements) || mayBeCoveredUnseen(policy, holder)));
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
    const allowed = arn ? [] : collect(statements, ({ resources }) => resources?.values);
    const related = uniqueBy(
      collect(allowed, (value) => relativeOf(value, type)?.arn),
      ({ written }) => written,
    );
    return { ...lack, severity, action, home, arn, related, form };
  });
  return collect([...groupBy(missing, ({ severity, side }) => `${severity} ${side ?? ""}`).values()], (group) => {
    const anchor = group.find(({ home }) => home)?.home ?? first;
    // A role's policies are judged together. To report a missing ARN only once, report it in the policy that should get it.
    const entry = policy.statements.includes(anchor) ? entryFor(anchor, action) : undefined;
    return entry && { anchor, entry, missing: group, addOn };
  });
}

const RELATED =
  "The new ARNs are the parents or children of those that the policy lists. Check that all of them were meant.";

function report(policy: Policy, holder: Holder, group: Some<Shortfall>): FindingOf<typeof COVERAGE_MESSAGES> {
  const [{ anchor, entry, missing, addOn }] = group;
  const arns = collect(missing, ({ target, arn, related, home }) => {
    const index = home ? policy.statements.indexOf(home) : -1;
    const place = { resourceType: target.type.name, home: index < 0 ? undefined : index };
    return (arn ? [arn] : related).map((each) => ({ ...place, arn: detached(each) }));
  });
  const isDeployed = !isPublished(policy, [holder]);
  const quote = (text: Text): string =>
    isDeployed && !isKnown(text) ? pasted(text, pasteStyleOf(policy)) : code(text.written);
  const quotedOf = ({ arn, related, form }: Missing): string[] =>
    arn ? [quote(arn)] : related.length > 0 ? related.map(quote) : [code(form)];
  const [own, ...others] = mapSome(group, (each) =>
    mapSome(each.missing, (lack) => ({
      action: lack.action.id,
      resourceTypes: [lack.target.type.name],
      extent: extentOf(each.entry.span),
      isRequired: lack.isRequired,
      isUncertain: lack.isUncertain,
      arn: lack.form,
      quoted: quotedOf(lack),
      home: lack.home && nameData(lack.home),
      deny: lack.deny && nameData(lack.deny),
      blocker: lack.blocker?.key.written,
      listed: lack.listed?.written,
    })),
  );
  const actions = group.map((each) => each.missing[0].action.id);
  const repair = { kind: "add-arns", actions, arns } as const;
  const isRepairable = missing.every(({ arn, related, deny }) => !deny && (arn !== undefined || related.length > 0));
  return {
    severity: missing[0].severity,
    statement: anchor,
    span: entry.span,
    ...(missing[0].side && { subject: missing[0].side }),
    messageId: "types-left-out",
    data: { entry: entry.written, side: missing[0].side, unseen: unseenBy(policy, [holder]), addOn },
    items: [...own, ...others.flat()],
    ...(isRepairable && (missing.every(({ arn }) => arn) ? { repair } : { inference: { repair, basis: RELATED } })),
  };
}
