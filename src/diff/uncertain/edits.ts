// Finds the smallest parts in which two versions of an expression differ, and says of each what it was and what it is now.
import { operandsOf, STEPS, type Derivation } from "../../policy/derivation.js";
import type { Identities } from "../../policy/identities.js";
import { allOf, TRUE, type Logic } from "../../policy/logic.js";
import { projected } from "../../policy/projection.js";
import { collect, groupBy, unique } from "../../support/collections.js";
import { code, codeList, plural } from "../../support/phrases.js";
import { sayWhen, written } from "./expressions.js";

/** The longest value that a message quotes whole. Of a longer one, it quotes the part that changed. */
const MAX_QUOTED = 80;
const MAX_DEPTH = 12;
/** How many parts of one expression are opened in search of a smaller edit. */
const MAX_OPENED = 300;
const MAX_SAID = 2;

/** `path` holds the keys that lead to the edit. In a `value` edit, a side is undefined if it lacks the key. */
export type Edit = { readonly path: readonly string[] } & (
  | { readonly kind: "value" | "part"; readonly before: Derivation | undefined; readonly after: Derivation | undefined }
  | { readonly kind: "items"; readonly gone: readonly Derivation[]; readonly come: readonly Derivation[] }
  | { readonly kind: "condition"; readonly before: Logic; readonly after: Logic }
);

export type Versions<T> = Readonly<Record<"old" | "now", T>>;

/** Splits `value if test` into the value and the test. */
export function apartFromCondition(given: Derivation, identities: Identities): { value: Derivation; when: Logic } {
  const derivation = projected(given);
  const [test, inner] = derivation.how === STEPS.when ? operandsOf(derivation) : [];
  if (!test || !inner) return { value: derivation, when: TRUE };
  const { value, when } = apartFromCondition(inner, identities);
  return { value, when: allOf([identities.truthOf(test), when]) };
}

/** An object's values by key. A key has several where a Terraform block is repeated. Undefined for anything but an object. */
export function valuesByKey(object: Derivation): Map<string, Derivation[]> | undefined {
  if (object.how !== STEPS.object) return undefined;
  const members = collect(operandsOf(object), (member) => {
    const [key, value] = operandsOf(member);
    return key && value && { key: written(key) ?? "…", value };
  });
  return new Map([...groupBy(members, ({ key }) => key)].map(([key, own]) => [key, own.map(({ value }) => value)]));
}

function isShort(text: string | undefined): boolean {
  return text !== undefined && text.length <= MAX_QUOTED;
}

class Editing {
  private opened = 0;

  constructor(private readonly identities: Versions<Identities>) {}

  between(old: Derivation, now: Derivation, path: readonly string[], depth = 0, isPart = false): Edit[] {
    const { identities } = this;
    if (identities.old.of(old) === identities.now.of(now)) return [];
    const [was, is] = [apartFromCondition(old, identities.old), apartFromCondition(now, identities.now)];
    const condition: Edit[] =
      was.when.key === is.when.key ? [] : [{ kind: "condition", path, before: was.when, after: is.when }];
    const [before, after] = [was.value, is.value];
    if (identities.old.of(before) === identities.now.of(after)) return condition;
    const inside =
      depth < MAX_DEPTH && this.opened++ < MAX_OPENED ? this.within(before, after, path, depth + 1, isPart) : [];
    return [
      ...condition,
      ...(inside.length > 0 ? inside : [{ kind: isPart ? "part" : "value", path, before, after } as const]),
    ];
  }

  private within(old: Derivation, now: Derivation, path: readonly string[], depth: number, isPart: boolean): Edit[] {
    const [before, after] = [valuesByKey(old), valuesByKey(now)];
    if (before && after)
      return collect(unique([...after.keys(), ...before.keys()]), (key): Edit[] => {
        const [was = [], is = []] = [before.get(key), after.get(key)];
        if (was.length > 1 || is.length > 1) return this.amongItems(was, is, [...path, key], depth);
        if (was[0] && is[0]) return this.between(was[0], is[0], [...path, key], depth);
        return [{ kind: "value", path: [...path, key], before: was[0], after: is[0] }];
      });
    if (old.how !== now.how || old.address !== now.address) return [];
    const [was = [], is = []] = [old.from?.(), now.from?.()];
    if (old.how === "list") return this.amongItems(was, is, path, depth);
    const [oldText, newText] = [written(old), written(now)];
    const isWrapper = old.how === "merge" && is.length === 1;
    if (was.length !== is.length || (!isWrapper && isShort(oldText) && isShort(newText) && oldText !== newText))
      return [];
    const own = now.address === undefined ? path : [now.address];
    return collect(is, (each, at) => was[at] && this.between(was[at], each, own, depth, isPart || !isWrapper));
  }

