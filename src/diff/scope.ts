// Compares the old and new versions of one scope: the files that are compared together, which are usually one unit.
import { Doubts } from "../access/compare/doubts.js";
import type { Perspective, Perspectives } from "../access/compare/perspective.js";
import type { Unknown } from "../policy/text.js";
import { collect, without } from "../support/collections.js";
import type { LoadedFile } from "../workspace/files.js";
import { compareBlindSpots } from "./uncertain/blind-spots.js";
import { mergeDiffs, type AccessDiff } from "./changes.js";
import { compareSubjects } from "./holders.js";
import { pairSubjects, type Context, type Pair } from "./pairing.js";
import { regroupSubjects } from "./regroup/subjects.js";
import { compareVariables } from "./uncertain/inputs.js";
import { compareCalls } from "./remote-calls.js";
import { followRenames, notesOf, renameOfPolicies } from "./renames/index.js";
import { compareResources } from "./resources/index.js";
import { sidesOf, type Side } from "./side.js";

function perspectiveOf({ identities }: Side, isPair: boolean): Perspective {
  return { identify: isPair ? ({ source }) => source : identities.ofUnknown, logicOf: identities.logicOf };
}

function contextOf(sides: { old: Side; now: Side }, isPair: boolean): Context {
  // A schedule that SAM generates is made afresh under a new logical id, so it is no other schedule under another spelling.
  const generated = new Set(
    collect([sides.old, sides.now], ({ deployment }) =>
      collect(deployment.resources.declarations, ({ isGenerated, templateType, address }) =>
        isGenerated && templateType === "AWS::Events::Rule" ? address : undefined,
      ),
    ),
  );
  const isSettled = ({ refersTo }: Unknown): boolean =>
    refersTo !== undefined &&
    (generated.has(refersTo.address) ||
      [sides.old, sides.now].every(({ addresses }) => addresses.has(refersTo.address)));
  const [old, now] = [perspectiveOf(sides.old, isPair), perspectiveOf(sides.now, isPair)];
  const perspectives: Perspectives = { old, now, aligns: isPair, isSettled };
  const doubts = new Doubts(perspectives, { unknowns: new Set(), subjects: new Set() });
  return { ...sides, ...pairSubjects(sides, doubts, isPair), perspectives, doubts };
}

function withScope(diff: AccessDiff, scope: string | undefined): AccessDiff {
  const placed = <T>(items: readonly T[]): T[] => items.map((item) => ({ ...item, scope }));
  const { changes, attachments, boundaries, memberships, presence, workloads } = diff;
  return {
    ...diff,
    changes: placed(changes),
    attachments: placed(attachments),
    boundaries: placed(boundaries),
    memberships: placed(memberships),
    presence: placed(presence),
    workloads: placed(workloads),
  };
}

/** `isPair` is true for `diff OLD NEW`. `unit` is the path to label changes with, if several units are compared. */
export function compareScope(
  oldFiles: readonly LoadedFile[],
  newFiles: readonly LoadedFile[],
  { isPair, unit }: { isPair: boolean; unit: string | undefined },
): AccessDiff & { readonly hasDefaults: () => boolean } {
  const first = contextOf(sidesOf(oldFiles, newFiles), isPair);
  const calls = { old: oldFiles.flatMap((file) => file.calls), now: newFiles.flatMap((file) => file.calls) };
  const { context, renames } = followRenames(first, calls, (guessed) =>
    contextOf(sidesOf(oldFiles, newFiles, guessed), isPair),
  );
  const rename = renameOfPolicies(context);
  const followed = {
    notes: notesOf(renames),
    renames: oldFiles.slice(0, 1).map((file) => ({ unit: file.unit, rename })),
  };
  const { hasDefaults, ...variables } = compareVariables(context);
  // A change inside a called module is labelled with the calling unit's path, and any other change with its own file.
  const scopeOf = ({ old: before, now: subject = before }: Pair): string | undefined =>
    unit === undefined || subject?.address.startsWith("module.") ? unit : subject?.span.source.path;
  const { pairs, regrouped } = regroupSubjects(context);
  const diffs = [...pairs.map((pair) => ({ pair, diff: compareSubjects(pair, context) })), ...regrouped].map(
    ({ pair, diff }) => withScope(diff, scopeOf(pair)),
  );
  // A call's new version also shows as a changed blind spot, which says less.
  const versions = compareCalls({ old: oldFiles, now: newFiles });
  const spots = without(compareBlindSpots(context.old, context.now), versions, ({ file, line }) => `${file}:${line}`);
  return {
    ...mergeDiffs([
      ...diffs,
      withScope(compareResources(context), unit),
      variables,
      followed,
      { uncertain: [...versions, ...spots] },
    ]),
    hasDefaults,
  };
}
