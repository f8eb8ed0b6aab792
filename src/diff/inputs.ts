// Finds the variables, parameters and unread files that access depends on, and reports changes to the values they are given.
import { holding, isFromOutside, operation, STEPS, type Derivation, type VariableValue } from "../policy/derivation.js";
import { derivationOf } from "../policy/derive.js";
import { partsOfLabel } from "../policy/identities.js";
import type { Presence } from "../policy/presence.js";
import { projected } from "../policy/projection.js";
import { resolvedTree } from "../policy/references.js";
import { isOpaque, itemsOf, membersOf, valueAt, type Node } from "../policy/tree.js";
import { cached, collect, groupBy, unique, without } from "../support/collections.js";
import { UNKNOWN } from "../support/masks.js";
import { code, codeList } from "../support/phrases.js";
import { textAt } from "../support/source.js";
import type { LoadedFile } from "../workspace/files.js";
import { dependsAt, uncertainAt, type Uncertainty } from "./changes.js";
import type { Context } from "./pairing.js";
import { resourceInputsOf } from "./resources/index.js";
import { sidesOf, type Side } from "./side.js";
import { subjectsOf, type Held, type Subject } from "./subjects.js";

/** The attributes read from a value, in reverse order: `["b", "a"]` for `var.x.a.b`. Empty if the whole value is used. */
type Keys = readonly string[];

/** A pseudo-attribute, meaning that only a collection's size or keys are used (as by `length`), and not its values. */
const KEYS_ONLY = "(shape)";
const MAX_KEYS = 6;
/** If a value is read in more than this many ways (`x.a`, `x.b.c`, ...), all of it counts as used. This limits the work. */
const MAX_WAYS = 64;

/** Functions and operators, such as `concat`, for which a list's order cannot affect access. Nor can it in string interpolation. */
const IGNORES_ORDER =
  /^(list|object|member|when|choice|toset|tolist|concat|flatten|distinct|compact|sort|contains|setunion|length|has items|for|item of|jsonencode|try|coalescelist|merge|lookup|&&|\|\||!|>)$/;

type Part = Pick<VariableValue, "path" | "isOrder">;

export interface UsedValue {
  readonly derivation: Derivation;
  readonly isUsed: (part: Part) => boolean;
}

export interface UsedValues {
  /** The variables and parameters that access depends on, by name, such as `var.bucket`. */
  readonly variables: ReadonlyMap<string, UsedValue>;
  /** The expressions that take a value from a file or the environment, such as `file(...)` and `get_env(...)`. */
  readonly outside: readonly UsedValue[];
}

interface Use {
  readonly keys: Keys;
  /** Whether reordering a list in the value could change access, as it can when the list is indexed. */
  readonly isOrdered: boolean;
}

function heedsOrder({ how, from, settings, producers }: Derivation): boolean {
  if (settings ?? producers) return false;
  if (how === STEPS.index) return keyIn(from?.()[1]) === undefined;
  return !IGNORES_ORDER.test(how) && !how.includes(UNKNOWN);
}

function isPicked({ keys, isOrdered }: Use, { path, isOrder }: Part): boolean {
  if (isOrder && !isOrdered) return false;
  const [last, outermost] = [path.at(-1), keys.find((key) => key !== KEYS_ONLY)];
  if (keys.length === 0 || last === undefined) return true;
  return keys.includes(last) || (outermost !== undefined && path.includes(outermost));
}

function keyIn(derivation: Derivation | undefined): string | undefined {
  return typeof derivation?.value === "string" ? derivation.value : undefined;
}

/** The tests that decide whether a value is present, such as `var.on` in `var.on ? a : b`, but not `a` or `b`. */
function conditionsOf({ how, from }: Derivation): [Derivation, Keys][] {
  const operands = from?.() ?? [];
  if (how === STEPS.choice) return operands.flatMap(conditionsOf);
  return how === STEPS.when ? operands.flatMap((each, index) => (index === 0 ? [[each, []]] : conditionsOf(each))) : [];
}

