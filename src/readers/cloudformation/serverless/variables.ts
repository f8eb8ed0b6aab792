// Fills in the variables of a Serverless service, as far as its own files allow. The rest become unknowns.
import { constant, fromText, operation, STEPS, type Derivation } from "../../../policy/derivation.js";
import { derivationOf } from "../../../policy/derive.js";
import { plainText } from "../../../policy/text.js";
import { sizeOf } from "../../../policy/copies.js";
import { isOpaque, stringNode, valueAt, type Node, type ObjectNode, type StringNode } from "../../../policy/tree.js";
import { once } from "../../../support/collections.js";
import { InputError } from "../../../support/errors.js";
import { textAt } from "../../../support/source.js";
import { Budget, OVER_BUDGET } from "../../budget.js";
import { seenFrom } from "../../filled-in.js";
import type { Collector, Files } from "../../reader.js";
import { concatenate, segmentsOf, splitSegment, unknownString, type SegmentedString } from "../../syntax/segments.js";
import { choiceOf, mapCases, type Cases, type Found } from "./cases.js";
import { IncludedFiles } from "./included.js";
import { Lookup, type Expander, type ProducersOf, type Use } from "./lookup.js";
import { variablesIn } from "./notation.js";

/** How many variables in a row may each need the next. */
const MAX_CHAIN = 60;
const CYCLE = "variables that refer to each other in a cycle, which the Serverless Framework refuses to deploy";

/** Whether a string may still have variables in it. One with `segments` is already the result of filling them in. */
function isTyped(node: Node | undefined): node is StringNode {
  return node?.kind === "string" && !(node as SegmentedString).segments && node.written.includes("${");
}

function isOneVariable({ written }: StringNode): boolean {
  const [first] = variablesIn(written);
  return first?.start === 0 && first.end === written.length;
}

export class Variables implements Expander {
  private readonly lookup: Lookup;
  private readonly budget = new Budget();
  /** The strings whose variables are being looked up. */
  private readonly active = new Set<Node>();
  /** The strings that are filled in already: first those outside any policy document or statement, then those inside. */
  private readonly done = [new Map<Node, Node>(), new Map<Node, Node>()] as const;
  /** Work that is put off until no variable is being looked up, since it would meet that variable again. */
  private readonly postponed: (() => unknown)[] = [];
  /** How many cases deep the work is. A case that needs its own value is no fault, since the deployment may never pick it. */
  private supposing = 0;

  constructor(
    private readonly root: Node,
    private readonly into: Collector,
    files: Files | undefined,
    producersOf: ProducersOf | undefined,
  ) {
    this.lookup = new Lookup(root, this, new IncludedFiles(into, files, root.span.source), into.filling, producersOf);
  }

  /** The setting at a path such as `custom.warmup`, filled in. */
  at(path: string): Node | undefined {
    const use = { text: `\${self:${path}}`, span: this.root.span };
    const [first, ...rest] = path.split(".");
    const typed =
      this.root.kind === "object" ? this.root.members.findLast(({ key }) => key.written === first) : undefined;
    if (rest.length === 0) return this.finished(typed && this.fill(typed.value, false));
    const placed = { ...use, span: typed?.key.span ?? use.span };
    return this.finished(this.whole(this.lookup.within(this.root, path.split(".").map(plainText), placed), placed));
  }

  /** A text such as `${sls:stage}`, filled in. */
  text(text: string, span: Use["span"]): Node {
    return this.finished(this.fill(stringNode(text, span), true));
  }

  follow(node: Node | undefined): Found {
    this.spend(1);
    if (!isTyped(node)) return node;
    if (this.active.has(node)) return this.supposing > 0 ? undefined : this.cycleAt(node);
    if (!isOneVariable(node)) return node;
    const use = { text: node.written, span: node.span };
    return this.during(node, () => this.lookup.of(use)) ?? (this.supposing > 0 ? undefined : this.missing(use));
  }

  over(found: Found, change: (node: Node | undefined) => Found): Found {
    return found?.kind === "cases" ? this.suppose(() => mapCases(found, change)) : change(found);
  }

  whole(found: Found, use: Use, isInPolicy = true): Node | undefined {
    if (found?.kind !== "cases") return found && this.fill(found, isInPolicy);
    if (found.isLoose) return this.anyOf(found, use);
    const valueOf = (each: Found): Node | undefined => this.whole(each, use, isInPolicy);
    return choiceOf(found, valueOf(found.otherwise), (each) => this.suppose(() => valueOf(each)), {
      labelOf: this.into.deployment.tests.labelOf,
      unknown: (from) => unknownString(use.text, use.span, { derivation: { how: STEPS.choice, from } }),
    });
  }

