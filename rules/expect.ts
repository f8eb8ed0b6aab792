// The entries of `expect` in the configuration, and the messages for one that fails. `src/lint/expect` checks them.
import { LAYER_NAMES, type Layer } from "../src/reference/calls/denials.js";
import { actionsMatching } from "../src/reference/aws/actions.js";
import { code, codeList, listOf } from "../src/support/phrases.js";
import { asProse } from "./house/messages.js";
import type { Messages, Wording } from "./rule.js";
import { cite } from "./shared/helpers.js";

export const EXPECT_PREFIX = "expect/";

type KeyValue = string | number | boolean;

/** One item of `expect`, as the user wrote it. */
export interface ExpectationData {
  id: string;
  reason: string;
  files?: string[];
  holder?: string;
  except?: string[];
  can?: string[];
  cannot?: string[];
  on?: string[];
  context?: Record<string, KeyValue | KeyValue[]>;
}

/** The expectation as a sentence without a full stop, such as "`Web` cannot call `s3:GetObject` on `Payroll`". */
export function describeExpectation({
  holder,
  except,
  can,
  cannot = [],
  on = ["*"],
  files = ["**"],
}: ExpectationData): string {
  const everyone = `${can ? "Every" : "No"} holder${except?.length ? ` but ${codeList(except)}` : ""}`;
  const named =
    holder === undefined
      ? `The policies in ${codeList(files)}`
      : code(holder) + (except?.length ? `, except ${codeList(except)},` : "");
  const verb = can || holder === "*" ? "can" : "cannot";
  const conjunction = can ? "and" : "or";
  return `${holder === "*" ? everyone : named} ${verb} call ${codeList(can ?? cannot, 4, conjunction)} on ${codeList(on, 4, conjunction)}`;
}

export interface ExpectData {
  /** `describeExpectation`'s sentence, and the entry's `reason` made safe for a message. */
  readonly description: string;
  readonly reason: string;
}

export function dataOf(expectation: ExpectationData): ExpectData {
  const reason = asProse(expectation.reason);
  return { description: describeExpectation(expectation), reason: /[.!?]$/.test(reason) ? reason : `${reason}.` };
}

export interface RequestData extends ExpectData {
  readonly holder: string;
  readonly action: string;
  /** How many more of the expectation's actions fail for this holder. */
  readonly others: number;
  readonly resource: string;
  /** The roles that are assumed on the way. */
  readonly via: readonly string[];
  /** The statements that decide, or may, each named in words. */
  readonly statements: readonly string[];
  /** What the answer depends on, and the condition keys among that. */
  readonly doubts: readonly string[];
  readonly needsKeys: boolean;
  readonly lacking: readonly Layer[];
  readonly canExcept: boolean;
}

function call({ action, others, resource, via }: RequestData): string {
  const more = others > 0 ? ` (and ${others} more of the ${others > 1 ? "actions" : "entry's actions"})` : "";
  return `call ${code(action)}${more} on ${code(resource)}${via.length > 0 ? `, by assuming ${via.map(code).join(" and then ")}` : ""}`;
}

function wording(data: RequestData, summary: string, help: string): Wording {
  const citations = actionsMatching(data.action).map(({ id }) => cite(id));
  return { summary, consequence: `Expected: ${data.description}. ${data.reason}`, help, citations };
}

function settling({ needsKeys }: RequestData): string {
  return needsKeys
    ? "give the request's keys in the entry's `context`"
    : "write the value out, or add what is missing to the entry's `files`";
}

const exception = ({ canExcept, holder }: RequestData): string =>
  canExcept ? ` If this is meant, add ${code(holder)} to the entry's \`except\`.` : "";

export const EXPECT_MESSAGES = {
  allowed: (data: RequestData) =>
    wording(
      data,
      `${code(data.holder)} can ${call(data)}.`,
      `Narrow ${listOf(data.statements, 3, "or")}, or add a \`Deny\`.${exception(data)}`,
    ),
  "maybe-allowed": (data: RequestData) =>
    wording(
      data,
      `${code(data.holder)} may be able to ${call(data)}: that depends on ${listOf(data.doubts, 3)}.`,
      `${data.statements.length > 0 ? `Narrow ${listOf(data.statements, 3, "or")}, or add` : "Add"} a \`Deny\`, or ${settling(data)}.${exception(data)}`,
    ),
  denied: (data: RequestData) => {
    const layers = data.lacking.map((layer) => LAYER_NAMES[layer]);
    const isExplicit = data.statements.length > 0;
    const cause = isExplicit
      ? `${listOf(data.statements, 3)} denies it`
      : `no ${listOf(layers, 3, "or") || "policy"} allows it`;
    const help = isExplicit ? "Narrow the `Deny`." : `Allow ${code(data.action)} on ${code(data.resource)}.`;
    return wording(data, `${code(data.holder)} cannot ${call(data)}: ${cause}.`, help);
  },
  "maybe-denied": (data: RequestData) =>
    wording(
      data,
      `${code(data.holder)} may not be able to ${call(data)}: that depends on ${listOf(data.doubts, 3)}.`,
      `Allow the request in every case, or ${settling(data)}.`,
    ),
  unseen: (data: ExpectData & { doubt: string; address: string | undefined }) => ({
    summary: `The expectation cannot be proved: it depends on ${data.doubt}.`,
    consequence: `Expected: ${data.description}. ${data.reason}`,
    help:
      data.address === undefined
        ? "Mend the file, or take it out of the entry's `files`."
        : `Run \`terraform get\` if it is a module, or bring its source into the repository. To vouch for it instead, add ${code(data.address)} to the entry's \`except\`.`,
    citations: [],
  }),
  idle: (data: ExpectData & { cause: string }) => ({
    summary: data.cause,
    consequence: `So nothing checks this: ${data.description}. ${data.reason}`,
    help: "If something was renamed or moved, update the entry. If it is gone, remove the entry.",
    citations: [],
  }),
} satisfies Messages;
