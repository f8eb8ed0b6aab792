// Finds the variables, parameters and unread files that access depends on, and reports changes to the values they are given.
import { holding, operation, type Derivation, type VariableValue } from "../../policy/derivation.js";
import { derivationOf } from "../../policy/derive.js";
import type { Presence } from "../../policy/presence.js";
import { resolvedTree } from "../../policy/references.js";
import { isOpaque, itemsOf, membersOf, stringAt, valueAt, type Node } from "../../policy/tree.js";
import { collect, groupBy } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import type { LoadedFile } from "../../workspace/files.js";
import { dependsAt, uncertainAt, type Uncertainty } from "../changes.js";
import type { Context } from "../pairing.js";
import { resourceInputsOf } from "../resources/index.js";
import { sidesOf, type Side } from "../side.js";
import { subjectsOf, type Held, type Subject } from "../subjects.js";
import { usesIn, WHOLE, type Reading, type Trend, type Use } from "./uses.js";
import { changedParts, directionOf, isUsedBy, sayParts } from "./value-edits.js";

export interface UsedValue {
  readonly derivation: Derivation;
  readonly uses: readonly Use[];
}

export interface UsedValues {
  /** The variables and parameters that access depends on, by name, such as `var.bucket`. */
  readonly variables: ReadonlyMap<string, UsedValue>;
  /** The expressions that take a value from a file or the environment, such as `file(...)` and `get_env(...)`. */
  readonly outside: readonly UsedValue[];
}

/** The condition operators that match more requests as they get more values. */
const MATCHES_ANY_VALUE = /^(For\w+:)?((String|Arn)(Equals|Like)(IgnoreCase)?|IpAddress)(IfExists)?$/;

/** `gives` says whether access grows with the value, and is undefined if we cannot tell. */
function reading(derivation: Derivation, of: Trend["of"], gives: boolean | undefined): Reading {
  return [derivation, gives === undefined ? WHOLE : { ...WHOLE, trend: { of, gives } }];
}

function when(labels: Presence | undefined, gives: boolean | undefined): Reading {
  return reading(operation("&&", ...(labels ?? []).map(holding)), "truth", gives);
}

/** `isHeld` is false for a policy that no role or user has, whose absence may give access, as a key's default policy does. */
function readingsOf(statement: Node, isHeld: boolean): Reading[] {
  const effect = valueAt(statement, "Effect")?.presence?.length ? undefined : stringAt(statement, "Effect");
  const gives = effect === "Allow" ? true : effect === "Deny" ? false : undefined;
  const of = (node: Node, trend: Trend["of"], isGrowing: boolean): Reading =>
    reading(derivationOf(resolvedTree(node)), trend, isGrowing && !node.presence?.length ? gives : undefined);
  const ofCondition = (condition: Node): Reading[] =>
    collect(membersOf(condition), ({ key: operator, value: keys }): Reading[] => {
      const isGrowing = MATCHES_ANY_VALUE.test(operator.masked) && !keys.presence?.length;
      const values = membersOf(keys).flatMap(({ key, value }) => [
        of(key, "values", false),
        of(value, "values", isGrowing),
      ]);
      return [
        of(operator, "values", false),
        ...(isGrowing && values.length > 0 ? values : [of(keys, "values", false)]),
      ];
    });
  const parts = collect(membersOf(statement), ({ key: { written: name }, value }): Reading[] => {
    // A variable that is used only in a `Sid` has no effect on access.
    if (name === "Sid") return [];
    if (name === "Condition" && value.kind === "object" && !value.presence?.length) return ofCondition(value);
    return [of(value, "items", /^(Action|Resource|Principal)$/.test(name))];
  });
  return [
    when(statement.presence, isHeld ? gives : undefined),
    ...(statement.kind === "object" ? parts : [of(statement, "items", false)]),
  ];
}

/** The expressions that a role's or policy's access depends on: in its statements, attached ARNs and deployment conditions. */
function rootsOf({ presence, policies, trust, attachments, holder, type }: Subject): Reading[] {
  const onlyAllows = ({ policy: { statements, openStatements } }: Held): boolean =>
    holder !== undefined && openStatements.length === 0 && statements.every(({ effect }) => effect === "Allow");
  const ofHeld = (held: Held): Reading[] => {
    const { document } = held.policy;
    const statements = isOpaque(document) ? [document] : itemsOf(valueAt(document, "Statement"));
    return [
      when(held.presence, onlyAllows(held) || undefined),
      ...collect(statements, (each) => readingsOf(each, holder !== undefined)),
    ];
  };
  const name = holder && (type === "user" || !holder.declaration) ? holder.deployedName : undefined;
  const isOwn = holder?.declaration !== undefined || undefined;
  // A policy whose text we lack counts as giving access, as it does when it is added or removed by name.
  return [
    when(presence, isOwn),
    reading(derivationOf(name), "items", isOwn),
    ...collect([...policies, ...trust], ofHeld),
    ...collect(attachments, (link) => {
      const gives =
        link.policies.every(({ statements }) => statements.every(({ effect }) => effect === "Allow")) || undefined;
      return [when(link.presence, gives), reading(derivationOf(link.arn), "items", gives)];
    }),
    ...collect(holder?.boundaries ?? [], (link) => [
      when(link.presence, false),
      reading(derivationOf(link.arn), "items", undefined),
    ]),
    ...(holder?.groups ?? []).map((membership) => when(membership.presence, true)),
  ];
}

function inputsOf(subjects: readonly Subject[], side: Side): UsedValues {
  const others = [...resourceInputsOf(side), ...side.blindSpots.map(({ derivation }) => derivation())];
  const readings = [...collect(subjects, rootsOf), ...others.map((derivation): Reading => [derivation, WHOLE])];
  const inputs = usesIn(readings, side.identities.tests);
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

function valuesOf({ derivation }: UsedValue): readonly VariableValue[] {
  return derivation.settings?.() ?? [];
}

function compareInput(name: string, old: UsedValue, now: UsedValue): Uncertainty[] {
  // Compare only the variable's attributes that both versions use. A new or dropped use already shows as a changed statement.
  const changed = changedParts(valuesOf(old), valuesOf(now), ({ file }) => file).filter((each) =>
    [old, now].every(({ uses }) => isUsedBy(uses, each)),
  );
  return [...groupBy(changed, ({ part }) => part.file)].map(([file, own]) => {
    const edits = sayParts(own, (path) => [name, ...path].join("."));
    const { span } = (own.find(({ part }) => !part.isKey) ?? own[0]).part;
    const entry =
      file === undefined
        ? dependsAt(span, "default", `By default, ${edits}. Access depends on it.`)
        : uncertainAt(span, `In ${code(file)}, ${edits}. Access depends on it.`);
    return { ...entry, direction: directionOf([...old.uses, ...now.uses], own) };
  });
}

/** Reports each variable that access depends on whose default changed, or whose value changed in a file beside its module. */
export function compareVariables(context: Context): {
  uncertain: Uncertainty[];
  notes: string[];
  hasDefaults: () => boolean;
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
  const hasDefaults = (): boolean => [...old.values(), ...now.values()].some(hasDefault);
  if (context.isVersions) return { uncertain: changed, notes: [], hasDefaults };
  // We are comparing two separate deployments, not two versions of one, so differing variables are not reported as uncertain.
  // They still get a note, because one template whose policies were all renamed is mistaken for two deployments.
  const notes = changed.map(({ cause }) => `${cause} Both sides were taken to be given the same value.`);
  return { uncertain: [], notes, hasDefaults };
}