  private finished<T>(result: T): T {
    for (let next = this.postponed.pop(); next; next = this.postponed.pop()) next();
    return result;
  }

  /** An unknown that may be any of the cases. */
  private anyOf({ key, cases, otherwise }: Cases, use: Use): Node {
    let operands: Derivation[] = [];
    const derive = (found: Found): Derivation => derivationOf(this.whole(found, use));
    this.postponed.push(
      once(() => {
        const members = cases.map(([name, found]) => operation(STEPS.member, constant(name), derive(found)));
        operands = [key, operation(STEPS.object, ...members), derive(otherwise)];
      }),
    );
    return unknownString(use.text, use.span, { derivation: { how: use.text, from: () => operands } });
  }

  private spend(amount: number): void {
    if (!this.budget.spend(amount) || this.active.size > MAX_CHAIN) throw new InputError(`has ${OVER_BUDGET}`);
  }

  private suppose<T>(work: () => T): T {
    this.supposing++;
    const result = work();
    this.supposing--;
    return result;
  }

  private during<T>(node: Node, work: () => T): T {
    this.active.add(node);
    const result = work();
    this.active.delete(node);
    return result;
  }

  private missing({ text, span }: Use): Node {
    return unknownString(text, span, { derivation: fromText(text) });
  }

  private cycleAt({ written: text, span }: StringNode): Node {
    const isTold = this.supposing > 0 || this.into.unread.some((each) => each.span === span);
    if (!isTold) this.into.passOver(span, CYCLE, () => fromText(textAt(span)));
    return this.missing({ text, span });
  }

  private fill(node: Node, isInPolicy: boolean): Node {
    this.spend(1);
    if (node.kind === "array") return { ...node, items: node.items.map((item) => this.fill(item, isInPolicy)) };
    if (node.kind === "object") {
      const included = isInPolicy ? undefined : this.withIncludedStatements(node);
      if (included) return included;
      const isPolicy = isInPolicy || node.members.some(({ key }) => /^(Effect|Statement)$/.test(key.written));
      const members = node.members.map((member) => ({
        ...member,
        key: this.keyOf(member.key),
        value: this.fill(member.value, isPolicy),
      }));
      return { ...node, members };
    }
    if (!isTyped(node) || variablesIn(node.written).length === 0) return node;
    if (this.active.has(node)) return this.cycleAt(node);
    const done = this.done[isInPolicy ? 1 : 0];
    const filled = done.get(node) ?? this.during(node, () => this.fillText(node, isInPolicy));
    if (this.supposing === 0) done.set(node, filled);
    return filled;
  }

  /** Moves a policy document whose `Statement` is `${file(...)}` into that file, where its findings belong. */
  private withIncludedStatements(document: ObjectNode): Node | undefined {
    const typed = valueAt(document, "Statement");
    const statements = isTyped(typed) ? this.fill(typed, false) : undefined;
    if (statements?.kind !== "array" || statements.items.some(({ span }) => span.source === document.span.source))
      return undefined;
    const { span } = statements;
    const members = document.members.map(({ key, value }) => ({
      key: stringNode(key, span),
      value: value === typed ? statements : seenFrom(this.fill(value, true), span),
    }));
    return { kind: "object", members, span, isIndirect: true };
  }

  private split(node: StringNode, replace: (use: Use) => Node): Node {
    const items = segmentsOf(node).flatMap((segment) =>
      splitSegment(segment, variablesIn(node.written), (text, span) => replace({ text, span })),
    );
    return concatenate(items, node.span);
  }

  /** The framework fills in no variable in a key, but a plugin may, so such a key is unknown. */
  private keyOf(key: StringNode): StringNode {
    const filled = variablesIn(key.written).length > 0 ? this.split(key, (use) => this.missing(use)) : key;
    return filled.kind === "string" ? filled : key;
  }

  private fillText(node: StringNode, isInPolicy: boolean): Node {
    const whole = { text: node.written, span: node.span };
    const filled = isOneVariable(node)
      ? this.valueOf(whole, isInPolicy)
      : this.split(node, (use) => this.valueOf(use, true));
    const isComputed = filled.formula !== undefined || filled.kind === "choice";
    return isComputed || node.isIndirect ? { ...filled, isIndirect: true } : filled;
  }

  private valueOf(use: Use, isInPolicy: boolean): Node {
    const value = this.whole(this.lookup.of(use), use, isInPolicy) ?? this.missing(use);
    if (isOpaque(value) && value.written === use.text) return value;
    this.spend(sizeOf(value));
    // Whole statements, resources and functions stay in the file that has them, so that their findings are reported there.
    const staysPut = !isInPolicy && value.kind !== "string" && value.span.source !== use.span.source;
    return staysPut ? value : seenFrom(value, use.span, use.text);
  }
}
