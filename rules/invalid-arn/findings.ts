// Words and reports the `invalid-arn` findings on ARNs that are well formed, but that no real resource has.
import { actionsOf, listedEntries } from "../../src/access/grants/actions.js";
import { shapeFault, type ShapeFault } from "./shapes.js";
import { misspellingOf, type Misspelling } from "./spelling.js";
import { arnPattern } from "../../src/access/resources/arn.js";
import type { StrayPartition } from "./partitions.js";
import { resourcesFor } from "../../src/access/resources/of-type.js";
import { leadingNonArn, typedStatement } from "../../src/access/resources/typed.js";
import type { Statement, Value } from "../../src/policy/model.js";
import { isOpaque } from "../../src/policy/tree.js";
import { hasSeveralPages } from "../../src/reference/aws/citations.js";
import { collect } from "../../src/support/collections.js";
import { written } from "../shared/helpers.js";
import { correction } from "../repairs.js";
import type { FindingOf, RuleFinding } from "../rule.js";
import type { Invalid, SHAPE_MESSAGES } from "./messages.js";

type Found = FindingOf<typeof SHAPE_MESSAGES>;

function about(statement: Statement, value: Value): Pick<Found, "statement" | "span" | "subject" | "actions"> {
  return { statement, span: value.span, subject: value.written, actions: written(listedEntries(statement)) };
}

function dataOf(statement: Statement, value: Value): Invalid {
  const [action] = collect(listedEntries(statement), actionsOf);
  return { arn: value.written, actionId: action?.id, service: arnPattern(value).service };
}

export function gravityOfShape(fault: ShapeFault): Pick<RuleFinding, "severity" | "caveat"> {
  if (fault.isPlaceholder) return { severity: "info", caveat: "placeholder" };
  return { severity: fault.isInDoubt ? "info" : "warning" };
}

/** Whether the statement also lists a working form of the faulty ARN. Unsure authors list both, and then nothing is lost. */
function hasWorkingForm({ resources }: Statement, value: Value, { cause, corrected }: ShapeFault): boolean {
  return (resources?.values ?? []).some(
    (other) =>
      other.written === corrected?.written ||
      (other !== value &&
        !shapeFault(other) &&
        (cause === "secret-suffix" || cause === "stack-id"
          ? other.written.startsWith(value.written) &&
            /^([-/]?[*?]|-\w{6}$)/.test(other.written.slice(value.written.length))
          : /^(nothing-beneath|second-star)$/.test(cause) && value.written.startsWith(other.written))),
  );
}

/** Whether the typo leaves an action with no resource at all. `resource-mismatch` reports that, with the same correction. */
function leavesAnActionBare(statement: Statement, { type }: Misspelling): boolean {
  const typed = typedStatement(statement);
  return (
    statement.resources?.isNegated === false &&
    listedEntries(statement)
      .map(actionsOf)
      .some(
        (actions) =>
          actions.some(
            ({ service, targets }) => !hasSeveralPages(service) && targets.some((each) => each.type === type),
          ) && actions.every(({ targets }) => targets.every((target) => resourcesFor(typed, target).length === 0)),
      )
  );
}

export function shapeFinding(statement: Statement, value: Value): Found | undefined {
  if (value.masked === "*") return undefined;
  const meaning = leadingNonArn(value);
  if (meaning) {
    const data = { ...dataOf(statement, value), meaning, isWhole: isOpaque(value) };
    return { ...about(statement, value), severity: "error", messageId: "refers-to-no-arn", data };
  }
  const fault = shapeFault(value);
  if (fault) {
    if (hasWorkingForm(statement, value, fault)) return undefined;
    const { cause, detail, corrected, isInDoubt = false } = fault;
    return {
      ...about(statement, value),
      ...gravityOfShape(fault),
      messageId: "misshapen",
      data: { ...dataOf(statement, value), cause, detail, isInDoubt, corrected: corrected?.written },
      repair: correction(value, corrected),
    };
  }
  const misspelling = misspellingOf(statement, value);
  if (!misspelling || leavesAnActionBare(statement, misspelling)) return undefined;
  const { cause, type, corrected } = misspelling;
  const isListed = statement.resources?.values.some((other) => other.written === corrected.written);
  return {
    ...about(statement, value),
    severity: isListed ? "info" : "warning",
    messageId: "misspelt",
    data: {
      ...dataOf(statement, value),
      isOtherService: cause === "other-service",
      type: type.name,
      corrected: corrected.written,
    },
    resourceTypes: [type.name],
    repair: isListed ? undefined : correction(value, corrected),
  };
}

export function partitionFinding({ statement, value, isCommon, corrected, ...stray }: StrayPartition): Found {
  return {
    ...about(statement, value),
    subject: `partition ${value.written}`,
    severity: isCommon ? "info" : "warning",
    messageId: "stray-partition",
    data: { ...dataOf(statement, value), ...stray, corrected: corrected.written },
    repair: correction(value, corrected),
  };
}
