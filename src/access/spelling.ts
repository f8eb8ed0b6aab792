// Turns policy values into plain strings that can be compared. Each unknown part and each policy variable becomes a "mark": a
// placeholder, made of characters that IAM forbids, which equals only itself.
import { isKnown, parseVariable, partsOf, POLICY_VARIABLE, type Text, type Unknown } from "../policy/text.js";
import { cached } from "../support/collections.js";
import { literal, markAt, UNPAIRED } from "../support/masks.js";

/** Writes a value as a string, with a placeholder for each unknown part and policy variable. */
export type Spelling = (value: Text, hasVariables: boolean) => string;

/**
 * Returns a function that writes values with placeholders. Unknowns share a placeholder if `identify` gives them the same name, and
 * become `UNPAIRED` if it gives none. Pass one `marks` map to two calls to make their placeholders agree.
 */
export function newSpelling(
  identify: (unknown: Unknown) => string | undefined = ({ source }) => source,
  marks = new Map<string, string>(),
): Spelling {
  const markOf = (name: string): string => cached(marks, name, () => markAt(marks.size));
  const spellUnknown = (name: string | undefined): string => (name === undefined ? UNPAIRED : markOf(name));
  const spellVariable = (variable: string): string => {
    const { name, fallback } = parseVariable(variable);
    return name.length === 1 ? literal(name) : markOf(JSON.stringify([name.toLowerCase(), fallback]));
  };
  return (value, hasVariables) => {
    const text = isKnown(value)
      ? value.masked
      : partsOf(value)
          .map((part) => (typeof part === "string" ? part : spellUnknown(identify(part))))
          .join("");
    return hasVariables && text.includes("${") ? text.replace(POLICY_VARIABLE, spellVariable) : text;
  };
}
