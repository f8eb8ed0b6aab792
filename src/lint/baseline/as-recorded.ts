// A baseline that was recorded without `--var` holds `${var.bucket}` where a run with it has `logs`. They are one value.
import type { Filled, Finding } from "../../../rules/finding.js";
import type { GrantTerms } from "../../access/compare/within-terms.js";
import { maskPlaceholders, plainText } from "../../policy/text.js";
import { collect, groupBy, memoizeWeakly } from "../../support/collections.js";
import { literal, skeletonOf, widest } from "../../support/masks.js";
import { matches } from "../../support/wildcard.js";
import type { FindingRecord } from "../records.js";

function wildcardsIn(text: string): string {
  return skeletonOf(maskPlaceholders(plainText(text)).masked);
}

function isGiven(text: string, { givenNames }: Filled): boolean {
  return givenNames.some((name) => text.includes(name));
}

/** Whether the value is the recorded text, with plain text in place of the unknown parts that this run works out. */
function isFillingOf(recorded: string, { value, formula }: Filled["values"][number], filled: Filled): boolean {
  const { masked, unknowns } = maskPlaceholders(plainText(recorded));
  return (
    unknowns.length > 0 &&
    unknowns.every(({ source }) => value.includes(source) || formula.includes(source) || isGiven(source, filled)) &&
    wildcardsIn(value) === wildcardsIn(recorded) &&
    matches(widest(literal(masked)), literal(value))
  );
}

/** Puts each string and key of `data` through `change`, with the strings or keys in the same element of its counterparts. */
function mapBeside(
  data: unknown,
  counterparts: readonly unknown[],
  change: (text: string, theirs: readonly string[]) => string,
): unknown {
  if (data === undefined) return undefined;
  if (typeof data === "string") return change(data, counterparts as string[]);
  if (Array.isArray(data)) {
    const items = counterparts.flat();
    return data.map((item) => mapBeside(item, items, change));
  }
  const members = counterparts
    .flatMap((each) => Object.entries(each as Record<string, unknown>))
    .filter(([, value]) => value !== undefined);
  const keys = members.map(([key]) => key);
  return Object.fromEntries(
    Object.entries(data as Record<string, unknown>).map(([own, value]) => {
      const key = change(own, keys);
      const theirs = members.filter(([name]) => name === key).map(([, each]) => each);
      return [key, mapBeside(value, theirs, change)];
    }),
  );
}

/** The finding's grants, with each value that was filled in put back to the text that the records have for it. */
export function asRecorded(
  { grants = [], filled, policy }: Finding,
  records: readonly FindingRecord[],
): readonly GrantTerms[] {
  if (!filled?.values.length) return grants;
  const byValue = groupBy(filled.values, ({ value }) => value);
  // A template file or a module that was recorded without its caller left its values to any caller, wildcards too.
  const hadNoCaller = records.every((record) => record.policy !== policy?.name);
  const restore = (text: string, recorded: readonly string[]): string => {
    const values = byValue.get(text);
    if (!values || recorded.includes(text)) return text;
    const typed = values.find(
      (each) => recorded.includes(each.formula) && (hadNoCaller || isGiven(each.formula, filled)),
    );
    const fitting = recorded.filter((each) => values.some((value) => isFillingOf(each, value, filled)));
    return (
      typed?.formula ?? fitting.find((each) => values.some(({ formula }) => formula === each)) ?? fitting[0] ?? text
    );
  };
  return mapBeside(grants, [collect(records, (record) => record.grants)], restore) as GrantTerms[];
}

const withChoicesMade = memoizeWeakly((grant: GrantTerms): GrantTerms => ({
  ...grant,
  when: undefined,
  denies: grant.denies?.filter(({ when }) => !when),
}));

/** The records' grants. Given values settle a template's choices, and the records stand for whichever way those go. */
export function recordedGrantsFor({ filled }: Finding, records: readonly FindingRecord[]): GrantTerms[] {
  const grants = collect(records, (record) => record.grants);
  return filled?.givenNames.length ? grants.map(withChoicesMade) : grants;
}
