// Evaluates Terraform expressions as far as the source allows. A root variable stays unknown even when it has a default.
import { operation, STEPS, type Derivation } from "../../../policy/derivation.js";
import { derivationOf } from "../../../policy/derive.js";
import { ALWAYS, both, type Presence } from "../../../policy/presence.js";
import {
  isNull,
  isOpaque,
  listNode,
  onlyWhen,
  sizeOf,
  stringNode,
  type Member,
  type Node,
} from "../../../policy/tree.js";
import { collect, groupBy, once } from "../../../support/collections.js";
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
  failureAt,
  knownTruth,
  literal,
  overChoices,
  sourceText,
  spread,
  typedAt,
  unknownAt,
  type Scope,
  type Value,
} from "../values.js";
import { childOf, hasItems, operate, turnsOf, unknownOf } from "./operations.js";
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
    const { definitions } = this;
    const withoutReferences: Definitions = {
      prefix: definitions.prefix,
      files: definitions.files,
      lookUp: (_, span) => unknownAt(span),
      spend: (amount) => definitions.spend(amount),
      labelOf: (text, test) => definitions.labelOf(text, test),
      noteUnknownPath: () => definitions.noteUnknownPath(),
      passOver: (span, reason) => definitions.passOver(span, reason),
    };
    return new Evaluator(withoutReferences, this.stack);
  }

  labelOf(test: Expression, value: Value): string {
    return this.definitions.labelOf(this.definitions.prefix + sourceText(test.span), derivationOf(value));
  }

  choose(test: Expression, span: Span, scope: Scope, option: (isTrue: boolean) => Value): Value {
    const [then, otherwise] = [true, false].map((isTrue) => once(() => option(isTrue)));
    const isNegated = test.kind === "operation" && test.operator === "!";
    const whole = this.evaluate(test, scope);
    const name = (): string => {
      if (!isNegated) return this.labelOf(test, whole);
      const text = this.definitions.prefix + sourceText((test.operands[0] ?? test).span);
      return this.definitions.labelOf(text, negated(derivationOf(whole)));
    };
    const chosen = overChoices([whole], ([value]) => {
      const truth = knownTruth(value);
      if (value?.fails) return value;
      if (truth !== undefined) return (truth ? then : otherwise)?.() ?? unknownAt(span);
      const [label, options] = [name(), (isNegated ? [otherwise, then] : [then, otherwise]).map((each) => each?.())];
      return { kind: "choice", test: label, options, span };
    });
    return chosen.kind === "choice" ? { ...chosen, span } : chosen;
  }

  turns(
    { keyName, valueName, collection }: Loop,
    scope: Scope,
    value = this.evaluate(collection, scope),
  ): { scope: Scope; presence: Presence }[] {
    const { span } = collection;
    const turns = turnsOf(value, span, this.definitions) ?? [
      {
        key: unknownOf(keyName ?? "key", "key", value, span),
        value: unknownOf(valueName, "item", value, span),
        presence: [hasItems(value, span, this.definitions)],
      },
    ];
    return turns.map(({ key, value: item, presence }) => ({
      scope: bind(scope, [keyName, key], [valueName, item]),
      presence,
    }));
  }

  private giveUp(span: Span): Value {
    this.definitions.passOver(span, OVER_BUDGET);
    return computedAt(span, sourceText(span), []);
  }

  private valueOf(expression: Expression, scope: Scope): Value {
    const { span } = expression;
    const each = (expressions: readonly Expression[]): Value[] => expressions.map((item) => this.evaluate(item, scope));
    switch (expression.kind) {
      case "literal":
        return literal(expression.value, span);
      case "template":
        return evaluateTemplate(expression.parts, span, scope, this);
      case "tuple": {
        const items = each(expression.items);
        return { kind: "array", items, span, ...(items.some(({ fails }) => fails) && { fails: true }) };
      }
      case "object": {
        const members = expression.entries.map(({ key, value }) => this.member(key, value, scope));
        return { kind: "object", members, span };
      }
      case "parentheses":
        return this.evaluate(expression.inner, scope);
      case "conditional":
        return this.choose(expression.test, span, scope, (isTrue) =>
          this.evaluate(isTrue ? expression.then : expression.otherwise, scope),
        );
      case "for": {
        const collection = this.evaluate(expression.loop.collection, scope);
        if (collection.fails) return failureAt(span);
        return overChoices([collection], ([option = collection]) =>
          this.comprehension(expression, scope, option === collection ? option : filledIn(option, typedAt(span))),
        );
      }
      case "call":
        return callFunction(expression, each(expression.args), this);
      case "variable":
      case "attribute":
      case "index":
        return this.reference(expression, scope);
      case "operation":
        return overChoices(each(expression.operands), (operands) => {
          const result = operate(expression.operator, operands, span);
          if (result) return filledIn(result, typedAt(span));
          return operands.some(({ fails }) => fails)
            ? failureAt(span)
            : computedAt(span, expression.operator, operands);
        });
    }
  }

  private member(keyExpression: Expression, valueExpression: Expression, scope: Scope): Member {
    const { span } = keyExpression;
    const key =
      keyExpression.kind === "variable" ? stringNode(keyExpression.name, span) : this.evaluate(keyExpression, scope);
    return { key: asKey(key, span), value: this.evaluate(valueExpression, scope) };
  }

  private reference(expression: Kind<"variable"> | Step, scope: Scope): Value {
    const { span } = expression;
    const steps: Step[] = [];
    let root: Expression = expression;
    for (; root.kind === "attribute" || root.kind === "index"; root = root.target) steps.unshift(root);
    const isFree = root.kind === "variable" && !scope.has(root.name);
    const start =
      root.kind === "variable"
        ? (scope.get(root.name) ?? this.definitions.lookUp(root.name, root.span))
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
    const seen: Value = seenFrom(found, span);
    return trail.isFilledIn || !isLocal ? filledIn(seen, typedAt(span)) : seen;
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
        return this.follow(childOf(parent, key, step.span, this.definitions), rest, scope, trail);
      }
      if (parent.fails || (isOpaque(parent) && !parent.attributes)) {
        const anyKey = unknownAt(step.span, { derivation: { how: "each" } });
        return this.follow(childOf(parent, anyKey, step.span, this.definitions), rest, scope, trail);
      }
      const end = step.kind === "index" && step.isDotted ? rest.findIndex(({ kind }) => kind === "index") : -1;
      const [inner, outer] = end < 0 ? [rest, []] : [rest.slice(0, end), rest.slice(end)];
      const items = (parent.kind === "array" ? spread(parent) : isNull(parent) ? [] : [parent]).map((item) =>
        onlyWhen({ ...this.follow(item, inner, scope, trail), isSpread: item.isSpread }, item.presence),
      );
      trail.isFilledIn = true;
      return this.follow(listNode(items, step.span), outer, scope, trail);
    });
  }

  private comprehension(
    { loop, key, value, isGrouped, filter, span }: Kind<"for">,
    scope: Scope,
    collection: Value,
  ): Value {
    const turns = collect(this.turns(loop, scope, collection), (turn) => {
      const test = filter && this.evaluate(filter, turn.scope);
      const truth = !test || knownTruth(test);
      const passesFilter = filter && test && truth === undefined ? [this.labelOf(filter, test)] : ALWAYS;
      const presence = both(turn.presence, passesFilter);
      return truth === false ? undefined : { ...turn, presence, item: this.evaluate(value, turn.scope) };
    });
    if (!key) {
      const marked = ({ item, presence }: (typeof turns)[number]): Node =>
        onlyWhen({ ...item, isRepeated: true, isIndirect: item.kind !== "object" }, presence);
      return listNode(turns.map(marked), span);
    }
    const keyed = turns.map((turn) => ({ ...turn, key: asKey(this.evaluate(key, turn.scope), key.span) }));
    if (!turnsOf(collection, span, this.definitions)) {
      const inputs = keyed.flatMap((turn) => [turn.key, onlyWhen(turn.item, turn.presence)]);
      return computedAt(span, STEPS.loop, inputs);
    }
    const members = [...groupBy(keyed, (turn) => turn.key.written).values()].flatMap((group): Member[] => {
      if (isGrouped) {
        const items = group.map(({ item, presence }) => onlyWhen(item, presence));
        return [{ key: group[0].key, value: listNode(items, span) }];
      }
      return group.map(({ key: own, item, presence }) => {
        if (presence.length === 0) return { key: own, value: item };
        return { key: own, value: { kind: "choice", test: presence.join(" and "), options: [item, undefined], span } };
      });
    });
    return filledIn({ kind: "object", members, span, isIndirect: true }, typedAt(span));
  }
}

function negated(test: Derivation): Derivation {
  return (test.how === "!" ? test.from?.()[0] : undefined) ?? operation("!", test);
}

function asKey(key: Value, span: Span): Member["key"] {
  if (key.kind === "string") return key;
  return key.kind === "literal" ? stringNode(String(key.value), span) : computedAt(span, "key", [key]);
}

/** Whether an unknown refers to a keyed instance such as `aws_iam_role.x["a"]`, whose key the typed reference may not show. */
function isKeyed({ unknowns: [unknown] }: Member["key"]): boolean {
  return unknown?.refersTo?.address.endsWith("]") === true;
}