/** The parts of an expression's operands that feed the part `keys` of its result: `.a` of `merge(x, y)` uses `x.a`, `y.a`. */
function stepsFrom({ how, from }: Derivation, keys: Keys): [Derivation, Keys][] {
  const operands = from?.() ?? [];
  const each = (own: Keys): [Derivation, Keys][] => operands.map((operand) => [operand, own]);
  const [innermost, rest] = [keys.at(-1), keys.slice(0, -1)];
  const isNullTest = (how === "==" || how === "!=") && operands.some(({ value }) => value === null);
  if (isNullTest || how === STEPS.hasItems || how === STEPS.key || how === "length") return each([KEYS_ONLY]);
  if (how === STEPS.turn) return each(innermost === "value" ? rest : innermost === "key" ? [KEYS_ONLY] : keys);
  if (how === STEPS.index || how === "lookup") {
    const name = keyIn(operands[1]);
    const deeper = name === undefined ? keys : [...keys.slice(0, MAX_KEYS), name];
    return operands.map((operand, index) => [operand, [deeper, [], keys][index] ?? keys]);
  }
  if (how === STEPS.when) return operands.map((operand, index) => [operand, index === 0 ? [] : keys]);
  if (how === STEPS.member && innermost === KEYS_ONLY)
    return operands.flatMap((operand, index) => (index === 0 ? [[operand, []]] : conditionsOf(operand)));
  const picked = how === STEPS.object ? operands.filter((member) => keyIn(member.from?.()[0]) === innermost) : [];
  return innermost !== undefined && picked.length > 0 ? picked.map((member) => [member, rest]) : each(keys);
}

/** The expressions that a role's or policy's access depends on: in its statements, attached ARNs and deployment conditions. */
function rootsOf({ presence, policies, trust, attachments, holder, type }: Subject): Derivation[] {
  const when = (labels: Presence = []): Derivation => operation("&&", ...labels.map(holding));
  // `Sid` is left out, because a variable that is used only in a `Sid` has no effect on access.
  const partsOf = (statement: Node): Derivation[] => [
    when(statement.presence),
    ...(statement.kind === "object"
      ? membersOf(statement)
          .filter(({ key }) => key.written !== "Sid")
          .map(({ value }) => value)
      : [statement]
    ).map((value) => derivationOf(resolvedTree(value))),
  ];
  const ofHeld = ({ policy: { document }, presence: own }: Held): Derivation[] => [
    when(own),
    ...collect(isOpaque(document) ? [document] : itemsOf(valueAt(document, "Statement")), partsOf),
  ];
  const links = [...attachments, ...(holder?.boundaries ?? [])];
  const name = holder && (type === "user" || !holder.declaration) ? holder.deployedName : undefined;
  return [
    when(presence),
    derivationOf(name),
    ...collect([...policies, ...trust], ofHeld),
    ...collect(links, (link) => [when(link.presence), derivationOf(link.arn)]),
    ...(holder?.groups ?? []).map((membership) => when(membership.presence)),
  ];
}

function inputsOf(subjects: readonly Subject[], side: Side): UsedValues {
  const [{ blindSpots }, { tests }] = [side, side.identities];
  const roots = [
    ...collect(subjects, rootsOf),
    ...resourceInputsOf(side),
    ...blindSpots.map(({ derivation }) => derivation()),
  ];
  const whole: Use = { keys: [], isOrdered: false };
  const pending = roots.map((root): [Derivation, Use] => [root, whole]);
  const seen = new Map<Derivation, Set<string>>();
  const found = new Map<string | Derivation, { derivation: Derivation; uses: Use[] }>();
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [derivation, { keys: asked, isOrdered }] = [projected(next[0]), next[1]];
    const { how, label, settings, producers } = derivation;
    const ways = cached(seen, derivation, () => new Set<string>());
    const keys = ways.size > MAX_WAYS ? [] : asked;
    if (ways.has(String(isOrdered)) || ways.size === ways.add([isOrdered, ...keys].join("\n")).size) continue;
    if (settings ?? isFromOutside(derivation))
      cached(found, settings ? how : derivation, () => ({ derivation, uses: [] })).uses.push({ keys, isOrdered });
    if (producers) pending.push([producers(), { keys, isOrdered }]);
    const labels = label === undefined ? [] : partsOfLabel(label, tests).labels;
    for (const test of collect(labels, (each) => tests.get(each))) pending.push([test, whole]);
    const heeds = isOrdered || heedsOrder(derivation);
    for (const [operand, own] of stepsFrom(derivation, keys)) pending.push([operand, { keys: own, isOrdered: heeds }]);
  }
  const inputs = [...found.values()].map(({ derivation, uses }): UsedValue => ({
    derivation,
    isUsed: (part) => uses.some((use) => isPicked(use, part)),
  }));
  return {
    variables: new Map(
      inputs.filter(({ derivation }) => derivation.settings).map((input) => [input.derivation.how, input]),
    ),
    outside: inputs.filter(({ derivation }) => !derivation.settings),
  };
}

