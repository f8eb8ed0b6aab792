// Hashes template expressions, so that two with the same value get the same "identity", however they are written. Also turns
// template conditions such as `IsProd` into Boolean expressions (`Logic`), so that they can be compared.
import { digest } from "../support/digest.js";
import { STEPS, type Derivation } from "./derivation.js";
import { derivationOf, derivationOfUnknown } from "./derive.js";
import { allOf, anyOf, FALSE, negation, testOf, TRUE, type Logic } from "./logic.js";
import { projected } from "./projection.js";
import type { Unknown } from "./text.js";
import type { Node } from "./tree.js";

/** The definition of each condition in a template or module, by the condition's name (its "label"), such as `IsProd`. */
export type Tests = ReadonlyMap<string, Derivation>;

export interface IdentityOptions {
  /** Maps a resource's old address to its new one, so that a moved resource keeps its identity. */
  readonly rename?: (address: string) => string;
  /** If true, a reference is hashed by address only. The resource's properties must not be evaluated while files are read. */
  readonly isShallow?: boolean;
}

const UNORDERED: ReadonlySet<string> = new Set([STEPS.object, STEPS.choice, "&&", "||", "==", "!="]);

/** Splits a condition's name at each "and". A leading "not" negates the whole: `not A and B` gives `[A, B]` with `isNegated`. */
export function partsOfLabel(label: string, tests: Tests): { isNegated: boolean; labels: readonly string[] } {
  if (tests.has(label)) return { isNegated: false, labels: [label] };
  const isNegated = label.startsWith("not ");
  const rest = isNegated ? label.slice("not ".length) : label;
  return { isNegated, labels: tests.has(rest) ? [rest] : rest.split(" and ") };
}

export class Identities {
  private readonly identities = new WeakMap<Derivation, string>();
  private readonly logics = new WeakMap<Derivation, Logic>();

  constructor(
    readonly tests: Tests = new Map(),
    private readonly options: IdentityOptions = {},
  ) {}

  of(derivation: Derivation): string {
    // Most steps are constants, or the members of an object, and cost more to cache than to work out.
    if (derivation.value !== undefined || derivation.how === STEPS.member) return this.compute(derivation);
    const known = this.identities.get(derivation);
    if (known !== undefined) return known;
    // Store "" first, so that a cycle ends. In an invalid module, a data source's arguments may use its own result.
    this.identities.set(derivation, "");
    const identity = this.compute(this.plainest(derivation));
    this.identities.set(derivation, identity);
    return identity;
  }

  readonly ofUnknown = (unknown: Unknown): string => this.of(derivationOfUnknown(unknown));

  ofNode(node: Node | undefined): string {
    return this.of(derivationOf(node));
  }

  /** A template condition, such as `IsProd`, as a Boolean expression. One with no definition becomes a variable of its own. */
  readonly logicOf = (label: string): Logic => {
    const [test, { isNegated, labels }] = [this.tests.get(label), partsOfLabel(label, this.tests)];
    if (test) return this.truthOf(test);
    if (labels[0] === label) return testOf(label.replace(/\s/g, ""), undefined, undefined, { how: label });
    const all = allOf(labels.map(this.logicOf));
    return isNegated ? negation(all) : all;
  };

  private plainest(derivation: Derivation): Derivation {
    return this.options.isShallow ? derivation : projected(derivation);
  }

  private compute({ how, from, address, isLookup, label }: Derivation): string {
    if (label !== undefined) return this.logicOf(label).key;
    const { rename, isShallow } = this.options;
    const place = address === undefined || (isLookup && !isShallow) ? "" : `${rename?.(address) ?? address}#`;
    const operands = (isShallow && address !== undefined ? undefined : from?.())?.map((each) => this.of(each)) ?? [];
    if (UNORDERED.has(how)) operands.sort();
    return digest(place + how + (operands.length > 0 ? JSON.stringify(operands) : ""));
  }

  truthOf(derivation: Derivation): Logic {
    const known = this.logics.get(derivation);
    if (known) return known;
    this.logics.set(derivation, testOf("(itself)"));
    const logic = this.truthWithin(this.plainest(derivation)) ?? this.testOn(derivation);
    this.logics.set(derivation, logic);
    return logic;
  }

  private testOn(subject: Derivation, value?: string, domain?: readonly string[]): Logic {
    return testOf(this.of(subject), value, domain, subject);
  }

  private truthWithin({ how, from, label, value, address, domain }: Derivation): Logic | undefined {
    if (label !== undefined) return this.logicOf(label);
    if (value !== undefined) return String(value) === "true" ? TRUE : FALSE;
    const operands = (address === undefined ? from?.() : undefined) ?? [];
    const [a, b] = operands;
    const each = (): Logic[] => operands.map((operand) => this.truthOf(operand));
    if (how === "&&" || how === STEPS.when) return allOf(each());
    if (how === "||" || how === STEPS.choice) return anyOf(each());
    if (how === "!") return negation(allOf(each()));
    if (!a || !b) return undefined;
    if (how === ">" && b.value === 0) return this.hasItems(a);
    if (how !== "==" && how !== "!=") return undefined;
    const equality = a.value === undefined ? this.equality(a, b, domain) : this.equality(b, a, domain);
    return how === "==" ? equality : negation(equality);
  }

  private hasItems({ how, from }: Derivation): Logic | undefined {
    return how === "length" ? this.truthOf({ how: STEPS.hasItems, from }) : undefined;
  }

  private equality(subject: Derivation, other: Derivation, domain = subject.domain): Logic {
    const { value } = other;
    if (value === undefined) return this.testOn({ how: "==", from: () => [subject, other] });
    if (typeof value === "boolean") return value ? this.truthOf(subject) : negation(this.truthOf(subject));
    const hasItems = value === 0 ? this.hasItems(subject) : undefined;
    return hasItems ? negation(hasItems) : this.testOn(subject, value === null ? "(null)" : String(value), domain);
  }
}

const UNDEFINED_TESTS = new Identities(undefined, { isShallow: true });

/** A hash that is equal for two values built from the same expression. Comparable only within one read of a template or module. */
export function digestOf(node: Node | undefined): string {
  return UNDEFINED_TESTS.ofNode(node);
}
