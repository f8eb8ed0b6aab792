// Spells values and statements for a finding's help, as the file of the policy that it is about would write them.
import type { Policy, Value } from "../policy/model.js";
import { maskPlaceholders, plainText, type Text } from "../policy/text.js";
import { oneOrMany } from "../support/collections.js";
import { code } from "../support/phrases.js";
import { textAt } from "../support/source.js";
import { onOneLine, type Notation, type Snippet } from "./snippet.js";

export interface PasteStyle {
  readonly notation: Notation;
  /** True in a bare document or a template file, where a placeholder is copied as it stands. */
  readonly isVerbatim: boolean;
  /** True if statements are written with Terraform's `actions` and `resources`. */
  readonly hasArguments: boolean;
}

const TERRAFORM_FILE = /\.(tf|tofu|hcl)$/;

export function pasteStyleOf({ syntax: { format, needsSub, isInSub, form }, source }: Policy): PasteStyle {
  const hasArguments = format === "hcl-blocks" || (format === "hcl" && form === "arguments");
  if (format === "hcl" || format === "hcl-blocks") return { notation: "hcl", isVerbatim: false, hasArguments };
  if (TERRAFORM_FILE.test(source.path)) return { notation: "heredoc", isVerbatim: false, hasArguments };
  return { notation: format, isVerbatim: !needsSub || isInSub === true, hasArguments };
}

const TRAVERSAL = /^(local|var)\.[\w.-]+$/;
/** Matches a quoted string with no escape or directive, whose interpolations have no braces or colons of their own. */
const PLAIN_TEMPLATE = /^"((?:[^"\\$%&{}]|\$\{[^{}:]*\})*)"$/;

/** A value with the locals and variables that its author typed, and not what they stand for. */
export function asAuthored(value: Value): Text {
  const { span, formula, isIndirect } = value;
  const text = TERRAFORM_FILE.test(span.source.path) && !isIndirect ? textAt(span) : "";
  const template = TRAVERSAL.test(text) ? `\${${text}}` : PLAIN_TEMPLATE.exec(text)?.[1];
  return template === undefined || template === value.written
    ? (formula ?? value)
    : maskPlaceholders(plainText(template));
}

function snippetOf(text: Text, { isVerbatim }: PasteStyle): Snippet {
  return isVerbatim ? plainText(text.written) : text;
}

/** Quotes one value: `!GetAtt Jobs.Arn`, or `"${aws_s3_bucket.site.arn}/*"`. */
export function pasted(text: Text, style: PasteStyle): string {
  return code(onOneLine(snippetOf(text, style), style.notation));
}

/** Quotes the parts of a statement, whole if they fit in one quotation. */
export function pastedStatement(
  { effect, actions, resources }: { effect: string; actions: readonly string[]; resources: readonly Text[] },
  style: PasteStyle,
): string {
  const arns = resources.map((text) => snippetOf(text, style));
  const fields: Record<string, Snippet> = style.hasArguments
    ? { ...(effect === "Deny" && { effect }), actions, resources: arns }
    : { Effect: effect, Action: oneOrMany(actions), Resource: arns.length === 1 ? (arns[0] ?? "") : arns };
  const whole = code(onOneLine(fields, style.notation));
  if (!style.hasArguments && !whole.endsWith("…`")) return whole;
  return Object.entries(fields)
    .map(([name, value]) => code(onOneLine({ [name]: value }, style.notation).slice(2, -2)))
    .join(", ");
}
