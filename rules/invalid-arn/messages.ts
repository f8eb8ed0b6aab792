import type { ShapeCause } from "./shapes.js";
import { citeTable, GUIDE, type Citation } from "../../src/reference/aws/citations.js";
import { describeMeaning, type Meaning } from "../../src/reference/aws/references.js";
import { code } from "../../src/support/phrases.js";
import { cite } from "../shared/helpers.js";
import type { Messages } from "../rule.js";

export interface Invalid {
  readonly arn: string;
  /** An action of the statement for the message to cite. If there is none, the message cites the page of `service`. */
  readonly actionId: string | undefined;
  readonly service: string;
}

export function citationsOf({ actionId, service }: Invalid): Citation[] {
  return [actionId ? cite(actionId) : citeTable(service, "resource types")];
}

export interface Misshapen {
  readonly cause: ShapeCause;
  readonly detail: string | undefined;
  readonly corrected: string | undefined;
}

/** For each cause: what is wrong with the ARN, and the advice to give if we have no exact correction. */
const SHAPES: Record<ShapeCause, (detail: string | undefined) => readonly [fault: string, remedy: string]> = {
  "white-space": () => ["ends in white space", "Remove it."],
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

export function sayShapeFault({ cause, detail, corrected }: Misshapen): { fault: string; help: string } {
  const [fault, remedy] = SHAPES[cause](detail);
  return { fault, help: corrected === undefined ? remedy : `Write ${code(corrected)}.` };
}

export function sayNonArn(value: string, meaning: Meaning, isWhole: boolean): string {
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
  "refers-to-no-arn": (data: Invalid & { meaning: Meaning; isWhole: boolean }) => ({
    summary: sayNonArn(data.arn, data.meaning, data.isWhole),
    consequence: "AWS refuses the policy, or this entry matches nothing.",
    help: REFER_TO_ARN,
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
