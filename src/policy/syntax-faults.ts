// The syntax errors that the JSON, YAML and HCL parsers can report, and the message for each.
import { code } from "../support/phrases.js";

export interface SyntaxCause {
  readonly id: keyof typeof IDENTITIES;
  /** The offending text from the file, or the YAML library's own message. Empty if the parser met the end of the file. */
  readonly found?: string;
  readonly wanted?: Expected;
  /** Debris from copy and paste that caused the error: a character such as `U+00A0`, or a Markdown fence. */
  readonly pasted?: string | undefined;
}

/** What the HCL parser was looking for: a literal token, or a key of `EXPECTED`. */
export type Expected = keyof typeof EXPECTED | { readonly token: string };

const EXPECTED = {
  name: "a name",
  value: "a value",
  "new-line": "a new line",
  separator: "a comma or a new line",
  "name-or-end": "a name or `}`",
  "assignment-or-block": "`=` or `{`",
  directive: "`if`, `else`, `endif`, `for` or `endfor`",
};

function expectation(found: string, wanted: Expected): string {
  const seen = found === "" ? "the end of the file" : found === "\n" ? "the end of the line" : code(found);
  return `expected ${typeof wanted === "string" ? EXPECTED[wanted] : code(wanted.token)}, but found ${seen}`;
}

// Do not reword these sentences or the phrases above: stored fingerprints and baselines contain them. Use `REWORDED`.
const IDENTITIES = {
  "json-missing-comma": () => "Invalid JSON: a comma is missing before this.",
  "json-missing-colon": () => "Invalid JSON: a colon is missing before this.",
  "json-missing-name": () => "Invalid JSON: a name in double quotes belongs here.",
  "json-missing-value": () => "Invalid JSON: a value belongs here.",
  "json-unclosed-object": () => "Invalid JSON: a closing `}` is missing.",
  "json-unclosed-list": () => "Invalid JSON: a closing `]` is missing.",
  "json-unclosed-string": () => "Invalid JSON: this string is never closed.",
  "json-unclosed-document": () => "Invalid JSON: the document ends before it is closed.",
  "json-trailing-text": () => "Invalid JSON: there is more text after the end of the document.",
  "json-trailing-comma": () => "Invalid JSON: no comma may follow the last item.",
  "json-comment": () => "Invalid JSON: JSON has no comments.",
  "json-control-character": () => "Invalid JSON: this string holds a control character.",
  "json-bad-escape": () => "Invalid JSON: this string holds a bad escape.",
  "json-bad-number": () => "Invalid JSON: this is not a number.",
  "json-empty": () => "Invalid JSON: the document is empty.",
  "json-unexpected": (found: string) =>
    `Invalid JSON: ${code(found)} is unexpected; strings need straight double quotes.`,
  "yaml-unknown-anchor": (found: string) =>
    `Invalid YAML: no anchor is called ${code(found)}. Quote a value that starts with \`*\`.`,
  "yaml-invalid": (found: string) => `Invalid YAML: ${code(found)}.`,
  "hcl-unexpected": (found: string, wanted: Expected) => `Invalid HCL: ${expectation(found, wanted)}.`,
  "hcl-unclosed-comment": () => "Invalid HCL: this comment is never closed.",
  "hcl-unclosed-string": () => "Invalid HCL: this string is never closed.",
  "hcl-unclosed-heredoc": () => "Invalid HCL: this heredoc is never closed.",
  "hcl-unclosed-directive": (found: string) => `Invalid HCL: \`%{ ${found} }\` is missing.`,
  "hcl-stray-directive": (found: string) => `Invalid HCL: \`${found}\` does not belong here.`,
  "hcl-bad-escape": () => "Invalid HCL: this is not an escape.",
  "hcl-templated-label": () => "Invalid HCL: a label cannot be a template.",
};

export function identifySyntaxFault({ id, found = "", wanted = "value" }: SyntaxCause): string {
  return IDENTITIES[id](found, wanted);
}

/** Better wording to show the user. An error that is not listed here is shown with its sentence from `IDENTITIES`. */
const REWORDED: Partial<Record<SyntaxCause["id"], string>> = {
  "json-comment": "Invalid JSON: JSON has no comments, so this one must go.",
};

export function describeSyntaxFault(fault: SyntaxCause): string {
  return REWORDED[fault.id] ?? identifySyntaxFault(fault);
}
