// Decides which unknown values of the two sides are the same.
import type { Policy, Statement } from "../policy/model.js";
import type { Text } from "../policy/text.js";
import { cached } from "../support/collections.js";
import { literal, skeletonOf, UNPAIRED } from "../support/masks.js";
import { matches } from "../support/wildcard.js";
import { newSpelling, type Spelling } from "./spelling.js";

export interface Alignment {
  readonly old: Spelling;
  readonly now: Spelling;
  /** The unknowns that were taken to be the same as something written differently. */
  readonly assumed: readonly string[];
}

/** Each value's text, by its position: resources, principals, condition keys, and each key's values. */
function textsByPosition(statements: readonly Statement[], spell: Spelling): Map<string, Map<Text, string>> {
  const positions = new Map<string, Map<Text, string>>();
  for (const { resources, principals, conditions, hasVariables } of statements) {
    const add = (position: string, values: readonly Text[] = []): void => {
      const texts = cached(positions, position, () => new Map<Text, string>());
      for (const value of values) texts.set(value, spell(value, hasVariables));
    };
    add("(resource)", resources?.values);
    add(
      "(principal)",
      principals?.values.map(({ value }) => value),
    );
    add(
      "(key)",
      conditions.map(({ key }) => key),
    );
    for (const { name, values } of conditions) add(name, values);
  }
  return positions;
}

/** Whether `text` is `template` with its unpaired unknowns filled in, and with no wildcard or other unknown of its own. */
function fills(text: string, template: string): boolean {
  return (
    skeletonOf(text) === skeletonOf(template) && matches(literal(template).replaceAll(UNPAIRED, "?*"), literal(text))
  );
}

/** The unknowns that both sides use. Each of those is itself, and no other. */
export function sharedUnknowns(old: readonly Policy[], now: readonly Policy[]): Set<string> {
  const sourcesOf = (policies: readonly Policy[]): string[] =>
    policies.flatMap(({ unresolved }) => unresolved).flatMap(({ unknowns }) => unknowns.map(({ source }) => source));
  const before = new Set(sourcesOf(old));
  return new Set(sourcesOf(now).filter((source) => before.has(source)));
}

/** One side may have a sample value where the other has a parameter. This gives the text that each such value takes. */
function twinsOf(own: Map<string, Map<Text, string>>, other: Map<string, Map<Text, string>>): Map<Text, string> {
  const twins = new Map<Text, string>();
  for (const [position, texts] of own) {
    const [ownTexts, otherTexts] = [new Set(texts.values()), new Set(other.get(position)?.values())];
    const candidates = [...otherTexts].filter((text) => !ownTexts.has(text));
    for (const [value, text] of texts) {
      if (!text.includes(UNPAIRED)) continue;
      // A whole resource that is unknown could be anything, and is not taken for any one ARN.
      const canBeFilled = position !== "(resource)" || text !== UNPAIRED;
      const twin = otherTexts.has(text) ? text : candidates.find((candidate) => canBeFilled && fills(candidate, text));
      if (twin !== undefined) twins.set(value, twin);
    }
  }
  return twins;
}

export function align(old: readonly Statement[], now: readonly Statement[], shared: ReadonlySet<string>): Alignment {
  const spell = newSpelling(({ source }) => shared.has(source));
  const [before, after] = [textsByPosition(old, spell), textsByPosition(now, spell)];
  const [oldTwins, newTwins] = [twinsOf(before, after), twinsOf(after, before)];
  return {
    old: (value, hasVariables) => oldTwins.get(value) ?? spell(value, hasVariables),
    now: (value, hasVariables) => newTwins.get(value) ?? spell(value, hasVariables),
    assumed: [...oldTwins.keys(), ...newTwins.keys()]
      .flatMap(({ unknowns }) => unknowns.map(({ source }) => source))
      .filter((source) => !shared.has(source)),
  };
}
