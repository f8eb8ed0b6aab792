// Compares the resources that are each one grant with no policy document, such as an EKS access entry or a KMS grant.
import { resourcesOf, valuesAt, type Resource } from "../../deployment/resources.js";
import { holding, operation, type Derivation } from "../../policy/derivation.js";
import { derivationOf } from "../../policy/derive.js";
import { allOf, entails } from "../../policy/logic.js";
import type { Node } from "../../policy/tree.js";
import { GRANT_LISTS, GRANT_SCALES, GRANT_TYPES, REPLACES_ACCESS } from "../../reference/resources/access-settings.js";
import { isRoleProperty } from "../../reference/roles/references.js";
import { collect, memoizeWeakly, unique } from "../../support/collections.js";
import { code, listOf } from "../../support/phrases.js";
import type { Uncertainty } from "../changes.js";
import type { Context } from "../pairing.js";
import type { Side } from "../side.js";
import { counterpartsIn, declarationsOf, lineOf, propertiesOf, type Version } from "./counterparts.js";
import { compareValues, sayChange, sayValues, sayWhen, type Direction } from "./values.js";

function grantsIn(side: Side): Resource[] {
  return collect(declarationsOf(side), (each) => (GRANT_TYPES.has(each.templateType) ? resourcesOf(each) : undefined));
}

/** A grant's values by property. A role that it hands out is compared as a workload's, and its own name gives nothing. */
const termsOf = memoizeWeakly((grant: Resource): Map<string, Node[]> => {
  const members = propertiesOf(grant).filter(
    ({ key: { written } }) => written !== "name" && !isRoleProperty(grant.templateType, [written]),
  );
  return new Map(members.map(({ key, value }) => [key.written, valuesAt(value, [])]));
});

export function grantValuesIn(side: Side): Node[] {
  return collect(grantsIn(side), (grant) => [...termsOf(grant).values()].flat());
}

/** What the grants depend on, with the conditions that deploy them. */
export function grantInputsIn(side: Side): Derivation[] {
  const conditions = grantsIn(side).map(({ presence }) => operation("&&", ...presence.map(holding)));
  return [...conditions, ...grantValuesIn(side).map(derivationOf)];
}

/** Matches the properties that say who gets a grant and what, which a sentence names first. */
const TELLING = /principal|account|member|user|group|polic|permission|operation/i;

function alone(grant: Resource, version: Version, context: Context): Uncertainty {
  const terms = [...termsOf(grant)].filter(([, values]) => values.length > 0);
  const sorted = terms.toSorted(([a], [b]) => Number(TELLING.test(b)) - Number(TELLING.test(a)));
  const details = sorted.slice(0, 3).map(([name, values]) => `${code(name)} ${sayValues(values)}`);
  const [state, verb] = version === "now" ? ["new", "gives"] : ["removed", "gave"];
  const what = `${verb} ${GRANT_TYPES.get(grant.templateType) ?? ""}${sayWhen(grant.presence)}`;
  return {
    ...lineOf(grant, undefined, context[version]),
    cause: `${code(grant.address)} is ${state}. It ${what}${details.length > 0 ? `: ${details.join("; ")}` : ""}.`,
    direction: REPLACES_ACCESS.test(grant.templateType) ? undefined : version === "now" ? "gives" : "takes",
  };
}

interface Edit {
  readonly words: string;
  readonly direction: Direction;
  readonly value?: Node | undefined;
}

function presenceEdit(old: Resource, now: Resource, context: Context): Edit | undefined {
  const was = allOf(old.presence.map(context.old.identities.logicOf));
  const is = allOf(now.presence.map(context.now.identities.logicOf));
  const [keeps, addsNothing] = [entails(was, is), entails(is, was)];
  if (keeps && addsNothing) return undefined;
  const [before, after] = [old, now].map(({ presence }) => sayWhen(presence).slice(2, -1) || "always");
  return {
    words:
      before === after
        ? `it is still deployed ${after ?? ""}, but what that stands for changed`
        : `it was deployed ${before ?? ""}, and now is ${after ?? ""}`,
    direction: keeps ? "gives" : addsNothing ? "takes" : undefined,
  };
}

function edited(old: Resource, now: Resource, context: Context): Uncertainty | undefined {
  const [before, after] = [termsOf(old), termsOf(now)];
  const ofTerms = collect(unique([...after.keys(), ...before.keys()]), (name): Edit | undefined => {
    const values = { old: before.get(name) ?? [], now: after.get(name) ?? [] };
    const scale = GRANT_SCALES[GRANT_LISTS.test(name) ? "list" : "other"];
    const result = compareValues(values, { old: scale, now: scale }, context);
    return result && { ...result, words: `${code(name)} ${sayChange(values.old, values.now)}`, value: values.now[0] };
  });
  const edits = [...ofTerms, ...collect([presenceEdit(old, now, context)], (edit) => edit)];
  const [direction, ...others] = unique(edits.map((edit) => edit.direction));
  if (edits.length === 0) return undefined;
  const words = listOf(
    edits.map((edit) => edit.words),
    3,
  );
  return {
    ...lineOf(now, edits[0]?.value, context.now),
    cause: `In ${code(now.address)}, ${words}. It gives ${GRANT_TYPES.get(now.templateType) ?? ""}.`,
    direction: others.length === 0 ? direction : undefined,
  };
}

export function compareGrants(context: Context): Uncertainty[] {
  const counterparts = counterpartsIn(context);
  const removed = grantsIn(context.old).filter((grant) => !counterparts.of(grant));
  return [
    ...collect(grantsIn(context.now), (grant) => {
      const before = counterparts.of(grant);
      return before ? edited(before, grant, context) : alone(grant, "now", context);
    }),
    ...removed.map((grant) => alone(grant, "old", context)),
  ];
}
