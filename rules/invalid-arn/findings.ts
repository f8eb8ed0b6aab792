// Words and reports the `invalid-arn` findings on ARNs that are well formed, but that no real resource has.
import { actionsOf, listedEntries } from "../../src/access/grants/actions.js";
import { arnPattern, padArn } from "../../src/access/resources/arn.js";
import { resourcesFor } from "../../src/access/resources/of-type.js";
import { leadingNonArn, typedStatement } from "../../src/access/resources/typed.js";
import type { Policy, Statement, Syntax, Value } from "../../src/policy/model.js";
import { isOpaque } from "../../src/policy/tree.js";
import { citeTable, GUIDE, hasSeveralPages, type Citation } from "../../src/reference/aws/citations.js";
import { describeMeaning, type Meaning } from "../../src/reference/aws/references.js";
import { collect } from "../../src/support/collections.js";
import { widest } from "../../src/support/masks.js";
import { code } from "../../src/support/phrases.js";
import { overlaps } from "../../src/support/wildcard.js";
import { correction } from "../repairs.js";
import type { FindingOf, Messages, RuleFinding } from "../rule.js";
import { cite, written } from "../shared/helpers.js";
import { spelt, withArnReference } from "./corrections.js";
import { misspellingOf, type Misspelling } from "./faults.js";
import type { StrayPartition } from "./partitions.js";
import { isPlaceholder, type ShapeCause, type ShapeFault } from "./shape-fault.js";
import { shapeFault } from "./shapes.js";
import { shortFieldsOf } from "./short.js";

export interface Invalid {
  readonly arn: string;
  /** An action of the statement for the message to cite. If there is none, the message cites the page of `service`. */
  readonly actionId: string | undefined;
  readonly service: string;
}

export function citationsOf({ actionId, service }: Invalid): Citation[] {
  return [actionId ? cite(actionId) : citeTable(service, "resource types")];
}

interface Misshapen {
  readonly cause: ShapeCause;
  readonly detail?: string | undefined;
  readonly noun?: string | undefined;
  readonly meant?: readonly string[] | undefined;
  readonly corrected: string | undefined;
}

function sayCharacter(character = ""): string {
  return /\s/.test(character) ? "white space" : character === "`" ? "a backtick" : code(character);
}

/** For each cause: what is wrong with the ARN, and the advice to give if we have no exact correction. */
const SHAPES: Record<
  ShapeCause,
  (detail?: string, noun?: string, meant?: readonly string[]) => readonly [fault: string, remedy: string]
> = {
  "white-space": () => ["ends in white space", "Remove it."],
  "stray-ending": (ending) => [`ends in a stray ${sayCharacter(ending)}`, "Remove it."],
  "stray-character": (character, noun = "a resource") => [
    `has ${sayCharacter(character)}, which the name of ${noun} cannot hold`,
    "Write the name as AWS has it.",
  ],
  "stray-in-field": (character) => [`has ${sayCharacter(character)} in its region or account`, "Remove it."],
  "no-dollar": () => ["has a name in braces, which nothing fills in", "Write a dollar sign before the opening brace."],
  "account-digits": (account = "") => [
    `has the account ${code(account)}, which is not 12 digits`,
    "Write all 12 digits, with any leading zeros and no hyphens.",
  ],
  "no-such-region": (region = "") => [
    `has ${code(region)} in the place of a region`,
    "Write a region, such as `us-east-1`, or `*`.",
  ],
  "unlisted-region": (region = "") => [`has ${code(region)}, which is no region that we know`, "Check the region."],
  "region-of-other-partition": (partition = "") => [
    `names a region of the partition ${code(partition)}`,
    "Write that partition.",
  ],
  "arn-in-arn": (part) => [
    `has a whole ARN${part ? `, ${code(part)},` : ""} in the place of a name`,
    "Use the inner ARN by itself.",
  ],
  "url-in-arn": (part) => [
    `has a URL${part ? `, ${code(part)},` : ""} in the place of a name`,
    "Refer to the resource's ARN, and use that by itself.",
  ],
  "doubled-slash": (part) => [
    `has two slashes in a row${part ? `, since ${code(part)} starts with one` : ""}`,
    `Remove ${part ? "the slash before it" : "one, unless the name really has both"}.`,
  ],
  "secret-suffix": () => [
    "ends with the secret's name, but a secret's ARN ends in a hyphen and six random characters",
    "End it with the name and `-??????`, unless it has those characters already.",
  ],
  "stack-id": () => ["ends with the stack's name, but a stack's ARN goes on with its id", "End it with `/*`."],
  "other-id": (type = "") => [
    `has the id of another type of resource: ${code(type)}`,
    type === "alias"
      ? "Write the key's id. To choose a key by its alias, test `kms:ResourceAliases`."
      : "Make the type and the id agree.",
  ],
  "profile-for-model": (type = "", _, [profile = `${type}/ID`, model = "foundation-model/ID"] = []) => [
    "has the id of an inference profile in the place of a model's",
    `List the profile as ${code(`arn:aws:bedrock:*:*:${profile}`)}, and its model as ${code(`arn:aws:bedrock:*::${model}`)}.`,
  ],
  "model-for-profile": () => [
    "has the id of a model in the place of an inference profile's",
    "Write the profile's id: for one of AWS's, that is the model's with a prefix such as `us.`. For the model itself, write `foundation-model/ID` with no account.",
  ],
  "name-for-id": (prefix = "") => [
    `has a name in the place of an id, which starts with ${code(prefix)}`,
    "Write the id, or `*` with a condition that picks the resource.",
  ],
  "nothing-beneath": (part) => [
    `goes on after ${part ? `${code(part)}, which is a whole ARN` : "the resource's name"}, and no ARN does so`,
    "Remove what follows, or for a bucket's objects write `/*`.",
  ],
  "second-star": () => [
    "adds `:log-stream:` to a log group's `Arn`, which ends in `:*` already",
    "Use the `Arn` by itself, which takes in the group's streams.",
  ],
};

