// Calls the Terraform functions that are used to build policies. Any other function gives an unknown value.
import { isOpaque, sizeOf, visit, type StringNode } from "../../../policy/tree.js";
import type { Reference } from "../../../policy/text.js";
import { filledIn, isFilledIn, seenFrom } from "../../filled-in.js";
import type { Expression } from "../../syntax/hcl/ast.js";
import { unknownString } from "../../syntax/segments.js";
import type { Builtin, Evaluation } from "../definitions.js";
import { asDocument } from "../evaluate/templates.js";
import { computedAt, failureAt, isExactList, overChoices, typedAt, type Value } from "../values.js";
import { COLLECTION_FUNCTIONS } from "./collections.js";
import { ENCODING_FUNCTIONS } from "./encoding.js";
import { STRING_FUNCTIONS } from "./strings.js";

export const BUILTINS: ReadonlyMap<string, Builtin> = new Map(
  Object.entries({ ...COLLECTION_FUNCTIONS, ...STRING_FUNCTIONS, ...ENCODING_FUNCTIONS }),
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

function firstReferenceIn(name: string, args: readonly Value[]): Reference | undefined {
  const candidates: StringNode[] = [];
  // The second argument of `element` and `lookup` is an index or key, and is never the result.
  for (const arg of /^(element|lookup)$/.test(name) ? args.toSpliced(1, 1) : args)
    visit(arg, (node) => node.kind === "string" && node.written !== "" && candidates.push(node));
  const references = candidates.map((node) => (isOpaque(node) ? node.unknowns[0]?.refersTo : undefined));
  const first = references.find(Boolean);
  const isOneOfSeveral = references.some((other) => other?.address !== first?.address || other?.isOneOfSeveral);
  return first && { ...first, isOneOfSeveral };
}

export function callFunction(
  { name, isSpread, span }: Extract<Expression, { kind: "call" }>,
  given: readonly Value[],
  evaluation: Evaluation,
): Value {
  const [builtin, last] = [BUILTINS.get(name), given.at(-1)];
  const unknown = (args: readonly Value[]): Value => {
    const refersTo = PICKS.test(name) ? firstReferenceIn(name, args) : undefined;
    return unknownString(typedAt(span), span, { ...computedAt(span, name, args).unknowns[0], refersTo });
  };
  if (!builtin || (isSpread && !isExactList(last))) return unknown(given);
  const all = isSpread && isExactList(last) ? [...given.slice(0, -1), ...last.items] : given;
  const apply = (args: readonly Value[]): Value => {
    if (name !== "try" && name !== "can" && args.some(({ fails }) => fails)) return failureAt(span);
    const result = builtin(args, span, evaluation);
    if (!result) return unknown(args);
    const isWrittenOut = (): boolean => !isSpread && !args.some((arg) => isFilledIn(arg) || arg.fails);
    const isArranged = ARRANGES.test(name) || (ARRANGES_TYPED.test(name) && !isOpaque(result) && isWrittenOut());
    const text = asDocument(result);
    const placed: Value =
      text.span.source === span.source
        ? text
        : { ...seenFrom(text, span), rendered: text.kind === "string" ? (text.rendered ?? text) : undefined };
    return isArranged ? placed : filledIn({ ...placed, isIndirect: true }, typedAt(span));
  };
  const result = TAKES_CHOICES.test(name) ? apply(all) : overChoices(all, apply);
  return evaluation.definitions.spend(sizeOf(result)) ? result : unknown(all);
}
