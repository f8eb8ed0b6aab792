// The `--var`s that would settle whatever is still unknown in the inputs.
import { type Derivation } from "../policy/derivation.js";
import { partsOfLabel, type Tests } from "../policy/identities.js";
import type { Policy } from "../policy/model.js";
import type { Unknown } from "../policy/text.js";
import { unknownsIn, visit } from "../policy/tree.js";
import type { Held } from "../diff/subjects.js";
import { nameOfText, namesOfUnknown } from "../readers/given.js";
import { collect, groupBy, unique } from "../support/collections.js";
import { code, codeList } from "../support/phrases.js";
import { textAt } from "../support/source.js";
import type { MergeSource } from "./inputs.js";

interface Wanted {
  readonly name: string;
  /** As it would be typed. */
  readonly fallback?: string | undefined;
}

const MAX_DEFAULT_LENGTH = 60;

function defaultOf({ settings }: Derivation): string | undefined {
  const span = settings?.().find(({ file }) => file === undefined)?.span;
  const text =
    span &&
    textAt(span)
      .replace(/\s+/g, " ")
      .replace(/^(["'])(.*)\1$/, "$2");
  return text !== undefined && text.length <= MAX_DEFAULT_LENGTH ? text : undefined;
}

/** What a resource or a lookup is made from does not tell what it comes to, so this stops at those. */
function inputsOf(derivation: Derivation): Derivation[] {
  const steps = new Set([derivation]);
  for (const { from, address } of steps)
    if (address === undefined) for (const operand of from?.() ?? []) steps.add(operand);
  return [...steps];
}

/** The variables, parameters and pseudo parameters that it is worked out from. */
function variablesIn(derivation: Derivation, tests: Tests, seen = new Set<string>()): Wanted[] {
  return collect(inputsOf(derivation), (step) => {
    const { how, settings, label } = step;
    if (label !== undefined) return variablesOfLabel(label, tests, seen);
    if (settings) return { name: nameOfText(how), fallback: defaultOf(step) };
    return /^AWS::\w+\.$/.test(how) ? { name: how.slice(0, -1) } : undefined;
  });
}

function variablesOfLabel(label: string, tests: Tests, seen = new Set<string>()): Wanted[] {
  if (seen.size === seen.add(label).size) return [];
  const own = collect(partsOfLabel(label, tests).labels, (each) => tests.get(each));
  return collect(own, (test) => variablesIn(test, tests, seen));
}

/** What no variable settles is asked for by its reference, or else by its text. */
function wantedFor(unknown: Unknown, tests: Tests): Wanted[] {
  const { derivation, refersTo } = unknown;
  const [address = "", typed = address] = namesOfUnknown(unknown);
  const isResource = refersTo?.type !== undefined && !refersTo.isOneOfSeveral;
  const variables = derivation && !isResource ? variablesIn(derivation, tests) : [];
  return variables.length > 0
    ? variables
    : [{ name: /^module\.|\//.test(address) || typed.includes("(") ? address : typed }];
}

function labelsOf(held: readonly Held[]): string[] {
  return collect([...groupBy(held, ({ policy }) => policy)], ([{ document }, ways]) => {
    const labels = ways.every(({ presence }) => presence.length > 0) ? ways.flatMap(({ presence }) => presence) : [];
    visit(document, ({ presence = [] }) => labels.push(...presence));
    return labels;
  });
}

function outsideSub({ syntax, document }: Policy): string[] {
  const unknowns = syntax.needsSub ? unknownsIn(document) : [];
  return collect(unknowns, ({ source, derivation, refersTo }) =>
    !derivation && !refersTo && /^\$\{(AWS::)?\w+\}$/.test(source) ? source : undefined,
  );
}

function flagFor({ name, fallback = "VALUE" }: Wanted): string {
  const pair = `${name}=${fallback}`;
  return code(`--var ${/^[\w.:/=@,+-]*$/.test(pair) ? pair : `'${pair.replaceAll("'", String.raw`'\''`)}'`}`);
}

/** Empty when every input is wholly known. */
export function unknownValueErrors(inputs: readonly MergeSource[]): string[] {
  const conditions = collect(inputs, ({ held, tests }) =>
    unique(labelsOf(held)).map((label) => ({ label, wanted: variablesOfLabel(label, tests) })),
  );
  const values = collect(inputs, ({ held, tests }) =>
    collect(unique(collect(held, ({ policy }) => unknownsIn(policy.document))), (unknown) => wantedFor(unknown, tests)),
  );
  const byName = groupBy([...values, ...conditions.flatMap(({ wanted }) => wanted)], ({ name }) => name);
  const wanted = [...byName.values()].map((same) => same.find(({ fallback }) => fallback !== undefined) ?? same[0]);
  const open = unique(conditions.filter((each) => each.wanted.length === 0).map(({ label }) => label));
  const unsubstituted = unique(collect(inputs, ({ held }) => collect(held, ({ policy }) => outsideSub(policy))));
  const hint = wanted.some(({ fallback }) => fallback !== undefined) ? " A value that is shown is the default." : "";
  return [
    ...(wanted.length > 0
      ? [`values are still unknown, so nothing was merged. Give ${wanted.map(flagFor).join(", ")}.${hint}`]
      : []),
    ...(unsubstituted.length > 0
      ? [`${codeList(unsubstituted)} is outside \`Fn::Sub\`, where CloudFormation fills in no parameter.`]
      : []),
    ...(open.length > 0
      ? [`what is deployed depends on ${codeList(open)}, which no variable settles. Merge the rendered policy.`]
      : []),
  ];
}
