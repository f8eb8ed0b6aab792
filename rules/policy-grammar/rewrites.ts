// Reports what Terraform or its AWS provider changes in a policy without a word, such as a condition that it drops.
import path from "node:path";
import type { Policy } from "../../src/policy/model.js";
import { OPERATORS } from "../../src/policy/operators.js";
import { childrenOf, openingOf, visit, type Node, type Rewrite } from "../../src/policy/tree.js";
import { isVerbatim } from "../../src/policy/verbatim.js";
import { collect } from "../../src/support/collections.js";
import { code } from "../../src/support/phrases.js";
import { contains, type Span } from "../../src/support/source.js";
import { nearestSpellings } from "../../src/support/spelling.js";
import type { Severity } from "../finding.js";
import type { Wording } from "../rule.js";

export interface Rewritten extends Omit<Rewrite, "span"> {
  /** The name of the file where the text is typed, if that is not the policy's own. */
  readonly file: string | undefined;
}

const ELEMENTS =
  "Version Id Statement Sid Effect Action NotAction Resource NotResource Principal NotPrincipal Condition";
const ACCOUNT = /^\d{12}$/;
const MERGING = "When it merges this document, Terraform's AWS provider";

function elementMeantBy(typed: string): string | undefined {
  return nearestSpellings(typed, ELEMENTS.split(" "))[0];
}

function unquoted(reader: string, { typed, became, file }: Rewritten, sort: string): Wording {
  return {
    summary: `${reader} reads ${code(typed)} as ${sort}, so the policy gets ${code(became)}.`,
    help: `Put it in quotes${file ? ` in ${code(file)}` : ""}: ${code(`"${typed}"`)}.`,
    citations: [],
  };
}

const WORDINGS: Record<Rewrite["id"], (data: Rewritten) => Wording> = {
  number: (data) => ({
    ...unquoted("Terraform", data, "a number"),
    help: `Keep it a string${data.file ? ` in ${code(data.file)}` : ""}: write it in quotes, and give any variable that holds it the type \`string\`.`,
  }),
  "yaml-number": (data) => unquoted("Terraform's `yamldecode`", data, "a number"),
  "yaml-boolean": (data) => unquoted("Terraform's `yamldecode`", data, "a Boolean"),
  "yaml-date": (data) => unquoted("Terraform's `yamldecode`", data, "a date"),
  "dropped-condition": ({ typed, became }) => {
    const isNumber = /\d/.test(became);
    const sort = isNumber ? "a number without quotes" : became === "null" ? "`null`" : "an object";
    return {
      summary: `${MERGING} drops the condition on ${code(typed)}, because its value is ${sort}.`,
      consequence: "The statement is deployed without that condition.",
      help: isNumber ? `Write ${code(`"${became}"`)}.` : "Give it a string, or a list of strings.",
      citations: [],
    };
  },
  "dropped-element": ({ typed }) => {
    const meant = elementMeantBy(typed);
    return {
      summary: `${MERGING} drops ${code(typed)}, which is not an element that belongs here.`,
      consequence: "The policy is deployed without it.",
      help: meant && meant.toLowerCase() !== typed.toLowerCase() ? `Write ${code(meant)}.` : "Move it, or remove it.",
      citations: [],
    };
  },
  "dropped-statement": ({ typed }) => ({
    summary: `${MERGING} keeps only the last statement with the \`Sid\` ${code(typed)}.`,
    consequence: "The earlier one is not deployed.",
    help: "Give each statement its own `Sid`.",
    citations: [],
  }),
  "principal-everyone": ({ typed }) => ({
    summary: `${MERGING} turns the principal ${code(typed)} into \`*\`, because it is not under a type such as \`AWS\`.`,
    consequence: "The statement is deployed with everyone as its principal.",
    help: `Write ${code(`{ "${typed.endsWith(".amazonaws.com") ? "Service" : "AWS"}": "${typed}" }`)}.`,
    citations: [],
  }),
  "variable-in-key": ({ typed }) => ({
    summary: `Terraform's AWS provider leaves \`&{\` as it is in a condition's \`variable\`, so AWS gets the key ${code(typed)}.`,
    consequence: "No request has that key.",
    help: "Name the key itself. A policy variable works only in `values`.",
    citations: [],
  }),
};

export function describeRewrite(data: Rewritten): Wording {
  return WORDINGS[data.id](data);
}

/** A number or Boolean that YAML spells another way may be meant. A key such as `Comment` is meant for readers alone. */
function severityOf({ id, typed }: Rewrite, element: string): Severity {
  if (id === "dropped-element") return elementMeantBy(typed) ? "error" : "info";
  if (id.startsWith("yaml")) return ACCOUNT.test(typed) || element === "Version" ? "error" : "warning";
  return id === "variable-in-key" ? "warning" : "error";
}

/** Under an operator that compares dates, numbers or Booleans, another spelling of the same value changes nothing. */
function isHarmless({ id }: Rewrite, operator: string | undefined): boolean {
  return /^(yaml|number)/.test(id) && /^(Date|Numeric|Bool|Null)/.test(OPERATORS.get(operator ?? "")?.family ?? "");
}

export interface RewriteFault {
  readonly span: Span;
  readonly severity: Severity;
  readonly messageId: "rewritten";
  readonly data: Rewritten;
}

function faultsIn(node: Node, keys: readonly string[], policy: Policy): RewriteFault[] {
  const operator = keys.at(-3) === "Condition" ? keys.at(-2) : undefined;
  const own = collect(node.rewrites ?? [], (rewrite): RewriteFault | undefined => {
    const { span, ...data } = rewrite;
    const file = span.source === policy.source ? undefined : path.basename(span.source.path);
    if (isHarmless(rewrite, operator)) return undefined;
    return {
      span: !file && contains(node.span, span) && node.kind === "object" ? span : openingOf(node),
      severity: severityOf(rewrite, keys.at(-1) ?? ""),
      messageId: "rewritten",
      data: { ...data, file },
    };
  });
  const inner =
    node.kind === "object"
      ? collect(node.members, ({ key, value }) =>
          [key, value].flatMap((each) => faultsIn(each, [...keys, key.written], policy)),
        )
      : collect(childrenOf(node), (child) => faultsIn(child, keys, policy));
  return [...own, ...inner];
}

export function rewriteFaults(policy: Policy): RewriteFault[] {
  if (isVerbatim(policy.document)) return [];
  let hasAny = false as boolean;
  visit(policy.document, ({ rewrites }) => (hasAny ||= rewrites !== undefined));
  return hasAny ? faultsIn(policy.document, [], policy) : [];
}
