// Decides which unknown values of the two sides are the same, and spells each as one opaque character.
import type { Policy, Statement } from "../policy/model.js";
import { isKnown, partsOf, POLICY_VARIABLE, type Text } from "../policy/text.js";
import { cached, groupBy } from "../support/collections.js";
import { matches } from "../support/wildcard.js";

/** A value's text for comparison. */
export type Spelling = (value: Text) => string;

export interface Alignment {
  readonly old: Spelling;
  readonly now: Spelling;
  /** The unknowns that were taken to be the same as something written differently. */
  readonly assumed: readonly string[];
}

/** Stands for every unknown that only one side has, so that those in the same position correspond. */
const UNPAIRED = "\ue010";
const FIRST_MARK = 0xe011;

/** Values by their position: resources, principals, condition keys, and each key's values. */
function valuesByRole(statements: readonly Statement[]): Map<string, Text[]> {
  const placed = statements.flatMap(({ resources, principals, conditions }): [string, readonly Text[]][] => [
    ["(resource)", resources?.values ?? []],
    ["(principal)", principals?.values.map(({ value }) => value) ?? []],
    ["(key)", conditions.map(({ key }) => key)],
    ...conditions.map(({ name, values }): [string, readonly Text[]] => [name, values]),
  ]);
  return new Map(
    [...groupBy(placed, ([role]) => role)].map(([role, group]) => [role, group.flatMap(([, values]) => values)]),
  );
}

/** Whether `text` is `template` with its unpaired unknowns filled in, and with no wildcard or other unknown of its own. */
function fills(text: string, template: string): boolean {
  const literal = (pattern: string): string => pattern.replaceAll("*", "\ue000").replaceAll("?", "\ue001");
  const fixed = (pattern: string): string => pattern.replace(/[^*?\ue011-\uf8ff]/g, "");
  return fixed(text) === fixed(template) && matches(literal(template).replaceAll(UNPAIRED, "?*"), literal(text));
}

/** The unknowns that both sides use. Each of those is itself, and no other. */
export function sharedUnknowns(old: readonly Policy[], now: readonly Policy[]): Set<string> {
  const sourcesOf = (policies: readonly Policy[]): string[] =>
    policies.flatMap(({ unresolved }) => unresolved).flatMap(({ unknowns }) => unknowns.map(({ source }) => source));
  const before = new Set(sourcesOf(old));
  return new Set(sourcesOf(now).filter((source) => before.has(source)));
}

export function align(old: readonly Statement[], now: readonly Statement[], shared: ReadonlySet<string>): Alignment {
  const [oldRoles, newRoles] = [valuesByRole(old), valuesByRole(now)];
  const marks = new Map<string, string>();
  const markOf = (name: string): string => cached(marks, name, () => String.fromCharCode(FIRST_MARK + marks.size));
  const spell: Spelling = (value) => {
    const parts = isKnown(value) ? [value.masked] : partsOf(value);
    const text = parts
      .map((part) => (typeof part === "string" ? part : shared.has(part.source) ? markOf(part.source) : UNPAIRED))
      .join("");
    return text.includes("${") ? text.replace(POLICY_VARIABLE, (variable) => markOf(variable.toLowerCase())) : text;
  };

  // One side may have a sample value where the other has a parameter.
  const assumed: string[] = [];
  const respelling = (own: Map<string, Text[]>, other: Map<string, Text[]>): Spelling => {
    const twins = new Map<Text, string>();
    for (const [role, values] of own) {
      const [ownTexts, otherTexts] = [values.map(spell), other.get(role)?.map(spell) ?? []];
      for (const value of values.filter((each) => spell(each).includes(UNPAIRED))) {
        const text = spell(value);
        // A whole resource that is unknown could be anything, and is not taken for any one ARN.
        const canBeFilled = role !== "(resource)" || text !== UNPAIRED;
        const twin = otherTexts.includes(text)
          ? text
          : otherTexts.find((candidate) => canBeFilled && !ownTexts.includes(candidate) && fills(candidate, text));
        if (twin !== undefined) twins.set(value, twin);
      }
    }
    assumed.push(
      ...[...twins.keys()]
        .flatMap(({ unknowns }) => unknowns.map(({ source }) => source))
        .filter((source) => !shared.has(source)),
    );
    return (value) => twins.get(value) ?? spell(value);
  };
  const spellings = { old: respelling(oldRoles, newRoles), now: respelling(newRoles, oldRoles) };
  return { ...spellings, assumed };
}
