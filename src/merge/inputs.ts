// What is to be merged: for each holder, file or selector, the policies that count together.
import { isExternal, mayHidePolicies } from "../deployment/model.js";
import { withoutUncalled } from "../deployment/picking.js";
import { sidesOf } from "../diff/side.js";
import { subjectsOf, type Held, type Subject } from "../diff/subjects.js";
import type { Tests } from "../policy/identities.js";
import type { PolicyKind } from "../policy/model.js";
import { both } from "../policy/presence.js";
import { collect, groupBy, unique, uniqueBy } from "../support/collections.js";
import { InputError } from "../support/errors.js";
import { code, codeList, listOf } from "../support/phrases.js";
import { formatPlace, placeOf } from "../support/source.js";
import { IGNORED, type LoadedFile } from "../workspace/files.js";
import { deploymentOf, faultsOf } from "../workspace/load.js";
import { checkGiven, loadSelected, loadWhole } from "../workspace/paths.js";
import { selectorIn } from "../workspace/selection.js";
import type { Workspace } from "../workspace/workspace.js";

export interface MergeSource {
  readonly held: readonly Held[];
  /** What the conditions of their presences are. */
  readonly tests: Tests;
}

export interface MergeSources {
  readonly kind: PolicyKind;
  readonly inputs: readonly MergeSource[];
  /** What is in the paths and takes no part. */
  readonly notices: readonly string[];
  /** What should take part and cannot, so that the result allows less, or denies less, than the inputs do. */
  readonly omissions: readonly string[];
  readonly errors: readonly string[];
}

interface Candidate extends MergeSource {
  readonly unit: readonly LoadedFile[];
  readonly kind: PolicyKind;
  readonly name: string;
  readonly subject: Subject;
}

function candidatesIn(files: readonly LoadedFile[]): Candidate[] {
  const { now: side } = sidesOf([], files);
  const subjects = subjectsOf(side).filter(({ isHeld }) => !isHeld);
  return collect(subjects, (subject) => {
    const held = [...subject.policies, ...subject.trust].map((each) => ({
      ...each,
      presence: both(subject.presence, each.presence),
    }));
    return [...groupBy(held, ({ policy }) => policy.kind)].map(([kind, own]) => ({
      unit: files,
      kind,
      name: kind === "trust" ? own[0].policy.name : subject.name,
      subject,
      held: own,
      tests: side.deployment.tests,
    }));
  });
}

/** Each holder is an input of its own. The policies that nobody in a unit holds are one. */
function inputsIn(candidates: readonly Candidate[]): MergeSource[] {
  const groups = groupBy(candidates, ({ subject, kind, unit }) =>
    subject.holder || kind !== "identity" ? subject : unit,
  );
  return [...groups.values()].map((own) => ({ held: own.flatMap(({ held }) => held), tests: own[0].tests }));
}

function kindToMerge(byArgument: ReadonlyMap<string, readonly Candidate[]>): PolicyKind {
  const kinds = [...byArgument].map(([argument, own]) => ({ argument, own: unique(own.map(({ kind }) => kind)) }));
  const shared = (kinds[0]?.own ?? []).filter((kind) => kinds.every(({ own }) => own.includes(kind)));
  const [only, ...more] = shared.includes("identity") ? (["identity"] as const) : shared;
  if (only && more.length === 0) return only;
  const found = uniqueBy(kinds, ({ own }) => own.join()).map(
    ({ argument, own }) => `${argument} has ${listOf(own)} policies`,
  );
  throw new InputError(
    `only policies of one kind can be merged. ${listOf(found)}. Pick some with FILE#PATTERN, or give bare documents a --kind.`,
  );
}

function omissionsIn(files: readonly LoadedFile[], kind: PolicyKind): string[] {
  const { holders, blindSpots } = deploymentOf(files);
  const attached = kind === "identity" ? holders : [];
  const arns = unique(
    collect(attached, ({ attachments }) => attachments.filter(isExternal).map(({ arn }) => arn.written)),
  );
  const unseen = blindSpots.filter(mayHidePolicies);
  return [
    ...(arns.length > 0 ? [`left out, as attached by ARN and not in the inputs: ${codeList(arns)}.`] : []),
    ...unseen.map(({ span, cause }) => `${formatPlace(placeOf(span))}: left out, as not worked out: ${cause}.`),
  ];
}

export function loadInputs(paths: readonly string[], workspace: Workspace): MergeSources {
  const loaded = paths.map((argument) => {
    const selector = selectorIn(argument, workspace);
    const own = selector ? loadSelected(selector, workspace) : loadWhole([argument], workspace, true);
    const parts = own.files.flatMap((file) => file.parts ?? file);
    const units = selector ? [parts] : [...groupBy(parts, ({ unit }) => unit).values()];
    const all = collect(units, candidatesIn);
    const spanned = all.map((each) => ({ ...each, span: each.held[0]?.policy.document.span }));
    return { ...own, argument, candidates: withoutUncalled(spanned, ({ span }) => span) };
  });
  checkGiven(loaded, workspace);
  const files = loaded.flatMap((each) => each.files);
  const failures = [...loaded.flatMap(({ errors }) => errors), ...faultsOf(files)];
  const empty = loaded.filter(({ candidates }) => candidates.length === 0);
  const errors = failures.length > 0 ? failures : empty.map(({ argument }) => `no policy found in ${code(argument)}.`);
  if (errors.length > 0) return { kind: "identity", inputs: [], notices: [], omissions: [], errors };
  const kind = kindToMerge(new Map(loaded.map(({ argument, candidates }) => [argument, candidates])));
  const all = loaded.flatMap(({ candidates }) => candidates);
  const ignored = collect(files, ({ path, reason }) => (reason === IGNORED ? path : undefined));
  const others = unique(all.filter((each) => each.kind !== kind).map(({ name }) => name));
  return {
    kind,
    inputs: inputsIn(all.filter((each) => each.kind === kind)),
    notices: [
      ...(others.length > 0 ? [`left out, as policies of another kind: ${codeList(others)}.`] : []),
      ...(ignored.length > 0 ? [`left out, as ${IGNORED}: ${codeList(ignored)}.`] : []),
    ],
    omissions: omissionsIn(files, kind),
    errors,
  };
}
