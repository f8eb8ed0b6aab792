// Calls the Terraform functions that are used to build policies. Any other function gives an unknown value.
import { sizeOf } from "../../../policy/copies.js";
import { isOpaque, visit, type StringNode } from "../../../policy/tree.js";
import { isConditional } from "../../../policy/presence.js";
import { referenceOf, type Unknown } from "../../../policy/text.js";
import type { Span } from "../../../support/source.js";
import { filledIn, isFilledIn, seenFrom } from "../../filled-in.js";
import type { Expression } from "../../syntax/hcl/ast.js";
import { unknownString } from "../../syntax/segments.js";
import type { Builtin, Evaluation } from "../definitions.js";
import { after, doubted, failed, hasSurprises } from "../evaluate/failures.js";
import { asDocument, composed } from "../evaluate/templates.js";
import { ANY } from "../evaluate/types.js";
import { computedAt, isExactList, overChoices, typedAt, type Value } from "../values.js";
import { firstThatWorks, works } from "./attempts.js";
import { COLLECTION_FUNCTIONS } from "./collections.js";
import { ENCODING_FUNCTIONS } from "./encoding.js";
import { FORMAT_FUNCTIONS } from "./format.js";
import { MAP_FUNCTIONS } from "./maps.js";
import { SET_FUNCTIONS } from "./sets.js";
import { argumentsFor, SIGNATURES } from "./signatures.js";
import { STRING_FUNCTIONS } from "./strings.js";

export const BUILTINS: ReadonlyMap<string, Builtin> = new Map(
  [COLLECTION_FUNCTIONS, MAP_FUNCTIONS, SET_FUNCTIONS, STRING_FUNCTIONS, FORMAT_FUNCTIONS, ENCODING_FUNCTIONS].flatMap(
    (table) => Object.entries(table),
  ),
);

/** Functions that handle a conditional argument themselves. Any other function is called once for each branch. */
const TAKES_CHOICES = /^(jsonencode|concat|setunion|flatten|compact|format)$/;
/** For these, a finding's fingerprint uses the resulting value: `"a"` in `concat(["a"], x)`. For others it uses the call's text. */
const ARRANGES =
  /^(jsonencode|concat|setunion|flatten|compact|distinct|sort|to(list|set|map|string)|chomp|trimspace|format)$/;
/** These are fingerprinted like `ARRANGES`, unless an argument comes from elsewhere, such as a module's input. */
const ARRANGES_TYPED = /^(try|join|merge)$/;
/** Functions that return one of their arguments or items, so that an unknown result may still refer to a known resource. */
const PICKS = /^(try|coalesce|coalescelist|element|one|join|lookup)$/;

/** Functions that cannot fail once their arguments have been converted, whatever those hold. */
const TAKES_ALL = /^(jsonencode|concat|flatten|reverse|keys|values|length|(non)?sensitive|to[a-z]+)$/;

/** What the result of a function in `PICKS` refers to. If it may be one of several resources, they may still share a type. */
function referentIn(name: string, args: readonly Value[]): Pick<Unknown, "refersTo" | "typedAs"> {
  const candidates: StringNode[] = [];
  // The second argument of `element` and `lookup` is an index or key, and is never the result.
  for (const arg of /^(element|lookup)$/.test(name) ? args.toSpliced(1, 1) : args)
    visit(arg, (node) => node.kind === "string" && node.written !== "" && candidates.push(node));
  const references = candidates.map((node) => (isOpaque(node) ? node.unknowns[0]?.refersTo : undefined));
  const first = references.find(Boolean);
  const isOneOfSeveral = references.some((other) => other?.address !== first?.address || other?.isOneOfSeveral);
  const types = candidates.map((node) => (isOpaque(node) ? referenceOf(node.unknowns[0]) : undefined));
  const [own] = types;
  const isAlike = own && types.every((other) => other?.type === own.type && other.attribute === own.attribute);
  return { refersTo: first && { ...first, isOneOfSeveral }, typedAs: isAlike ? own : undefined };
}

function hasSureItem(list: Value | undefined): boolean {
  const isSure = (item: Value): boolean => item.kind !== "choice" && !item.isSpread && !isConditional(item);
  return list?.kind === "array" && list.items.some(isSure);
}

/** Gives a function's `result` the position and the typed text by which findings know it. */
function placed(result: Value, name: string, isWrittenOut: boolean, span: Span): Value {
  const isArranged = ARRANGES.test(name) || (ARRANGES_TYPED.test(name) && !isOpaque(result) && isWrittenOut);
  const text = asDocument(composed(result));
  const own: Value =
    text.span.source === span.source
      ? text
      : { ...seenFrom(text, span), rendered: text.kind === "string" ? (text.rendered ?? text) : undefined };
  return isArranged ? own : filledIn({ ...own, isIndirect: true }, typedAt(span));
}

export function callFunction(
  { name, isSpread, span, args: written }: Extract<Expression, { kind: "call" }>,
  given: readonly Value[],
  evaluation: Evaluation,
): Value {
  const { definitions } = evaluation;
  const [builtin, signature, last] = [BUILTINS.get(name), SIGNATURES.get(name), given.at(-1)];
  const unknown = (args: readonly Value[]): Value => {
    const referent = PICKS.test(name) ? referentIn(name, args) : { refersTo: undefined };
    const text = unknownString(typedAt(span), span, { ...computedAt(span, name, args).unknowns[0], ...referent });
    return { ...text, type: signature?.gives, ...(name === "length" && { isPositive: hasSureItem(args[0]) }) };
  };
  const isWrittenOut = (args: readonly Value[]): boolean =>
    !isSpread && !args.some((arg) => isFilledIn(arg) || arg.fails);
  // Terraform gives a call that fails no type.
  const finished = (result: Value): Value => (result.fails ? { ...result, type: ANY } : result);
  if (name === "can" && given.length === 1 && !isSpread) return placed(works(last, span), name, false, span);
  if (name === "try" && !isSpread) {
    const attempts = given.map((value, index) => ({ value, span: written[index]?.span ?? span }));
    const whole = unknown(given);
    const result = firstThatWorks(attempts, span, definitions, () => whole);
    return result === whole ? whole : placed(result, name, isWrittenOut(given), span);
  }
  if (!builtin || !signature || (isSpread && !isExactList(last)))
    return finished(doubted(after(given, unknown(given))));
  const all = isSpread && isExactList(last) ? [...given.slice(0, -1), ...last.items] : given;
  const apply = (own: readonly Value[]): Value => {
    const args = argumentsFor(signature, own);
    if (!args) return finished(failed(unknown(own)));
    const result = builtin(args, span, evaluation);
    if (!result || (result.fails && isOpaque(result) && !result.document))
      return finished(after(args, doubted(failed(unknown(own), result !== undefined))));
    const mayRefuse = !TAKES_ALL.test(name) && args.some(hasSurprises);
    // A string that is made from a rewritten one, as by `lower`, has the same fault.
    const rewrites = result.rewrites ?? (result.kind === "string" && !PICKS.test(name) ? args[0]?.rewrites : undefined);
    const checked = doubted(after(args, rewrites ? { ...result, rewrites } : result), mayRefuse);
    return finished(placed(checked, name, isWrittenOut(own), span));
  };
  const result = TAKES_CHOICES.test(name) ? apply(all) : overChoices(all, apply);
  if (!definitions.spend(sizeOf(result))) return doubted(unknown(all));
  return isSpread && last ? finished(after([last], result)) : result;
}
