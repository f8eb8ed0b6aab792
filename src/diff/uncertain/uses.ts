// Follows an expression back to the variables and files that it is computed from, and records which parts of them it reads.
import { EVERY_KEY, isFromOutside, STEPS, type Derivation, type VariableValue } from "../../policy/derivation.js";
import { partsOfLabel, type Tests } from "../../policy/identities.js";
import type { Node } from "../../policy/tree.js";
import { projected } from "../../policy/projection.js";
import { cached, collect } from "../../support/collections.js";
import { UNKNOWN } from "../../support/masks.js";

/** Steps of a `Use` that are no key: every item in turn, one item that we cannot name, and a function that may reshape the value. */
const EACH = `${UNKNOWN}each`;
const PICK = `${UNKNOWN}pick`;
const RESHAPED = `${UNKNOWN}reshaped`;

const MAX_STEPS = 10;
/** If a value is read in more than this many ways (`x.a`, `x.b.c`, ...), all of it counts as used. This limits the work. */
const MAX_WAYS = 512;

/** Functions and operators, such as `concat`, for which a list's order cannot affect access. Nor can it in string interpolation. */
const IGNORES_ORDER =
  /^(list|object|member|when|choice|index|toset|tolist|concat|flatten|distinct|compact|sort|contains|setunion|length|has items|for|item of|turn of|jsonencode|try|coalescelist|merge|lookup|&&|\|\||!|>)$/;
/** Steps whose result has the same keys as their operands. */
const KEEPS_SHAPE = /^(coalesce|coalescelist|or else|concat|jsondecode|yamldecode)$/;

/** Which way access moves as a value grows: as a list gains items, or a flag turns true. `values` are those of a condition. */
export interface Trend {
  readonly of: "items" | "values" | "truth";
  readonly gives: boolean;
}

export interface Use {
  /** The keys that lead to the part that is read: `["a", "b"]` for `var.x.a.b`. */
  readonly steps: readonly string[];
  /** What is read of that part: all of it, its keys or length, or only whether it equals a constant. */
  readonly reads: "all" | "keys" | { readonly equals: string };
  /** Whether reordering a list in the value could change access, as it can when the list is joined into a string. */
  readonly isOrdered: boolean;
  readonly trend?: Trend | undefined;
  /** Set if the part is passed, as a map of inputs, to a module that was not read. */
  readonly isAccessInput?: Derivation["isAccessInput"];
}

export type Reading = readonly [Derivation, Use];

export const WHOLE: Use = { steps: [], reads: "all", isOrdered: false };

function isName(step: string | undefined): step is string {
  return step !== undefined && !step.startsWith(UNKNOWN);
}

function flipped(use: Use): Use {
  return { ...use, trend: use.trend && { ...use.trend, gives: !use.trend.gives } };
}

function asTest({ trend }: Use): Use {
  return { ...WHOLE, trend: trend && { ...trend, of: "truth" } };
}

function within(step: string, use: Use): Use {
  const steps = [step, ...use.steps];
  return steps.length > MAX_STEPS ? { ...WHOLE, steps: steps.slice(0, MAX_STEPS), isOrdered: true } : { ...use, steps };
}

/** The use of an operand of a function that we know nothing of. The names that are read of its result may be anywhere in it. */
function reshaped({ steps, reads, isOrdered }: Use): Use {
  const names = steps.filter(isName);
  const own = { ...WHOLE, isOrdered: isOrdered || steps.includes(PICK) };
  return names.length > 0 ? { ...own, steps: [RESHAPED, ...names], reads: reads === "keys" ? reads : "all" } : own;
}

/** The tests that decide whether a value is present, such as `var.on` in `var.on ? a : b`, but not `a` or `b`. */
function conditionsOf({ how, from }: Derivation): Reading[] {
  const operands = from?.() ?? [];
  if (how === STEPS.choice) return operands.flatMap(conditionsOf);
  return how === STEPS.when ? operands.flatMap((each, at) => (at === 0 ? [[each, WHOLE]] : conditionsOf(each))) : [];
}

function inMember(member: Derivation, use: Use): Reading[] {
  const [key, value] = member.from?.() ?? [];
  if (!key || !value) return [];
  const [first, ...rest] = use.steps;
  const own: Reading = [key, WHOLE];
  if (first === undefined)
    return use.reads === "all" ? [own, [value, { ...use, isAccessInput: undefined }]] : [own, ...conditionsOf(value)];
  const inside: Reading[] = [own, [value, { ...use, steps: rest }]];
  if (isName(first)) return key.value === undefined || String(key.value) === first ? inside : [];
  // A list that the evaluator has unrolled leaves an `EACH` or `PICK` behind, which then stands for no level.
  return [...inside, ...inMember(member, { ...use, steps: rest }).filter(() => rest.length > 0)];
}

function inObject(members: readonly Derivation[], use: Use): Reading[] {
  const [first, name] = use.steps;
  if (first !== RESHAPED) return collect(members, (member) => inMember(member, use));
  const named = members.filter((member) => member.from?.()[0]?.value === name);
  return named.length > 0
    ? collect(named, (member) => inMember(member, { ...use, steps: use.steps.slice(1) }))
    : members.map((member) => [member, use]);
}

