// Puts the conditions under which something is deployed into words.
import { withoutNumber } from "../policy/presence.js";
import { unique } from "../support/collections.js";
import { code, codeList } from "../support/phrases.js";

/** A longer test is quicker to read in its file, so a report gives only the names that it depends on. */
const MAX_QUOTED = 70;
const TERRAFORM_NAME = /\b(?:var|local|each|terraform|data)(?:\.[\w-]+)+/g;

/** The names that a test is made of: the variables in a Terraform expression, or the conditions and parameters of a template. */
function namesIn(test: string): string[] {
  const parts = test.split(/ (?:and|or) /).map((part) => part.replace(/^not |(?: is | has items).*/g, ""));
  return unique(test.match(TERRAFORM_NAME) ?? parts);
}

/** Puts one deployment condition into words: the label `not var.enabled` becomes "`var.enabled` is false". */
export function sayCondition(label: string): string {
  const [, not, written = label, rest] = /^(not )?(.*?)( has items| is [^"]*?)?$/s.exec(withoutNumber(label)) ?? [];
  // `module.a.var.x` reads well, but `module.a.length(x)` does not, so the latter is shown as "`length(x)` in `module.a`".
  const [, module, inner = written] =
    /^(module\.[\w-]+(?:\.module\.[\w-]+)*)\.((?:\w+\(|[(!]).*)$/s.exec(written) ?? [];
  // A label that joins others with "and" or "or" is one that we made up, and is nowhere in the user's files.
  if (
    inner.length > MAX_QUOTED ||
    / \? .* > \d+$/.test(inner) ||
    / (and|or) /.test(written) ||
    / (and|or) .* is /.test(rest ?? "")
  )
    return `a condition on ${codeList(namesIn(label), 3)} ${not ? "fails" : "holds"}`;
  const test = module ? `${code(inner)} in ${code(module)}` : code(written);
  if (!rest) return `${test} is ${not ? "false" : "true"}`;
  if (rest === " has items") return `${test} has ${not ? "no " : ""}items`;
  const isNegated = rest.startsWith(" is not ") !== Boolean(not);
  return `${test} is ${isNegated ? "not " : ""}${code(rest.replace(/^ is (not )?/, ""))}`;
}
