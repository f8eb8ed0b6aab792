// Evaluates Terraform expressions as far as the source allows. A root variable stays unknown even when it has a default.
import { operation, type Derivation } from "../../../policy/derivation.js";
import { derivationOf } from "../../../policy/derive.js";
import { sizeOf } from "../../../policy/copies.js";
import { isOpaque, stringNode, type Member } from "../../../policy/tree.js";
import { once } from "../../../support/collections.js";
import { MAX_DEPTH, nestedTooDeeply } from "../../../support/errors.js";
import type { Span } from "../../../support/source.js";
import { LIMITS, OVER_BUDGET } from "../../budget.js";
import { filledIn, isFilledIn, seenFrom } from "../../filled-in.js";
import type { Expression, Loop } from "../../syntax/hcl/ast.js";
import { unknownString } from "../../syntax/segments.js";
import type { Definitions, Evaluation } from "../definitions.js";
import { callFunction } from "../functions/index.js";
import {
  bind,
  computedAt,
  isExactList,
  knownTruth,
  literal,
  overChoices,
  sourceText,
  typedAt,
  unknownAt,
  type Scope,
  type Value,
} from "../values.js";
import { childOf } from "./access.js";
import { asBranch } from "./convert.js";
import { after, asStored, doubted, failureAt } from "./failures.js";
import { asKey, comprehension, splat } from "./loops.js";
import { parsedNumber } from "./numbers.js";
import { hasItems, turnsOf, unknownOf, type Turn } from "./operations.js";
import { operate, required } from "./operators.js";
import { BOOL, UNSURE } from "./types.js";
import { evaluateTemplate } from "./templates.js";

type Kind<K extends Expression["kind"]> = Extract<Expression, { kind: K }>;
type Step = Kind<"attribute" | "index">;

export class Evaluator implements Evaluation {
  /** `stack` counts the depth of recursion. A unit's modules share it, because their expressions refer to each other. */
  constructor(
    readonly definitions: Definitions,
    private readonly stack = { depth: 0 },
  ) {}

  evaluate(expression: Expression, scope: Scope): Value {
    const { span } = expression;
    if (!this.definitions.spend(1)) return this.giveUp(span);
    try {
      if (++this.stack.depth > 2 * MAX_DEPTH) throw nestedTooDeeply();
      const value = this.valueOf(expression, scope);
      return sizeOf(value) > LIMITS.nodes ? this.giveUp(span) : value;
    } finally {
      this.stack.depth--;
    }
  }

  forTemplateFile(): Evaluation {
    return this.with({ lookUp: (_, span) => doubted(unknownAt(span)) });
  }

  private with(changes: Partial<Definitions>): Evaluator {
    const { definitions } = this;
    const own: Definitions = {
      prefix: definitions.prefix,
      files: definitions.files,
      budget: definitions.budget,
      lookUp: (name, span) => definitions.lookUp(name, span),
      spend: (amount) => definitions.spend(amount),
      labelOf: (text, test) => definitions.labelOf(text, test),
      noteUnknownPath: () => definitions.noteUnknownPath(),
      passOver: (span, reason) => definitions.passOver(span, reason),
    };
    return new Evaluator({ ...own, ...changes }, this.stack);
  }

  labelOf(test: Expression, value: Value): string {
    return this.definitions.labelOf(this.definitions.prefix + sourceText(test.span), derivationOf(value));
  }

  choose(test: Expression, span: Span, scope: Scope, option: (isTrue: boolean, isOnly: boolean) => Value): Value {
    const isNegated = test.kind === "operation" && test.operator === "!";
    const whole = required(this.evaluate(test, scope), BOOL);
    const isOnly = knownTruth(whole) !== undefined;
    const [then, otherwise] = [true, false].map((isTrue) => once(() => option(isTrue, isOnly)));
    const name = (): string => {
      if (!isNegated) return this.labelOf(test, whole);
      const text = this.definitions.prefix + sourceText((test.operands[0] ?? test).span);
      return this.definitions.labelOf(text, negated(derivationOf(whole)));
    };
    const chosen = overChoices([whole], ([value = whole]) => {
      const truth = knownTruth(value);
      if (value.fails && truth === undefined) return { ...failureAt(span), type: UNSURE };
      if (truth !== undefined) return after([value], (truth ? then : otherwise)?.() ?? unknownAt(span));
      const [label, options] = [name(), (isNegated ? [otherwise, then] : [then, otherwise]).map((each) => each?.())];
      return after([value], { kind: "choice", test: label, options, span });
    });
    return chosen.kind === "choice" ? { ...chosen, span } : chosen;
  }

