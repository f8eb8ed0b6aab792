// The `policy-grammar` messages and their data types. A message with no `summary` uses its sentence in identities.ts.
import { listedEntries } from "../../src/access/grants/actions.js";
import type { Statement } from "../../src/policy/model.js";
import { OPERATORS } from "../../src/policy/operators.js";
import { describeSyntaxFault, type SyntaxCause } from "../../src/policy/syntax-faults.js";
import { GUIDE } from "../../src/reference/aws/citations.js";
import { code, codeList } from "../../src/support/phrases.js";
import type { Span } from "../../src/support/source.js";
import { nearestSpellings } from "../../src/support/spelling.js";
import type { MessageOf, Messages, RuleFinding, Wording } from "../rule.js";
import { written } from "../shared/helpers.js";
import { ERROR_MESSAGES, type ErrorId, type Offending } from "./errors.js";
import { GRAMMAR_IDENTITIES, sayShape, type Named } from "./identities.js";
import { describeRewrite } from "./rewrites.js";

/** A wrong value, as the checks of principals, variables and placement return it. `faultOf` turns it into a `Fault`. */
export interface Offence extends Pick<Fault, "severity" | "caveat" | "repair"> {
  readonly id: ErrorId;
  readonly at: { readonly span: Span; readonly written: string };
  /** The part of the value for the message to quote. Defaults to the whole value. */
  readonly name?: string | undefined;
  readonly detail?: string | undefined;
}

export function faultOf(
  statement: Statement | undefined,
  { id, at, name = at.written, detail, ...rest }: Offence,
): Fault {
  const actions = statement && written(listedEntries(statement));
  return { ...rest, span: at.span, messageId: id, data: { name, detail }, actions };
}

function message<Data>(
  identity: (data: Data) => string,
  rest: (data: Data) => Pick<Wording, "help"> & Partial<Wording>,
): (data: Data) => Wording {
  return (data) => ({
    summary: identity(data),
    consequence: "AWS refuses the policy.",
    citations: [GUIDE.grammar],
    ...rest(data),
  });
}

function operatorHelp({ name }: Named): string {
  const [near] = nearestSpellings(name, OPERATORS.keys());
  if (near) return `Write ${code(near)}.`;
  return name.includes(":") && !/^for/i.test(name)
    ? `Put the key under an operator, as in ${code(`"StringEquals": { "${name}": ... }`)}.`
    : "Use one of IAM's condition operators.";
}

const SAID = GRAMMAR_IDENTITIES;

function syntaxHelp({ pasted }: SyntaxCause): string {
  if (pasted === "fence") return "Remove the Markdown fence around the text.";
  return pasted
    ? `This line has the character ${pasted}, which is invisible or looks like a space. Retype the line, and lint again.`
    : "Repair the syntax here, and lint again.";
}

const WITHOUT_VERSION = {
  refused: "AWS refuses a managed policy or a resource control policy without it.",
  "dead-variable": "AWS then reads the policy in its 2008 language, where its policy variables are plain text.",
  "may-be-refused": "IAM refuses it as a managed policy. Anywhere else, a policy variable would be plain text.",
  none: "Nothing changes today, but a policy variable that is added later would be plain text.",
};

export type VersionRisk = keyof typeof WITHOUT_VERSION;

const SHAPE_MESSAGES = {
  syntax: message(SAID.syntax, (cause) => ({
    summary: describeSyntaxFault(cause),
    consequence: `${cause.id.startsWith("hcl") ? "Terraform 0.12 and later cannot read it" : "It cannot be deployed"}, and no other rule has checked it.`,
    help: syntaxHelp(cause),
  })),
  "bare-statement": message<undefined>(SAID["bare-statement"], () => ({
    help: 'Wrap it in `{ "Version": "2012-10-17", "Statement": [ ... ] }`.',
  })),
  "stray-element": message<Named & { allowed: readonly string[] }>(SAID["stray-element"], ({ name, allowed }) => {
    const [near] = nearestSpellings(name, allowed);
    return { help: near ? `Write ${code(near)}.` : `The elements here are ${codeList(allowed, Infinity)}.` };
  }),
  "missing-element": message(SAID["missing-element"], ({ name }) => ({ help: `Add ${code(name)}.` })),
  "missing-version": message<Named & { risk: VersionRisk }>(SAID["missing-version"], ({ risk }) => ({
    consequence: WITHOUT_VERSION[risk],
    help: 'Add `"Version": "2012-10-17"`.',
  })),
  "missing-for-kind": message(SAID["missing-for-kind"], ({ name }) => ({
    help: `Add ${code(name)} or ${code(`Not${name}`)}.`,
  })),
  "forbidden-id": message(SAID["forbidden-id"], () => ({
    consequence: "IAM's grammar forbids it, but IAM accepts the policy all the same.",
    help: "Remove it.",
  })),
  "forbidden-for-kind": message(SAID["forbidden-for-kind"], () => ({
    help: "Remove it, or set the policy's kind if it is of another.",
  })),
  "both-forms": message(SAID["both-forms"], () => ({ help: "Keep one of them." })),
  "no-statements": message(SAID["no-statements"], () => ({ help: "Add a statement, or remove the policy." })),
  "empty-list": message(SAID["empty-list"], () => ({ help: "List at least one, or remove the statement." })),
  "wrong-shape": message(SAID["wrong-shape"], (data) => ({ help: `Write ${sayShape(data)}.` })),
  "duplicate-key": message(SAID["duplicate-key"], () => ({
    consequence: "AWS refuses the policy, or a tool on the way keeps one and drops the other.",
    help: "Merge them into one.",
  })),
  "forbidden-character": message(SAID["forbidden-character"], () => ({ help: "Use only characters up to U+00FF." })),
  "sid-characters": message(SAID["sid-characters"], () => ({ help: "Use only `A-Z`, `a-z` and `0-9`." })),
  "duplicate-sid": message(SAID["duplicate-sid"], () => ({ help: "Give each statement its own `Sid`." })),
  "merged-sid": message(SAID["merged-sid"], () => ({
    help: "Terraform's AWS provider refuses that. Give each statement its own `Sid`, or use `override_policy_documents` if one is to replace the other.",
  })),
  "unknown-operator": message(SAID["unknown-operator"], (data) => ({ help: operatorHelp(data) })),
  rewritten: describeRewrite,
} satisfies Messages;

export const GRAMMAR_MESSAGES = { ...SHAPE_MESSAGES, ...ERROR_MESSAGES };

/** A grammar finding before its statement is attached. Its severity is "error" unless `severity` is set. */
export type Fault = (MessageOf<typeof SHAPE_MESSAGES> | { readonly messageId: ErrorId; readonly data: Offending }) & {
  readonly span: Span;
} & Partial<Pick<RuleFinding, "severity" | "caveat" | "actions" | "repair">>;