/** The values that one unit's access depends on. `files` may also hold other units. */
export function inputsOfUnit(files: readonly LoadedFile[], unit: string): UsedValues {
  const { now } = sidesOf(
    [],
    collect(files, (file) => (file.parts ?? [file]).filter((part) => part.unit === unit)),
  );
  return inputsOf(subjectsOf(now), now);
}

/** The longest variable value that a message quotes. A longer value is easier to read in the patch. */
const MAX_QUOTED = 60;

function quoted(settings: readonly VariableValue[]): string | undefined {
  const [text, ...more] = unique(settings.map(({ span }) => textAt(span).replace(/\s+/g, " ")));
  return text === undefined ? "none" : more.length === 0 && text.length <= MAX_QUOTED ? code(text) : undefined;
}

function valuesOf({ derivation }: UsedValue): readonly VariableValue[] {
  return derivation.settings?.() ?? [];
}

function compareInput(name: string, old: UsedValue, now: UsedValue): Uncertainty[] {
  // Compare only the variable's attributes that both versions use. A new or dropped use already shows as a changed statement.
  const isUsed = (given: VariableValue): boolean => old.isUsed(given) && now.isUsed(given);
  const [before, after] = [valuesOf(old), valuesOf(now)];
  const keyOf = ({ file, path, value, isOrder }: VariableValue): string => JSON.stringify([file, path, value, isOrder]);
  const [gone, come] = [without(before, after, keyOf).filter(isUsed), without(after, before, keyOf).filter(isUsed)];
  return [...groupBy([...come, ...gone], ({ file }) => file)].map(([file, changed]) => {
    const paths = unique(changed.map(({ path }) => [name, ...path].join("."))).filter((path) => path !== name);
    const subject = codeList(paths.length > 0 ? paths : [name], 2);
    const [was, is] = [gone, come].map((side) => quoted(side.filter((given) => given.file === file)));
    const values = was && is && was !== is && paths.length < 2 ? ` from ${was} to ${is}` : "";
    const what = file === undefined ? `The default of ${subject}` : `The value that ${code(file)} gives to ${subject}`;
    const cause = `${what} changed${values}, and access depends on it.`;
    return file === undefined ? dependsAt(changed[0].span, "default", cause) : uncertainAt(changed[0].span, cause);
  });
}

/** Reports each variable that access depends on whose default changed, or whose value changed in a file beside its module. */
export function compareVariables(context: Context): {
  uncertain: Uncertainty[];
  notes: string[];
  hasDefaults: boolean;
} {
  const variablesOn = (side: "old" | "now"): UsedValues["variables"] => {
    const subjects = collect(context.pairs, (pair) => pair[side]);
    return inputsOf(subjects, context[side]).variables;
  };
  const [old, now] = [variablesOn("old"), variablesOn("now")];
  const changed = collect([...now], ([name, input]) => {
    const before = old.get(name);
    return before && compareInput(name, before, input);
  });
  const hasDefault = (input: UsedValue): boolean => valuesOf(input).some(({ file }) => file === undefined);
  const hasDefaults = [...old.values(), ...now.values()].some(hasDefault);
  if (context.isVersions) return { uncertain: changed, notes: [], hasDefaults };
  // We are comparing two separate deployments, not two versions of one, so differing variables are not reported as uncertain.
  // They still get a note, because one template whose policies were all renamed is mistaken for two deployments.
  const notes = changed.map(({ cause }) => `${cause} Both sides were taken to be given the same value.`);
  return { uncertain: [], notes, hasDefaults };
}