  turns(
    { keyName, valueName, collection }: Loop,
    scope: Scope,
    value = this.evaluate(collection, scope),
  ): (Pick<Turn, "presence" | "isUnplaced"> & { scope: Scope })[] {
    const { span } = collection;
    const turns: Turn[] = turnsOf(value, span, this.definitions) ?? [
      {
        key: unknownOf(keyName ?? "key", "key", value, span),
        value: unknownOf(valueName, "item", value, span),
        presence: [hasItems(value, span, this.definitions)],
        isUnplaced: true,
      },
    ];
    return turns.map(({ key, value: item, presence, isUnplaced }) => ({
      presence,
      isUnplaced,
      scope: bind(scope, [keyName, key], [valueName, item]),
    }));
  }

  private giveUp(span: Span): Value {
    this.definitions.passOver(span, OVER_BUDGET);
    return doubted(computedAt(span, sourceText(span), []));
  }

  private valueOf(expression: Expression, scope: Scope): Value {
    const { span } = expression;
    const each = (expressions: readonly Expression[]): Value[] => expressions.map((item) => this.evaluate(item, scope));
    switch (expression.kind) {
      case "literal":
        return typeof expression.value === "number"
          ? parsedNumber(expression.value, span)
          : literal(expression.value, span);
      case "template":
        return evaluateTemplate(expression.parts, span, scope, this);
      case "tuple": {
        const items = each(expression.items);
        return after(items, { kind: "array", items, span });
      }
      case "object": {
        const members = expression.entries.map(({ key, value }) => this.member(key, value, scope));
        const parts = members.flatMap(({ key, value }): Value[] => [key, value]);
        return after(parts, { kind: "object", members, span });
      }
      case "parentheses":
        return this.evaluate(expression.inner, scope);
      case "conditional":
        return this.conditional(expression, scope);
      case "for": {
        const collection = this.evaluate(expression.loop.collection, scope);
        return overChoices([collection], ([option = collection]) =>
          comprehension(expression, scope, option === collection ? option : filledIn(option, typedAt(span)), this),
        );
      }
      case "call":
        return callFunction(expression, each(expression.args), this);
      case "variable":
      case "attribute":
      case "index":
        return this.reference(expression, scope);
      case "operation":
        return overChoices(each(expression.operands), (operands) => operate(expression.operator, operands, span));
    }
  }

  /** The branch that is not taken is evaluated too, but only for its type: `true ? 1 : "a"` is the string `"1"`. */
  private conditional({ test, then, otherwise, span }: Kind<"conditional">, scope: Scope): Value {
    const [first, second] = [then, otherwise].map((branch) => once(() => this.evaluate(branch, scope)));
    const forType = (branch: Expression): Value =>
      this.with({ files: undefined, labelOf: (text) => text, noteUnknownPath: () => undefined }).evaluate(
        branch,
        scope,
      );
    return this.choose(test, span, scope, (isTrue, isOnly) => {
      const taken = (isTrue ? first : second)?.() ?? unknownAt(span);
      const other = isOnly ? forType(isTrue ? otherwise : then) : (isTrue ? second : first)?.();
      return other ? asBranch(taken, other) : taken;
    });
  }

  private member(keyExpression: Expression, valueExpression: Expression, scope: Scope): Member {
    const { span } = keyExpression;
    const isNullWord = keyExpression.kind === "literal" && keyExpression.value === null;
    const name = keyExpression.kind === "variable" ? keyExpression.name : isNullWord ? "null" : undefined;
    const key = name === undefined ? this.evaluate(keyExpression, scope) : stringNode(name, span);
    return { key: asKey(key, span), value: this.evaluate(valueExpression, scope) };
  }

