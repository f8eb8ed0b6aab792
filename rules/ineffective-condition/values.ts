// Builds the `ineffective-condition` findings, and their messages, for a condition value that can never match.
import { listedEntries } from "../../src/access/grants/actions.js";
import { pasted, pasteStyleOf } from "../../src/advice/pasting.js";
import { failsWhenAbsent } from "../../src/policy/conditions.js";
import type { Condition, Policy, Statement } from "../../src/policy/model.js";
import { knownTextOf, plainText } from "../../src/policy/text.js";
import { splitAction } from "../../src/reference/aws/actions.js";
import { citeTable, GUIDE, type Citation } from "../../src/reference/aws/citations.js";
import { findConditionKey } from "../../src/reference/aws/condition-keys.js";
import { describeMeaning } from "../../src/reference/aws/references.js";
import { KEYS_THAT_SERVICES_LACK } from "../../src/reference/keys/values.js";
import { collect } from "../../src/support/collections.js";
import { code } from "../../src/support/phrases.js";
import { REFER_TO_ARN, sayShapeFault } from "../invalid-arn/findings.js";
import { isPlaceholder } from "../invalid-arn/shape-fault.js";
import { correction } from "../repairs.js";
import type { FindingOf, Messages } from "../rule.js";
import { cite, written } from "../shared/helpers.js";
import { guessAt, inferredValue } from "./guesses.js";
import { impossibleValues, type Impossibility } from "./impossible-values.js";

export interface Tested {
  readonly operator: string;
  readonly key: string;
  /** The statement's first known action, whose page in the reference the message cites. */
  readonly actionId: string | undefined;
}

export function citationsOf({ key, actionId }: Tested, guide: Citation): Citation[] {
  return [actionId ? cite(actionId) : citeTable(splitAction(key.toLowerCase())[0], "condition keys"), guide];
}

/** Returns what is wrong with the value, and the advice to give if we have no exact correction. */
function explain(found: Impossibility): readonly [fault: string, remedy: string] {
  switch (found.cause) {
    case "service":
      return [
        found.isInDoubt ? "is no service principal that we know" : "names no service",
        "Write the service's principal as its guide does, in lower case: `ec2.amazonaws.com`.",
      ];
    case "via-service":
      return [
        "is not of the form `SERVICE.REGION.amazonaws.com`",
        "Write the region between the service and the domain, or `*` under `StringLike`, all in lower case.",
      ];
    case "region":
      return [
        found.isInDoubt ? "is no region that we know" : "is not a region",
        "Write a region, such as `us-east-1`.",
      ];
    case "session":
      return [
        "names a session, but the key holds the ARN of its role",
        "Write `arn:PARTITION:iam::ACCOUNT:role/NAME`.",
      ];
    case "private-range":
      return [
        "is a private range, as is every value here, but the key holds only public addresses",
        "Test `aws:VpcSourceIp` for requests through a VPC endpoint, or list public addresses.",
      ];
    case "malformed-arn":
      return [
        "does not start as an ARN does",
        "Write `arn:`, a partition such as `aws`, and the service in lower case.",
      ];
    case "missing-field":
      return [
        "has a name where the region or account belongs",
        "Add the missing colon or field: `arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE`.",
      ];
    case "other-type":
      return [`is ${found.given}`, `Refer to ${found.wanted}, or test a key that holds this value.`];
    case "form":
      return [`is not ${found.form}`, `Write ${found.form}.`];
    case "reference":
      return [`is made from ${describeMeaning(found.meaning)}, and not from its ARN`, REFER_TO_ARN];
    case "shape": {
      const { fault, help } = sayShapeFault({ ...found.fault, corrected: undefined });
      return [fault, help];
    }
  }
}

interface Impossible extends Tested {
  readonly value: string;
  readonly fault: string;
  readonly remedy: string;
  readonly isInDoubt: boolean;
  readonly isNegated: boolean;
  readonly isDeny: boolean;
}

function outcomeOf({ isInDoubt, isNegated, isDeny }: Impossible): string {
  if (isInDoubt) return "If it does not exist, it matches no request.";
  const effect = isDeny ? "denies" : "allows";
  return `It matches no request, so the statement ${isNegated ? `still ${effect} what it is meant to leave out` : `never ${effect} what it is meant for`}.`;
}

