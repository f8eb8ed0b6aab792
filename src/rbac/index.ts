// Compares Kubernetes roles. There are no lint rules for them, and IAM runs never load this folder.
import type { Change } from "../access/changes.js";
import { groupBy, unique } from "../support/collections.js";
import { code, codeList } from "../support/phrases.js";
import type { Source } from "../support/source.js";
import { compareSubject } from "./compare.js";
import { isTemplated } from "./helm.js";
import { permissionsOf, rolesBoundBy } from "./permissions.js";
import { readManifests, type Manifests } from "./read.js";

export interface BindingChange {
  readonly change: "gained" | "lost";
  readonly role: string;
  readonly subject: string;
}

export interface RbacDiff {
  readonly changes?: readonly Change[];
  readonly bindings?: readonly BindingChange[];
  readonly notes: readonly string[];
}

/** A role that came or went with its binding shows as access. This is for a role that stayed, or is defined elsewhere. */
function bindingsOnlyIn(side: Manifests, other: Manifests, change: BindingChange["change"]): BindingChange[] {
  const linksOf = (manifests: Manifests): Omit<BindingChange, "change">[] =>
    manifests.bindings.flatMap((binding) => {
      const isDefinedHere = rolesBoundBy(manifests, binding).length > 0;
      const role =
        isDefinedHere || binding.namespace === undefined ? binding.role : `${binding.role} in ${binding.namespace}`;
      const isOnBothSides = [side, other].every(({ roles }) => roles.some(({ name }) => name === binding.role));
      return isDefinedHere && !isOnBothSides ? [] : binding.subjects.map(({ label }) => ({ role, subject: label }));
    });
  const others = new Set(linksOf(other).map((link) => JSON.stringify(link)));
  return [...groupBy(linksOf(side), (link) => JSON.stringify(link))].flatMap(([key, [link]]) =>
    others.has(key) ? [] : [{ change, ...link }],
  );
}

function unseenNotes(old: Manifests, now: Manifests): string[] {
  const unseenOf = ({ roles }: Manifests): string[] =>
    roles.flatMap(({ name, unseen }) => unseen.map((text) => `${code(name)} has ${code(text)}`));
  const [before, after] = [unseenOf(old), unseenOf(now)];
  const onlyIn = (side: string[], other: string[], when: string): string[] =>
    side
      .filter((text) => !other.includes(text))
      .map((text) => `${text} only ${when}, and the rules that it stands for cannot be compared.`);
  return [...onlyIn(after, before, "now"), ...onlyIn(before, after, "before")];
}

export function diffRbac(
  oldSources: readonly Source[],
  newSources: readonly Source[],
): { diff: RbacDiff; errors: string[] } {
  const [old, now] = [readManifests(oldSources), readManifests(newSources)];
  const errors = [...old.errors, ...now.errors];
  if (errors.length > 0)
    return { diff: { notes: ["The Kubernetes roles could not be read, and were not compared."] }, errors };
  const [before, after] = [
    groupBy(permissionsOf(old, now), ({ subject }) => subject),
    groupBy(permissionsOf(now, old), ({ subject }) => subject),
  ];
  const changes = unique([...before.keys(), ...after.keys()])
    .sort()
    .flatMap((subject) => compareSubject(before.get(subject) ?? [], after.get(subject) ?? []));
  const templated = unique(
    [...old.bindings, ...now.bindings]
      .filter(({ subjects }) => subjects.some(({ name }) => isTemplated(name)))
      .map(({ role }) => role),
  ).filter((role) => changes.some(({ policy }) => policy === role));
  const grouping =
    templated.length > 0
      ? [
          `The subjects of ${codeList(templated)} are template expressions, so roles of the same name count as one subject.`,
        ]
      : [];
  const bindings = [...bindingsOnlyIn(now, old, "gained"), ...bindingsOnlyIn(old, now, "lost")];
  return { diff: { changes, bindings, notes: [...grouping, ...unseenNotes(old, now)] }, errors };
}