export function sayShapeFault({ cause, detail, noun, meant, corrected }: Misshapen): { fault: string; help: string } {
  const [fault, remedy] = SHAPES[cause](detail, noun, meant);
  return { fault, help: corrected === undefined ? remedy : `Write ${code(corrected)}.` };
}

function sayNonArn(value: string, meaning: Meaning, isWhole: boolean): string {
  return `${code(value)} ${isWhole ? "is" : "starts with"} ${describeMeaning(meaning)}, and not its ARN.`;
}

export const REFER_TO_ARN = "Refer to its ARN: `Arn` with `Fn::GetAtt` or `Fn::Sub`, or `.arn` in Terraform.";

interface Stray extends Invalid {
  readonly partition: string;
  readonly usual: string;
  readonly isFromDeployment: boolean;
  readonly corrected: string;
}

export const SHAPE_MESSAGES = {
  misshapen(data: Invalid & Misshapen & { isInDoubt: boolean }) {
    const { fault, help } = sayShapeFault(data);
    return {
      summary: `${code(data.arn)} ${data.isInDoubt && data.cause === "secret-suffix" ? "probably " : ""}${fault}.`,
      consequence: `This entry ${data.isInDoubt ? "may match" : "matches"} nothing.`,
      help,
      citations: citationsOf(data),
    };
  },
  misspelt: (data: Invalid & { isOtherService: boolean; type: string; corrected: string }) => ({
    summary: data.isOtherService
      ? `${code(data.arn)} has the wrong service for the type ${code(data.type)}.`
      : `${code(data.arn)} does not spell the type ${code(data.type)} as its ARNs do, in letters, case and separator.`,
    consequence: "This entry matches nothing.",
    help: `Write ${code(data.corrected)}.`,
    citations: citationsOf(data),
  }),
  "too-few-fields": (data: Invalid & { padded: string }) => ({
    summary: `${code(data.arn)} has fewer than an ARN's six fields.`,
    consequence: `An identity policy reads it as ${code(data.padded)}. A session policy with it is refused, and Access Analyzer reports an error.`,
    help: "Write all of `arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE`.",
    citations: [...citationsOf(data), GUIDE.arns],
  }),
  "refers-to-no-arn": (data: Invalid & { meaning: Meaning; isWhole: boolean; corrected: string | undefined }) => ({
    summary: sayNonArn(data.arn, data.meaning, data.isWhole),
    consequence: "AWS refuses the policy, or this entry matches nothing.",
    help: data.corrected === undefined ? REFER_TO_ARN : `Write ${code(data.corrected)}.`,
    citations: citationsOf(data),
  }),
  "stray-partition": (data: Stray) => ({
    summary: `${code(data.arn)} has the partition ${code(data.partition)}, where other ARNs have ${code(data.usual)}.`,
    consequence: data.isFromDeployment
      ? "It matches nothing when this is deployed in another partition, such as GovCloud or China."
      : "A policy is deployed in one partition, and an ARN of any other matches nothing.",
    help: `Write ${code(data.corrected)}.`,
    citations: [...citationsOf(data), GUIDE.arns],
  }),
} satisfies Messages;