  private reference(expression: Kind<"variable"> | Step, scope: Scope): Value {
    const { span } = expression;
    const steps: Step[] = [];
    let root: Expression = expression;
    for (; root.kind === "attribute" || root.kind === "index"; root = root.target) steps.unshift(root);
    const isFree = root.kind === "variable" && !scope.has(root.name);
    const stored = root.kind === "variable" ? scope.get(root.name) : undefined;
    const start =
      root.kind === "variable"
        ? ((stored && asStored(stored)) ?? this.definitions.lookUp(root.name, root.span))
        : this.evaluate(root, scope);
    const trail = { isFilledIn: isFilledIn(start) };
    const found = this.follow(start, steps, scope, trail);
    if (!this.definitions.spend(sizeOf(found) + (found.kind === "string" ? found.unknowns.length : 0)))
      return this.giveUp(span);
    const isLocal = root.kind !== "variable" || !isFree || root.name === "local";
    // Messages show a wholly unknown value as the reference typed here, such as `${local.arn}`. The exception is when
    // that text would hide which resource is meant, as when the local stands for an `aws_iam_role`.
    if (isFree && isOpaque(found) && !trail.isFilledIn && !isKeyed(found)) {
      const keepsName = isLocal && (steps.length > 1 || found.written.includes("aws_iam_"));
      if (!keepsName) return { ...found, ...unknownString(typedAt(span), span, found.unknowns[0]) };
    }
    return seenFrom(found, span, trail.isFilledIn || !isLocal ? typedAt(span) : undefined);
  }

  /** Applies `.name`, `[key]` and `[*]` steps. Sets `trail.isFilledIn` if fingerprints use the typed text, as for `m[var.k]`. */
  private follow(value: Value, steps: readonly Step[], scope: Scope, trail: { isFilledIn: boolean }): Value {
    const [step, ...rest] = steps;
    trail.isFilledIn ||= isFilledIn(value) || (step !== undefined && value.kind === "choice");
    if (!step) return value;
    return overChoices([value], ([parent = value]) => {
      const key =
        step.kind === "attribute" ? stringNode(step.name, step.span) : step.key && this.evaluate(step.key, scope);
      if (key) {
        trail.isFilledIn ||=
          key.kind !== "literal" && step.kind === "index" && !isOpaque(parent) && (isOpaque(key) || isFilledIn(key));
        const isAttributeOfList = step.kind === "attribute" && isExactList(parent);
        const child = isAttributeOfList ? failureAt(step.span) : childOf(parent, key, step.span, this.definitions);
        return after([parent, key], this.follow(child, rest, scope, trail));
      }
      if (isOpaque(parent) && !parent.attributes) {
        const anyKey = unknownAt(step.span, { derivation: { how: "each" } });
        const items = this.follow(childOf(parent, anyKey, step.span, this.definitions), rest, scope, trail);
        return after([parent], doubted({ ...items, fails: false, type: undefined }));
      }
      const end = step.kind === "index" && step.isDotted ? rest.findIndex((next) => !isDotted(next)) : -1;
      const [inner, outer] = end < 0 ? [rest, []] : [rest.slice(0, end), rest.slice(end)];
      const list = splat(parent, step.span, (item) => this.follow(item, inner, scope, trail));
      trail.isFilledIn = true;
      return this.follow(list, outer, scope, trail);
    });
  }
}

function isDotted(step: Step): boolean {
  return step.kind === "attribute" || step.isDotted;
}

function negated(test: Derivation): Derivation {
  return (test.how === "!" ? test.from?.()[0] : undefined) ?? operation("!", test);
}

/** Whether an unknown refers to a keyed instance such as `aws_iam_role.x["a"]`, whose key the typed reference may not show. */
function isKeyed({ unknowns: [unknown] }: Member["key"]): boolean {
  return unknown?.refersTo?.address.endsWith("]") === true;
}
