import { sayName, type StatementName } from "../../src/policy/describe.js";
import { knownAction } from "../../src/reference/aws/actions.js";
import type { AddOn } from "../../src/reference/calls/add-ons.js";
import { copyCallOf } from "../../src/reference/calls/copies.js";
import { jointNeedsOf } from "../../src/reference/calls/joint-resources.js";
import { FEATURES } from "../../src/reference/calls/launches.js";
import { groupBy, unique, type Some } from "../../src/support/collections.js";
import { code, codeList, listOf } from "../../src/support/phrases.js";
import { actionsIn, typesIn, type Item } from "../finding.js";
import { cite, granted, unseenNote, type Unseen } from "../shared/helpers.js";
import type { Messages } from "../rule.js";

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
  /** The statement to add the ARN to, if one suits. `deny` is the `Deny` whose condition blocks the type, if any. */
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
    const carriers = side
      ? `the other side of the copy, so that it leaves out ${codeList(missing.map(({ arn }) => arn))}`
      : "the types that carry the key";
    return `The condition is that of a \`Deny\`, ${sayName(deny)}. Limit its \`Resource\` to ${carriers}.`;
  }
  const byHome = groupBy(missing, ({ home }) =>
    home ? sayName(home) : `a new statement that allows only ${codeList(actionsIn(missing), 3)}`,
  );
  const additions = [...byHome].map(
    ([home, group]) => `${codeList(unique(group.map(({ arn }) => arn)), Infinity)} to ${home}`,
  );
  return `Add ${additions.join("; and ")}.`;
}

export const COVERAGE_MESSAGES = {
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