function isConditional(derivation: Derivation): boolean {
  const { how } = projected(derivation);
  return how === STEPS.when || how === STEPS.choice;
}

function isWrittenObject({ how, from }: Derivation): boolean {
  const last = how === STEPS.when ? from?.().at(-1) : undefined;
  return last ? isWrittenObject(last) : how === STEPS.object;
}

function inComparison(operator: string, [a, b]: readonly Derivation[], use: Use): Reading[] | undefined {
  const isEquality = operator === "==" || operator === "!=";
  const [subject, other] = isEquality && a?.value !== undefined ? [b, a] : [a, b];
  if (!subject || other?.value === undefined) return undefined;
  const { value } = other;
  const own = operator === "==" ? (value === true ? use : flipped(use)) : value === true ? flipped(use) : use;
  if (isEquality && typeof value === "boolean") return [[subject, asTest(own)]];
  if (subject.how === "length" && value === 0 && /^(>|[=!]=)$/.test(operator))
    return [[{ how: STEPS.hasItems, from: subject.from }, asTest(own)]];
  return isEquality ? [[subject, { ...WHOLE, reads: { equals: String(value) } }]] : undefined;
}

/** How a step uses its operands, given how its own result is used. */
function readingsOf({ how, from, address }: Derivation, use: Use): Reading[] {
  const operands = from?.() ?? [];
  const each = (own: Use): Reading[] => operands.map((operand) => [operand, own]);
  const truth = use.trend?.of === "truth" ? use : WHOLE;
  const growing = truth.trend && ({ ...truth.trend, of: "items" } as const);
  if (address !== undefined) return each(reshaped(use));
  switch (how) {
    case STEPS.choice:
      return each(use);
    case "try":
    case "merge":
      // An operand that comes or goes here takes the place of another, and does not add to it.
      return operands.map((operand) => [operand, isConditional(operand) ? { ...use, trend: undefined } : use]);
    case STEPS.when: {
      // A condition around a whole value, or around a test, counts in the same direction as the value does.
      const test = use.steps.every((step) => step === EACH) && typeof use.reads === "string" ? asTest(use) : WHOLE;
      return operands.map((operand, at) => [operand, at === 0 ? test : use]);
    }
    case "&&":
    case "||":
      return each(asTest(truth));
    case "!":
      return each(asTest(flipped(truth)));
    case STEPS.hasItems:
      return each({ ...WHOLE, reads: "keys", trend: growing });
    case "contains":
      return operands.map((operand, at) => [
        operand,
        at === 0 && operand.how !== "keys" ? { ...WHOLE, trend: growing } : WHOLE,
      ]);
    case "length":
    case "keys":
      return each({ ...WHOLE, reads: "keys" });
    case STEPS.key:
      // The key of an item of a set is the item, which may be an object.
      return [
        ...each({ ...WHOLE, reads: "keys", isOrdered: true }),
        ...(use.steps.some(isName) ? each(within(EACH, use)) : []),
      ];
    case STEPS.item:
      return each(within(EACH, use));
    case "values":
      return each(use.steps[0] === EACH || use.steps[0] === PICK ? use : within(EACH, use));
    case STEPS.index:
    case "lookup": {
      const key = operands[1];
      const step = typeof key?.value === "string" ? key.value : key?.how === "each" ? EACH : PICK;
      return operands.map((operand, at) => [operand, at === 0 ? within(step, use) : at === 1 ? WHOLE : use]);
    }
    case STEPS.picked:
      return operands.map((operand, at) => [operand, at < 2 ? WHOLE : { ...use, trend: undefined }]);
    case STEPS.loop:
      return collect(operands, (operand, at): Reading[] => {
        if (at % 2 === 0) return [[operand, WHOLE]];
        return use.steps.length === 0 && use.reads !== "all" ? conditionsOf(operand) : [[operand, reshaped(use)]];
      });
    case "list": {
      const [first, ...rest] = use.steps;
      const own = first === PICK ? { ...use, trend: undefined } : use;
      const isEntered = first === EACH || first === PICK;
      return operands.map((item) => {
        // The evaluator writes `concat(values(m), ...)` as a list in which `values(m)` stands for each of its items.
        if (item.how === "values") return [item, within(EACH, own)];
        return [item, isEntered && isWrittenObject(item) ? { ...own, steps: rest } : own];
      });
    }
    case STEPS.object:
      return inObject(operands, use);
  }
  const compared = /^([=!]=|>)$/.test(how) ? inComparison(how, operands, truth) : undefined;
  if (compared) return compared;
  // A string that is made from each item of a list, such as `"${each.value}/*"`, is there once for each item.
  if (how.includes(UNKNOWN))
    return each({ ...WHOLE, isOrdered: use.isOrdered, trend: use.trend?.of === "truth" ? undefined : use.trend });
  if (!KEEPS_SHAPE.test(how)) return each(reshaped(use));
  return each({ ...use, trend: undefined, reads: typeof use.reads === "string" ? use.reads : "all" });
}