type Found = FindingOf<typeof SHAPE_MESSAGES>;

function about(statement: Statement, value: Value): Pick<Found, "statement" | "span" | "subject" | "actions"> {
  return { statement, span: value.span, subject: value.written, actions: written(listedEntries(statement)) };
}

function dataOf(statement: Statement, value: Value): Invalid {
  const [action] = collect(listedEntries(statement), actionsOf);
  return { arn: value.written, actionId: action?.id, service: arnPattern(value).service };
}

function gravityOfShape(fault: ShapeFault): Pick<RuleFinding, "severity" | "caveat"> {
  if (fault.isPlaceholder) return { severity: "info", caveat: "placeholder" };
  return { severity: fault.isInDoubt ? "info" : "warning" };
}

/** Whether the statement also lists the correct form of this ARN, as `stack/app/*` beside `stack/app`. Then nothing is lost. */
function hasWorkingForm({ resources }: Statement, value: Value, { cause, corrected, meant }: ShapeFault): boolean {
  const isListed = (pattern: string): boolean =>
    (resources?.values ?? []).some((other) => {
      const { text, fields } = arnPattern(other);
      return !shapeFault(other) && overlaps(widest(fields?.resource ?? text), widest(pattern));
    });
  if (meant) return meant.every(isListed);
  return (resources?.values ?? []).some(
    (other) =>
      other.written === corrected?.written ||
      (other !== value &&
        !shapeFault(other) &&
        (cause === "secret-suffix" || cause === "stack-id"
          ? other.written.startsWith(value.written) &&
            /^([-/]?[*?]|-\w{6}$)/.test(other.written.slice(value.written.length))
          : /^(nothing-beneath|second-star|stray-character)$/.test(cause) && value.written.startsWith(other.written))),
  );
}

/** Whether the misspelt ARN leaves an action with no usable resource. If so, `resource-mismatch` reports it instead. */
function leavesActionWithoutResource(statement: Statement, { type }: Misspelling): boolean {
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

export function shapeFinding({ syntax }: Policy, statement: Statement, value: Value): Found | undefined {
  if (value.masked === "*") return undefined;
  const meaning = leadingNonArn(value);
  if (meaning) {
    const arn = withArnReference(value, meaning);
    const data = {
      ...dataOf(statement, value),
      meaning,
      isWhole: isOpaque(value),
      corrected: arn && spelt(arn, syntax),
    };
    const repair = correction(value, arn);
    return { ...about(statement, value), severity: "error", messageId: "refers-to-no-arn", data, repair };
  }
  const fault = shapeFault(value);
  if (fault) {
    if (hasWorkingForm(statement, value, fault)) return undefined;
    const { cause, detail, noun, meant, corrected, isInDoubt = false } = fault;
    return {
      ...about(statement, value),
      ...gravityOfShape(fault),
      messageId: "misshapen",
      data: { ...dataOf(statement, value), cause, detail, noun, meant, isInDoubt, corrected: corrected?.written },
      repair: correction(value, corrected),
    };
  }
  const misspelling = misspellingOf(statement, value);
  if (!misspelling || leavesActionWithoutResource(statement, misspelling)) return undefined;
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

/** Reports a short ARN that IAM completes with wildcards. If it ends in a wildcard already, it means what it seems to. */
export function shortFinding(statement: Statement, value: Value): Found | undefined {
  if (!shortFieldsOf(value)) return undefined;
  const { text } = arnPattern(value);
  const isLeftToReplace = isPlaceholder(text.slice(text.lastIndexOf(":") + 1)) || text.includes("...");
  return {
    ...about(statement, value),
    ...(isLeftToReplace
      ? { severity: "info", caveat: "placeholder" }
      : { severity: text.endsWith("*") ? "info" : "warning" }),
    messageId: "too-few-fields",
    data: { ...dataOf(statement, value), padded: value.written + padArn(text).slice(text.length) },
  };
}

export function partitionFinding(
  { statement, value, isCommon, corrected, ...stray }: StrayPartition,
  matters: boolean,
  syntax: Syntax,
): Found {
  // A plain string needs `Fn::Sub` before it can take a variable.
  const written = value.unknowns.length === 0 ? spelt(corrected, syntax) : corrected.written;
  return {
    ...about(statement, value),
    subject: `partition ${value.written}`,
    severity: isCommon || !matters ? "info" : "warning",
    messageId: "stray-partition",
    data: { ...dataOf(statement, value), ...stray, corrected: written },
    repair: correction(value, corrected),
  };
}
