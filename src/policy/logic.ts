// Boolean logic over what the deployer chooses, such as parameter values. It says when something is deployed.
import { cached, collect, groupBy, memoizeWeakly, unique, uniqueBy } from "../support/collections.js";
import { digest } from "../support/digest.js";
import type { Derivation } from "./derivation.js";

/** A test that a variable has a given value. `subject` identifies the variable or expression. */
export interface Test {
  readonly kind: "test";
  readonly subject: string;
  readonly value: string;
  /** The only values that `subject` can take, if the template lists them, as with `AllowedValues`. */
  readonly domain?: readonly string[] | undefined;
  /** The expression that `subject` identifies, for messages. */
  readonly about?: Derivation | undefined;
}

/** A Boolean expression. Two have the same `key` if they differ at most in the order of their operands. */
export type Logic = { readonly key: string } & (
  | Test
  | { readonly kind: "not"; readonly operand: Logic }
  | { readonly kind: "all" | "any"; readonly operands: readonly Logic[] }
);

export const TRUE: Logic = { kind: "all", operands: [], key: "true" };
export const FALSE: Logic = { kind: "any", operands: [], key: "false" };

export function testOf(subject: string, value = "true", domain?: readonly string[], about?: Derivation): Logic {
  return { kind: "test", subject, value, domain, about, key: digest(`${subject}=${value}`) };
}

export function negation(operand: Logic): Logic {
  if (operand === TRUE || operand === FALSE) return operand === TRUE ? FALSE : TRUE;
  return operand.kind === "not" ? operand.operand : { kind: "not", operand, key: `!${operand.key}` };
}

function joined(kind: "all" | "any", given: readonly Logic[]): Logic {
  const [neutral, decisive] = kind === "all" ? [TRUE, FALSE] : [FALSE, TRUE];
  if (given.includes(decisive)) return decisive;
  if (given.length < 2) return given[0] ?? neutral;
  const operands = uniqueBy(
    collect(given, (each) => (each.kind === kind ? each.operands : each)),
    ({ key }) => key,
  );
  if (operands.length < 2) return operands[0] ?? neutral;
  const keys = operands.map(({ key }) => key).sort();
  return { kind, operands, key: digest(`${kind}(${keys.join()})`) };
}

export function allOf(operands: readonly Logic[]): Logic {
  return joined("all", operands);
}

export function anyOf(operands: readonly Logic[]): Logic {
  return joined("any", operands);
}

function operandsOf(logic: Logic): readonly Logic[] {
  return logic.kind === "test" ? [] : logic.kind === "not" ? [logic.operand] : logic.operands;
}

export function testsIn(logic: Logic): Test[] {
  const parts = new Set([logic]);
  for (const part of parts) for (const operand of operandsOf(part)) parts.add(operand);
  return [...parts].filter((part) => part.kind === "test");
}

/** The same expression as plain data, which keeps no template in memory, and has no `about` for messages. */
export const withoutSubjects = memoizeWeakly((logic: Logic): Logic => {
  if (logic.kind === "test") return { ...logic, about: undefined };
  if (logic.kind === "not") return { ...logic, operand: withoutSubjects(logic.operand) };
  return logic.operands.length > 0 ? { ...logic, operands: logic.operands.map(withoutSubjects) } : logic;
});

/** Simplifies `logic` given that the variable `subject` equals `value`. With no `value`, every test of `subject` is false. */
function supposing(logic: Logic, subject: string, value: string | undefined, done = new Map<Logic, Logic>()): Logic {
  return cached(done, logic, () => {
    if (logic.kind === "test") return logic.subject !== subject ? logic : logic.value === value ? TRUE : FALSE;
    const inner = (operand: Logic): Logic => supposing(operand, subject, value, done);
    const before = operandsOf(logic);
    const after = before.map(inner);
    if (after.every((operand, index) => operand === before[index])) return logic;
    return logic.kind === "not" ? negation(allOf(after)) : joined(logic.kind, after);
  });
}

/** How many steps one call of `canHold` may search before it gives up and answers true. */
const MAX_TRIES = 2000;

/** Whether some choice of values makes `logic` true. False is a proof; true may also mean that the search gave up. */
export function canHold(logic: Logic): boolean {
  const bySubject = groupBy(testsIn(logic), ({ subject }) => subject);
  // Many choices leave the same expression, and one that is met again has already failed.
  const tried = new Set<string>();
  const search = (rest: Logic): boolean => {
    if (tried.has(rest.key)) return false;
    const [first] = testsIn(rest);
    if (!first || tried.add(rest.key).size > MAX_TRIES) return rest !== FALSE;
    const own = bySubject.get(first.subject) ?? [first];
    const isClosed = own.every(({ domain }) => domain);
    const values = unique(own.flatMap(({ value, domain = [] }) => (isClosed ? domain : [value])));
    return [...values, ...(isClosed ? [] : [undefined])].some((value) => search(supposing(rest, first.subject, value)));
  };
  return search(logic);
}

/** Whether `then` holds whenever `given` does. True is a proof; false may also mean that we could not tell. */
export function entails(given: Logic, then: Logic): boolean {
  return then === TRUE || given.key === then.key || !canHold(allOf([given, negation(then)]));
}
