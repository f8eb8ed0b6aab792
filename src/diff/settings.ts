import type { VariableValue } from "../policy/derivation.js";
import { collect, groupBy, unique } from "../support/collections.js";
import { code, codeList } from "../support/phrases.js";
import { textAt } from "../support/source.js";
import { dependsAt, uncertainAt, type Uncertainty } from "./changes.js";
import type { Context } from "./context.js";
import { inputsOf, type UsedValue, type UsedValues } from "./inputs.js";

/** The longest variable value that a message quotes. A longer value is easier to read in the patch. */
const MAX_QUOTED = 60;

function onlyIn(side: readonly VariableValue[], other: readonly VariableValue[]): VariableValue[] {
  const keyOf = ({ file, path, value, isOrder }: VariableValue): string => JSON.stringify([file, path, value, isOrder]);
  const others = new Set(other.map(keyOf));
  return side.filter((setting) => !others.has(keyOf(setting)));
}

function quoted(settings: readonly VariableValue[]): string | undefined {
  const [text, ...more] = unique(settings.map(({ span }) => textAt(span).replace(/\s+/g, " ")));
  return text === undefined ? "none" : more.length === 0 && text.length <= MAX_QUOTED ? code(text) : undefined;
}

function settingsOf({ derivation }: UsedValue): readonly VariableValue[] {
  return derivation.settings?.() ?? [];
}

function compareInput(name: string, old: UsedValue, now: UsedValue): Uncertainty[] {
  // Only attributes that both sides use count here. Starting or ceasing to use one shows up in the statement that uses it.
  const isUsed = (setting: VariableValue): boolean => old.isUsed(setting) && now.isUsed(setting);
  const [before, after] = [settingsOf(old), settingsOf(now)];
  const [gone, come] = [onlyIn(before, after).filter(isUsed), onlyIn(after, before).filter(isUsed)];
  return [...groupBy([...come, ...gone], ({ file }) => file)].map(([file, changed]) => {
    const paths = unique(changed.map(({ path }) => [name, ...path].join("."))).filter((path) => path !== name);
    const subject = codeList(paths.length > 0 ? paths : [name], 2);
    const [was, is] = [gone, come].map((side) => quoted(side.filter((setting) => setting.file === file)));
    const values = was && is && paths.length < 2 ? ` from ${was} to ${is}` : "";
    const what = file === undefined ? `The default of ${subject}` : `The value that ${code(file)} gives to ${subject}`;
    const cause = `${what} changed${values}, and access depends on it.`;
    return file === undefined ? dependsAt(changed[0].span, "default", cause) : uncertainAt(changed[0].span, cause);
  });
}

/** Reports each variable that access depends on whose default changed, or whose value changed in a file beside its module. */
export function compareSettings(context: Context): { uncertain: Uncertainty[]; notes: string[]; hasDefaults: boolean } {
  const [old, now] = (["old", "now"] as const).map(
    (side) =>
      inputsOf(
        collect(context.pairs, (pair) => pair[side]),
        context[side],
      ).variables,
  ) as [UsedValues["variables"], UsedValues["variables"]];
  const changed = collect([...now], ([name, input]) => {
    const before = old.get(name);
    return before && compareInput(name, before, input);
  });
  const hasDefault = (input: UsedValue): boolean => settingsOf(input).some(({ file }) => file === undefined);
  const hasDefaults = [...old.values(), ...now.values()].some(hasDefault);
  if (context.isVersions) return { uncertain: changed, notes: [], hasDefaults };
  // Two different deployments are expected to have different values, so this is not uncertain. It still gets a note,
  // because one template whose policies were all renamed also looks like two deployments.
  const notes = changed.map(({ cause }) => `${cause} Both sides were taken to be given the same value.`);
  return { uncertain: [], notes, hasDefaults };
}
