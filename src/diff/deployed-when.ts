// Puts the conditions under which something is deployed into words.
import { code } from "../support/phrases.js";

/** Puts one deployment condition into words: the label `not var.enabled` becomes "`var.enabled` is false". */
export function sayCondition(label: string): string {
  // A trailing number such as " (2)" only distinguishes two conditions with the same text, so it is dropped.
  const [, not, written = label, rest] = /^(not )?(.*?)( has items| is [^"]*?)?(?: \(\d+\))?$/s.exec(label) ?? [];
  // `module.a.var.x` reads well, but `module.a.length(x)` does not, so the latter is shown as "`length(x)` in `module.a`".
  const [, module, inner = written] =
    /^(module\.[\w-]+(?:\.module\.[\w-]+)*)\.((?:\w+\(|[(!]).*)$/s.exec(written) ?? [];
  const test = module ? `${code(inner)} in ${code(module)}` : code(written);
  if (!rest) return `${test} is ${not ? "false" : "true"}`;
  if (rest === " has items") return `${test} has ${not ? "no " : ""}items`;
  const isNegated = rest.startsWith(" is not ") !== Boolean(not);
  return `${test} is ${isNegated ? "not " : ""}${code(rest.replace(/^ is (not )?/, ""))}`;
}
