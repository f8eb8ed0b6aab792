// Expands a statement with `Action: [a, b if IsProd]` or the like into "variants": copies with plain lists, which can be compared.
import { withValues } from "../../policy/build.js";
import { allOf, anyOf, canHold, negation, testOf, TRUE, type Logic } from "../../policy/logic.js";
import type { Condition, Entries, Statement } from "../../policy/model.js";
import { ALWAYS, both, isConditional, type Presence } from "../../policy/presence.js";
import { valueAt } from "../../policy/tree.js";
import { groupBy } from "../../support/collections.js";
import type { Perspective } from "./perspective.js";

const MAX_VARIANTS = 256;

/** One list that an element such as `Action` may be deployed with, and when. `apply` puts that list into a statement. */
interface Form {
  readonly presence: Presence;
  readonly when: Logic;
  readonly apply: (statement: Statement) => Statement;
}

interface List<T> {
  readonly items: readonly T[];
  readonly presenceOf: (item: T) => Presence;
  /** True if matching any one item is enough, as in `Action`. The list can then be split across several statements. */
  readonly isUnion: boolean;
  readonly replace: (statement: Statement, items: readonly T[]) => Statement;
}

function negated(presence: Presence): Presence {
  const [only = "", ...more] = presence;
  return [more.length === 0 && only.startsWith("not ") ? only.slice("not ".length) : `not ${presence.join(" and ")}`];
}

class Forms {
  constructor(private readonly logicOf: Perspective["logicOf"]) {}

  whenOf(presence: Presence): Logic {
    return allOf(presence.map(this.logicOf));
  }

  /** The ways in which the list may be deployed. Empty if no item is conditional. */
  ofList<T>({ items, presenceOf, isUnion, replace }: List<T>): Form[] {
    if (items.every((item) => presenceOf(item).length === 0)) return [];
    const groups = [...groupBy(items, (item) => this.whenOf(presenceOf(item)).key).values()].map((own) => ({
      own,
      presence: presenceOf(own[0]),
      when: this.whenOf(presenceOf(own[0])),
    }));
    const toForm = ({ own, presence, when }: { own: readonly T[]; presence: Presence; when: Logic }): Form => ({
      presence,
      when,
      apply: (statement) => replace(statement, own),
    });
    if (isUnion) return groups.map(toForm);
    let subsets = [{ own: [] as T[], presence: ALWAYS, when: TRUE }];
    for (const group of groups) {
      if (subsets.length > MAX_VARIANTS) break;
      subsets = subsets.flatMap(({ own, presence, when }) => [
        { own: [...own, ...group.own], presence: both(presence, group.presence), when: allOf([when, group.when]) },
        ...(group.when === TRUE
          ? []
          : [{ own, presence: both(presence, negated(group.presence)), when: allOf([when, negation(group.when)]) }]),
      ]);
    }
    return subsets.map(toForm);
  }

  ofEntries(name: "actions" | "resources", entries: Entries | undefined): Form[] {
    if (!entries) return [];
    return this.ofList({
      items: entries.values,
      presenceOf: ({ presence }) => both(entries.member.value.presence, presence),
      isUnion: !entries.isNegated,
      replace: (statement, values) => ({ ...statement, [name]: withValues(entries, values) }),
    });
  }

  ofPrincipals({ principals, node }: Statement): Form[] {
    if (!principals) return [];
    const element = valueAt(node, principals.isNegated ? "NotPrincipal" : "Principal");
    return this.ofList({
      items: principals.values,
      presenceOf: ({ type, value }) => both(valueAt(element, type)?.presence, value.presence),
      isUnion: !principals.isNegated,
      replace: (statement, values) => ({ ...statement, principals: { ...principals, values } }),
    });
  }

  ofCondition({ node }: Statement, condition: Condition): Form[] {
    const { operator, operatorName, key, values } = condition;
    const replace = (statement: Statement, by: readonly Condition[]): Statement => ({
      ...statement,
      conditions: statement.conditions.flatMap((each) => (each === condition ? by : [each])),
    });
    const forms = this.ofList({
      items: values,
      presenceOf: ({ presence = ALWAYS }) => presence,
      isUnion: operator !== undefined && !operator.isNegated && operator.set !== "ForAllValues",
      replace: (statement, own) => replace(statement, [{ ...condition, values: own }]),
    });
    // A Terraform `dynamic` block over an unknown list may produce no condition at all.
    const presence = valueAt(node, "Condition", operatorName.written, key.written)?.presence ?? ALWAYS;
    if (presence.length === 0) return forms;
    const when = this.whenOf(presence);
    const present = forms.length > 0 ? forms : [{ presence: ALWAYS, when: TRUE, apply: (same: Statement) => same }];
    return [
      ...present.map((form) => ({ ...form, presence: both(presence, form.presence), when: allOf([when, form.when]) })),
      { presence: negated(presence), when: negation(when), apply: (statement) => replace(statement, []) },
    ];
  }
}

/**
 * Copies of the statement with no conditional list items, each with a `when` that says when it is deployed. If there would be more
 * than `MAX_VARIANTS`, the statement is kept whole, under one made-up condition that stands for all those of its items.
 */
export function variantsOf(statement: Statement, { logicOf }: Perspective): Statement[] {
  const forms = new Forms(logicOf);
  const elements = [
    forms.ofEntries("actions", statement.actions),
    forms.ofEntries("resources", statement.resources),
    forms.ofPrincipals(statement),
    ...statement.conditions.map((condition) => forms.ofCondition(statement, condition)),
  ].filter(({ length }) => length > 0);
  if (elements.length === 0 && !isConditional(statement)) return [statement];
  const when = forms.whenOf(statement.presence);
  if (elements.reduce((count, { length }) => count * length, 1) > MAX_VARIANTS) {
    const all = elements.flat().map((form) => {
      const { actions, resources, principals, conditions } = form.apply(statement);
      const lists = [actions?.values, resources?.values, principals?.values.map(({ value }) => value)];
      const texts = [...lists, ...conditions.map(({ values }) => values)].map((list) =>
        list?.map(({ masked }) => masked),
      );
      return JSON.stringify([form.when.key, texts]);
    });
    const presence = both(statement.presence, ["its conditional entries are deployed"]);
    return [{ ...statement, presence, when: allOf([when, testOf(all.join())]) }];
  }
  return elements.reduce<Statement[]>(
    (variants, own) =>
      variants.flatMap((variant) =>
        own.map((form) => ({
          ...form.apply(variant),
          presence: both(variant.presence, form.presence),
          when: allOf([variant.when ?? TRUE, form.when]),
        })),
      ),
    [{ ...statement, when }],
  );
}

/**
 * Prepares a statement for a comparison that assumes the template condition `given`. Returns undefined if `given` rules it out.
 * A conditional statement is marked as also deployed when `given` is false, so that no difference shows up in that case.
 */
export function whereGiven(variant: Statement, given = TRUE): Statement | undefined {
  const { when } = variant;
  if (!when || !canHold(allOf([when, given]))) return when ? undefined : variant;
  return { ...variant, when: anyOf([when, negation(given)]) };
}