  private amongItems(
    old: readonly Derivation[],
    now: readonly Derivation[],
    path: readonly string[],
    depth: number,
  ): Edit[] {
    const [was, is] = [
      old.map((each) => this.identities.old.of(each)),
      now.map((each) => this.identities.now.of(each)),
    ];
    const [gone, come] = [
      old.filter((_, at) => !is.includes(was[at] ?? "")),
      now.filter((_, at) => !was.includes(is[at] ?? "")),
    ];
    const isEdited = (item: Derivation, at: number): boolean =>
      gone[at]?.how === item.how && (item.how === STEPS.object || written(item) === written(gone[at]));
    if (gone.length === come.length && come.every(isEdited))
      return collect(come, (item, at) => gone[at] && this.between(gone[at], item, path, depth));
    return [{ kind: "items", path, gone, come }];
  }
}

export function editsBetween({ old, now }: Versions<Derivation>, identities: Versions<Identities>): Edit[] {
  return new Editing(identities).between(old, now, []);
}

/** The parts of two texts that differ, cut at the edges of words: `a` and `b` for `arn:x/a/*` and `arn:x/b/*`. */
export function differingParts(before: string, after: string): [string, string] {
  const [was = [], is = []] = [before, after].map((text): string[] => text.match(/\$\{[^{}]*\}|[\w-]+|[^]/g) ?? []);
  let [start, end] = [0, 0];
  // Each side keeps at least one word, so that an insertion is shown beside its neighbour.
  const room = (): boolean => start + end < Math.min(was.length, is.length) - 1;
  while (room() && was[start] === is[start]) start++;
  while (room() && was.at(-1 - end) === is.at(-1 - end)) end++;
  return [was.slice(start, was.length - end).join(""), is.slice(start, is.length - end).join("")];
}

export function quoted(text: string): string {
  return code(text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}…` : text);
}

/** A value for a sentence: a list as "`a` and `b`", and anything else as one quotation. */
export function sayValue(value: Derivation): string | undefined {
  const own = projected(value);
  if (own.how === "list" && operandsOf(own).length > 0) return sayItems(operandsOf(own));
  const text = written(own);
  return text === undefined ? undefined : quoted(text);
}

function sayItems(items: readonly Derivation[]): string {
  const texts = collect(items, written).map((text) => (isShort(text) ? text : `${text.slice(0, MAX_QUOTED)}…`));
  return texts.length < items.length ? plural(items.length, "item") : codeList(texts, 3);
}

/** `name` is the quoted name of the edited value. */
export function sayEdit(name: string, edit: Edit): string {
  if (edit.kind === "items") {
    const { gone, come } = edit;
    if (gone.length === 0 || come.length === 0)
      return `${name} ${gone.length > 0 ? "no longer has" : "now also has"} ${sayItems([...gone, ...come])}`;
    return `${name} now has ${sayItems(come)} in place of ${sayItems(gone)}`;
  }
  if (edit.kind === "condition") {
    const [was, is] = [sayWhen(edit.before), sayWhen(edit.after)];
    return was && is && was !== is
      ? `${name} was deployed ${was}, and is now deployed ${is}`
      : `${name} is deployed under another condition`;
  }
  const { before, after } = edit;
  if (!before) return `${name} is now ${(after && sayValue(after)) ?? "set"}, and was not set`;
  if (!after) return `${name} was ${sayValue(before) ?? "set"}, and is no longer set`;
  const [was, is] = [written(before), written(after)];
  if (was === undefined || is === undefined || was === is) return `${name} is computed in another way`;
  if (edit.kind === "value" && isShort(was) && isShort(is)) return `${name} was ${code(was)}, and is now ${code(is)}`;
  const [gone, come] = isShort(was) && isShort(is) ? [was, is] : differingParts(was, is);
  return `${name} now has ${quoted(come)} in place of ${quoted(gone)}`;
}

/** Joins the first few clauses, and counts the rest. */
export function sayFirst(clauses: readonly string[]): string {
  const all = unique(clauses);
  const rest =
    all.length > MAX_SAID
      ? [`there ${all.length > MAX_SAID + 1 ? "are" : "is"} ${plural(all.length - MAX_SAID, "more edit")}`]
      : [];
  return [...all.slice(0, MAX_SAID), ...rest].join("; ");
}

/** Says the edits to a value. `whole` is how to name the value itself, where an edit is not inside one of its keys. */
export function sayEdits(edits: readonly Edit[], whole: string): string {
  return sayFirst(edits.map((edit) => sayEdit(edit.path.length > 0 ? code(edit.path.join(".")) : whole, edit)));
}
