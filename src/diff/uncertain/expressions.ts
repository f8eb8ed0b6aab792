// Writes an expression or a deployment condition as its author might have, for a sentence that says what an edit changed.
import { operandsOf, STEPS, type Derivation } from "../../policy/derivation.js";
import { FALSE, TRUE, type Logic } from "../../policy/logic.js";
import { projected } from "../../policy/projection.js";
import { UNKNOWN } from "../../support/masks.js";
import { code, codeList, listOf } from "../../support/phrases.js";

/** An expression with more steps than this is not written out. */
const MAX_STEPS = 200;
const HOMES: Readonly<Record<string, string>> = {
  "aws_partition.partition": "partition",
  "aws_region.region": "region",
  "aws_caller_identity.account_id": "account",
};

class Writer {
  private left = MAX_STEPS;
  isWhole = true;

  /** With `isBare`, a string has no quotes. */
  write(given: Derivation, isBare = false): string {
    if (--this.left < 0) return this.giveUp();
    const derivation = projected(given);
    const { how, address, value, label, isLookup } = derivation;
    if (value !== undefined) return isBare ? String(value) : JSON.stringify(value);
    if (label !== undefined) return label.replace(/ \(\d+\)$/, "");
    const property = how === "property" ? derivation.from?.()[0] : undefined;
    if (property) return this.write((property.how === STEPS.when && operandsOf(property)[1]) || property, isBare);
    if (isLookup) return `${address ?? ""}.${how.slice(how.indexOf(".") + 1)}`;
    if (Object.hasOwn(HOMES, how)) return HOMES[how] ?? how;
    if (address !== undefined) return /^(outputs|)$/.test(how) || /^\(/.test(how) ? address : `${address}.${how}`;
    const operands = operandsOf(derivation);
    if (derivation.settings || !derivation.from)
      return (derivation.typed?.replace(/\s+/g, " ").trim() ?? how).replace(/^\$\{(.*)\}$/s, "$1");
    if (!how.includes(UNKNOWN)) return this.operation(how, operands, isBare);
    const fillings = operands.map((operand) => `\${${this.write(operand)}}`);
    const text = how.replaceAll(UNKNOWN, () => fillings.shift() ?? "");
    return isBare ? text : `"${text}"`;
  }

  private operation(how: string, operands: readonly Derivation[], isBare: boolean): string {
    const [first] = operands;
    // CloudFormation gives a function its arguments as one list.
    if (how.startsWith("Fn::") && first?.how === "list") return this.operation(how.slice(4), operandsOf(first), isBare);
    if (first && operands.length === 1 && /^(merge|&&|\|\||choice|string|number|bool|key)$/.test(how))
      return this.write(first, isBare);
    const all = operands.map((operand) => this.write(operand));
    const [a = "", b = ""] = all;
    switch (how) {
      case "list":
        return `[${all.join(", ")}]`;
      case STEPS.object:
        return `{ ${all.join(", ")} }`;
      case STEPS.member:
        return `${a.replace(/^"([\w-]+)"$/, "$1")} = ${b}`;
      case STEPS.index:
      case STEPS.instance:
        return /^"[\w-]+"$/.test(b) ? `${a}.${b.slice(1, -1)}` : `${a}[${b === "each" ? "*" : b}]`;
      case STEPS.item:
        return `${a}[*]`;
      case STEPS.key:
        return `keys(${a})[*]`;
      case STEPS.hasItems:
        return `length(${a}) > 0`;
      case STEPS.when:
        return `${b} if ${a}`;
      case STEPS.choice:
        return all.join(", or ");
      case "!":
        return `!(${a})`;
    }
    if (/^[-+*/%<>=!&|]+$/.test(how)) return all.length < 2 ? how + a : all.join(` ${how} `);
    const isOurs = !/^[\w:]+$/.test(how) || /^(for|picked|branches|splat|attachment|home|either)$/.test(how);
    return isOurs ? this.giveUp() : `${how}(${all.join(", ")})`;
  }

  private giveUp(): string {
    this.isWhole = false;
    return "";
  }
}

/** The expression as text. Undefined if it is too large, or has a step that no template would write. */
export function written(derivation: Derivation): string | undefined {
  const writer = new Writer();
  const text = writer.write(derivation, true);
  return writer.isWhole ? text : undefined;
}

function sayTest(about: Derivation | undefined, values: readonly string[], isNegated: boolean): string | undefined {
  const own = about && projected(about);
  const collection = own?.how === STEPS.hasItems ? operandsOf(own)[0] : undefined;
  const text = own && written(collection ?? own);
  if (text === undefined) return undefined;
  if (collection) return `${code(text)} has ${isNegated ? "no " : ""}items`;
  if (values.join() === "true") return `${code(text)} is ${isNegated ? "false" : "true"}`;
  const shown = values.map((value) => (value === "(null)" ? "null" : value));
  return `${code(text)} is ${isNegated ? "not " : ""}${codeList(shown, 4, "or")}`;
}

/** A deployment condition in words, such as "`Env` is `prod` or `test`". Undefined if it would take more than a line. */
export function sayLogic(logic: Logic, isNegated = false, depth = 0): string | undefined {
  if (logic.kind === "not") return sayLogic(logic.operand, !isNegated, depth);
  if (logic.kind === "test") return sayTest(logic.about, [logic.value], isNegated);
  const [{ operands }, [first]] = [logic, logic.operands];
  const values = operands.flatMap((each) =>
    each.kind === "test" && first?.kind === "test" && each.subject === first.subject ? each.value : [],
  );
  if (logic.kind === "any" && first?.kind === "test" && values.length === operands.length)
    return sayTest(first.about, values, isNegated);
  if (depth > 1 || operands.length > 3 || operands.length === 0) return undefined;
  const parts = operands.flatMap((each) => sayLogic(each, isNegated, depth + 1) ?? []);
  const text = listOf(parts, Infinity, (logic.kind === "all") === isNegated ? "or" : "and");
  return parts.length < operands.length ? undefined : depth > 0 ? `(${text})` : text;
}

/** "always", "never", or "when" and the condition. */
export function sayWhen(logic: Logic): string | undefined {
  if (logic === TRUE || logic === FALSE) return logic === TRUE ? "always" : "never";
  const text = sayLogic(logic);
  return text && `when ${text}`;
}