export const VALUE_MESSAGES = {
  "impossible-value": (data: Impossible) => ({
    summary: `The value ${code(data.value)} of ${code(data.key)} ${data.fault}.`,
    consequence: outcomeOf(data),
    help: data.remedy,
    citations: citationsOf(data, GUIDE.checks),
  }),
  "not-for-a-service": (data: Tested & { meant: string | undefined; isAlone: boolean }) => ({
    summary: `${code(data.key)} is tested for a service principal, which is in no organization.`,
    consequence: "The statement never allows the service anything.",
    help: `${data.meant ? `Write ${code(data.meant)} in its place` : "Test `aws:SourceOrgID`, `aws:SourceAccount` or `aws:SourceArn`"}${data.isAlone ? "" : ", in a statement for the service alone"}. If all works today, the service may not need the statement.`,
    citations: citationsOf(data, GUIDE.checks),
  }),
} satisfies Messages;

type Found = FindingOf<typeof VALUE_MESSAGES>;

function serviceFinding({ effect, principals }: Statement, condition: Condition, data: Tested): Found[] {
  const isForService =
    effect === "Allow" && principals?.isNegated === false && principals.values.some(({ type }) => type === "Service");
  if (!isForService || !KEYS_THAT_SERVICES_LACK.has(condition.name) || !failsWhenAbsent(condition)) return [];
  const subject = `service ${condition.name}`;
  const { key } = condition;
  const sibling = key.written.replace(/^aws:principal/i, "aws:Source");
  const meant = sibling !== key.written && findConditionKey(sibling.toLowerCase()) ? sibling : undefined;
  const isAlone = principals.values.every(({ type }) => type === "Service");
  const basis = `${code(sibling)} is the same test of the resource that the service acts for. Check that the service sends it.`;
  return [
    {
      severity: "warning",
      span: key.span,
      subject,
      messageId: "not-for-a-service",
      data: { ...data, meant, isAlone },
      inference: meant && isAlone ? inferredValue(key, plainText(meant), basis) : undefined,
    },
  ];
}

export function valueFindings(policy: Policy, statement: Statement, condition: Condition, tested: Tested): Found[] {
  const impossible = impossibleValues(condition);
  const working =
    impossible.length > 0 ? condition.values.filter((each) => impossible.every(({ value }) => value !== each)) : [];
  const findings = collect(impossible, (found): Found | undefined => {
    const { value, corrected, isInDoubt = false } = found;
    const [fault, remedy] = explain(found);
    // Authors who are unsure of a value's form often list both forms. If a working form is listed too, nothing is lost.
    const stem = (text: string): string => text.toLowerCase().replace(/^arn:.*role\/([^/*]*).*|\..*/, "$1");
    const isListed = working.some(
      ({ written }) => written === corrected?.written || stem(written) === stem(value.written),
    );
    if (found.cause !== "shape" && !corrected && isPlaceholder(knownTextOf(value))) return undefined;
    const guess = corrected || isInDoubt ? undefined : guessAt(policy, condition, found);
    const meant = corrected ?? guess?.text;
    const isLeftToReplace = found.cause === "shape" && found.fault.isPlaceholder;
    return {
      severity: isInDoubt || isLeftToReplace || (isListed && found.cause !== "private-range") ? "info" : "warning",
      caveat: isLeftToReplace ? "placeholder" : undefined,
      span: value.span,
      subject: `value ${condition.name} ${value.written}`,
      messageId: "impossible-value",
      data: {
        ...tested,
        value: value.written,
        fault,
        remedy: meant
          ? `Write ${meant.unknowns.length > 0 ? pasted(meant, pasteStyleOf(policy)) : code(meant.written)}.`
          : remedy,
        isInDoubt,
        isNegated: condition.operator?.isNegated === true,
        isDeny: statement.effect === "Deny",
      },
      repair: isListed ? undefined : correction(value, corrected),
      inference: guess && !isListed ? inferredValue(value, guess.text, guess.basis) : undefined,
    };
  });
  return [...findings, ...serviceFinding(statement, condition, tested)].map((found) => ({
    ...found,
    statement,
    actions: written(listedEntries(statement)),
  }));
}