/** Returns a test of whether an expression may lead to a variable or a file. Most of a large map of settings leads to none. */
function inputTestOf(tests: Tests): (derivation: Derivation) => boolean {
  const known = new Map<Derivation, boolean>();
  const mayLead = (given: Derivation): boolean => {
    const derivation = projected(given);
    const { how, from, label, settings, producers, positionIn } = derivation;
    if (settings ?? producers ?? positionIn ?? isFromOutside(derivation)) return true;
    if (label !== undefined) return collect(partsOfLabel(label, tests).labels, (each) => tests.get(each)).some(mayLead);
    if (!from || how === STEPS.member) return from?.().some(mayLead) ?? false;
    // A step counts as leading somewhere while it is searched, which ends a cycle on the safe side.
    if (!known.has(derivation)) known.set(derivation, true).set(derivation, from().some(mayLead));
    return known.get(derivation) ?? true;
  };
  return mayLead;
}

/** The uses that `roots` make of each variable, by its name, and of each expression that reads a file or the environment. */
export function usesIn(roots: readonly Reading[], tests: Tests): { derivation: Derivation; uses: Use[] }[] {
  const [pending, mayLead] = [[...roots], inputTestOf(tests)];
  const seen = new Map<Derivation, Set<string>>();
  const found = new Map<string | Derivation, { derivation: Derivation; uses: Use[] }>();
  for (let next = pending.pop(); next; next = pending.pop()) {
    const derivation = projected(next[0]);
    const { how, label, settings, producers, positionIn, isAccessInput = next[1].isAccessInput } = derivation;
    if (!mayLead(derivation)) continue;
    const ways = cached(seen, derivation, () => new Set<string>());
    const use = ways.size > MAX_WAYS ? { ...WHOLE, isOrdered: next[1].isOrdered } : { ...next[1], isAccessInput };
    const key = JSON.stringify([use.steps, use.reads, use.isOrdered, use.trend, use.isAccessInput !== undefined]);
    if (ways.size === ways.add(key).size) continue;
    if (settings ?? isFromOutside(derivation))
      cached(found, settings ? how : derivation, () => ({ derivation, uses: [] })).uses.push(
        derivation.isStored ? WHOLE : use,
      );
    if (producers) pending.push([producers(), reshaped(use)]);
    // `count.index` pairs the items of its own list with those of another, so their order counts.
    if (positionIn) pending.push([positionIn, { ...WHOLE, reads: "keys", isOrdered: true }]);
    const { labels = [], isNegated = false } = label === undefined ? {} : partsOfLabel(label, tests);
    for (const test of collect(labels, (each) => tests.get(each)))
      pending.push([test, asTest(isNegated ? flipped(use) : use)]);
    const isOrdered = use.isOrdered || !(settings ?? producers ?? (IGNORES_ORDER.test(how) || how.includes(UNKNOWN)));
    for (const [operand, own] of readingsOf(derivation, use))
      pending.push([operand, isOrdered ? { ...own, isOrdered } : own]);
  }
  return [...found.values()];
}

/** `node` is the value itself, which `settingsWithin` adds. */
export type Part = Pick<VariableValue, "path" | "isOrder" | "isKey"> & { readonly node?: Node };

/** `steps` and `path` are what is left of the use's steps and of the part's path. */
function reaches(use: Use, part: Part, steps: readonly string[], path: readonly string[]): boolean {
  const [[step, ...later], [key, ...deeper]] = [steps, path];
  if (key === undefined) return !part.isOrder || use.isOrdered || steps.includes(PICK);
  if (step === undefined) {
    if (use.reads === "all") return !part.isOrder || use.isOrdered;
    return typeof use.reads === "string" && part.isKey === true && deeper.length === 0;
  }
  if (step === RESHAPED) {
    const [last = key, deepest = ""] = [path.at(-1), later.at(-1)];
    const isNamed =
      later.includes(last) ||
      path.includes(deepest) ||
      (use.reads === "keys" && part.isKey === true && deeper.length === 0);
    return isNamed && (!part.isOrder || use.isOrdered);
  }
  // A position in a list may have no step of its own, since the evaluator takes an unknown list for its items.
  if ((/^\d+$/.test(key) || key === EVERY_KEY) && reaches(use, part, steps, deeper)) return true;
  if (isName(step)) return (step === key || key === EVERY_KEY) && reaches(use, part, later, deeper);
  return reaches(use, part, later, deeper) || (later.length > 0 && reaches(use, part, later, path));
}

export function isRead(use: Use, part: Part): boolean {
  return reaches(use, part, use.steps, part.path);
}

/** `use`, as it applies to a file whose layout we do not know exactly. A map of inputs for a module stays as it is. */
export function ofFile(use: Use): Use {
  return use.isAccessInput ? use : reshaped(use);
}

/** Whether a use takes one item of a list by its position, so that a shorter list may give another item. */
export function picksItem({ steps, isOrdered }: Use, { path }: Part): boolean {
  return isOrdered || steps.slice(Math.max(0, path.length - 1)).includes(PICK);
}
