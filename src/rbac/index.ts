// Compares Kubernetes RBAC roles for `diff`. No lint rule covers them, and this folder is loaded only if a role is found.
import type { Change, Uncertain } from "../access/compare/changes.js";
import { groupBy, unique } from "../support/collections.js";
import { code, codeList } from "../support/phrases.js";
import { positionOf, type Source } from "../support/source.js";
import { compareSubject, permissionsOf, rolesBoundBy } from "./compare.js";
import { controlsIn, DEFAULT_NAMESPACE, isTemplated, readManifests, type Manifests } from "./read.js";

export interface BindingChange {
  readonly change: "gained" | "lost";
  readonly role: string;
  readonly subject: string;
  /** The line of the binding. For one that was removed, the line is in the old version. */
  readonly at?: { readonly file: string; readonly line: number } | undefined;
}

/** Something that is not worked out. `direction` is "gives" if all that it can do is to give access. */
type Unseen = Uncertain & { readonly direction?: "gives" | "takes" | undefined };

export interface RbacDiff {
  readonly changes?: readonly Change[];
  readonly bindings?: readonly BindingChange[];
  readonly uncertain: readonly Unseen[];
  readonly notes?: readonly string[];
}

/** The bindings that `side` has and `other` lacks. Skips those whose role is also only in `side`: they show as changed access. */
function bindingsOnlyIn(side: Manifests, other: Manifests, change: BindingChange["change"]): BindingChange[] {
  const linksOf = (manifests: Manifests): Omit<BindingChange, "change">[] =>
    manifests.bindings.flatMap((binding) => {
      const isDefinedHere = rolesBoundBy(manifests, binding).length > 0;
      const role =
        isDefinedHere || binding.namespace === undefined
          ? binding.role
          : `${binding.role} in ${binding.namespace === DEFAULT_NAMESPACE ? "its namespace" : binding.namespace}`;
      const isOnBothSides = [side, other].every(({ roles }) => roles.some(({ name }) => name === binding.role));
      return isDefinedHere && !isOnBothSides
        ? []
        : binding.subjects.map(({ label }) => ({ role, subject: label, at: binding.at }));
    });
  const keyOf = ({ role, subject }: Omit<BindingChange, "change">): string => JSON.stringify([role, subject]);
  const others = new Set(linksOf(other).map(keyOf));
  return [...groupBy(linksOf(side), keyOf)].flatMap(([key, [link]]) => (others.has(key) ? [] : [{ change, ...link }]));
}

/** What cannot be worked out from the files: rules from Helm expressions or aggregation, and Helm's `if`s and loops. */
function unseenIn({ roles }: Manifests, sources: readonly Source[]): Unseen[] {
  return [
    ...roles.flatMap(({ file, line, name, unseen }) =>
      unseen.map((text) => ({ file, line, cause: `${code(name)} takes rules from ${code(text)}` })),
    ),
    ...roles.flatMap(({ file, line, name, aggregatedInto }) =>
      aggregatedInto.map((label): Unseen => {
        const cause = `the label ${code(label)} adds the rules of ${code(name)} to another role`;
        return { file, line, cause, direction: "gives" };
      }),
    ),
    ...sources.flatMap((source) =>
      controlsIn(source.text).map(({ text, index }) => ({
        file: source.path,
        line: positionOf(source, index).line,
        cause: `${code(`{{ ${text} }}`)} decides what is rendered`,
      })),
    ),
  ];
}

function onlyIn(side: readonly Unseen[], other: readonly Unseen[]): Unseen[] {
  const others = groupBy(other, ({ cause }) => cause);
  return side.filter(({ cause }) => others.get(cause)?.pop() === undefined);
}

/** Reports what only one version has. An expression that was edited in its place gets one entry. */
function compareUnseen(old: readonly Unseen[], now: readonly Unseen[]): Unseen[] {
  const gone = new Set(onlyIn(old, now));
  const come = onlyIn(now, old).map((each): Unseen => {
    const before = [...gone].find(({ file, line }) => file === each.file && line === each.line);
    if (!before) return { ...each, cause: `Now ${each.cause}.` };
    gone.delete(before);
    return { ...each, cause: `Now ${each.cause}. Before: ${before.cause}.`, direction: undefined };
  });
  const removed = [...gone].map((each): Unseen => ({
    ...each,
    cause: `Removed: ${each.cause}.`,
    direction: each.direction && "takes",
  }));
  return [...come, ...removed];
}

export function diffRbac(
  oldSources: readonly Source[],
  newSources: readonly Source[],
): { diff: RbacDiff; errors: string[] } {
  const [old, now] = [readManifests(oldSources), readManifests(newSources)];
  const errors = [...old.faults, ...now.faults].map(({ message }) => message);
  if (errors.length > 0) {
    const cause = "This could not be read, so the Kubernetes roles were not compared.";
    return {
      diff: { uncertain: [...old.faults, ...now.faults].map(({ file, line }) => ({ file, line, cause })) },
      errors,
    };
  }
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
  const uncertain = compareUnseen(unseenIn(old, oldSources), unseenIn(now, newSources));
  return { diff: { changes, bindings, uncertain, notes: grouping }, errors };
}
