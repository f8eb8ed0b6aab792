import { partsOf, POLICY_VARIABLE, textOf, type Text } from "../../src/policy/text.js";

/** Returns `value` with its text changed by `edit`, which gets the masked text and must keep every unknown's mask. */
export function edited(value: Text, edit: (masked: string) => string): Text {
  return textOf(partsOf({ ...value, masked: edit(value.masked) }));
}

const FIELDS = ["arn", "partition", "service", "region", "account", "resource"] as const;

export function withField(value: Text, field: (typeof FIELDS)[number], edit: (masked: string) => string): Text {
  const index = FIELDS.indexOf(field);
  // Blank out policy variables first: the colon in `${aws:username}` does not separate ARN fields.
  const fields = value.masked.replace(POLICY_VARIABLE, ({ length }) => "_".repeat(length)).split(":");
  const start = fields.slice(0, index).reduce((sum, { length }) => sum + length + 1, 0);
  const end = field === "resource" ? value.masked.length : start + (fields[index]?.length ?? 0);
  return edited(value, (masked) => masked.slice(0, start) + edit(masked.slice(start, end)) + masked.slice(end));
}
