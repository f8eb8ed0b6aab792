// An edit is offered only when the file, read again, shows that it did what was meant and nothing else.
import type { Finding } from "../../rules/finding.js";
import type { ChangeKind } from "../access/changes.js";
import { compareScope } from "../diff/index.js";
import { claimsOf } from "../lint/claims.js";
import { wordingOf } from "../lint/findings.js";
import { compareWithRecords, recordOf } from "../lint/records.js";
import { code, codeList } from "../support/phrases.js";
import type { Draft } from "./draft.js";
import { Unfixable } from "./edit.js";
import type { Plan } from "./plan.js";

const ALLOWED: Record<Plan["effect"], readonly ChangeKind[]> = {
  narrows: ["narrowed"],
  adds: ["gained", "widened"],
  corrects: ["gained", "widened", "changed", "narrowed", "lost"],
};

export function newWarnings(before: readonly Finding[], after: readonly Finding[]): Finding[] {
  const records = before.map((finding) => recordOf(finding, ""));
  const unchanged = new Set(records.map((record) => JSON.stringify(record)));
  // Splitting a statement repeats what is wrong with its resources and conditions, which is nothing new.
  return after.filter(
    (finding) =>
      finding.severity !== "info" &&
      !unchanged.has(JSON.stringify(recordOf(finding, ""))) &&
      compareWithRecords([finding], records, () => "").fresh.length > 0,
  );
}

function countLike(target: Finding, findings: readonly Finding[]): number {
  const actions = new Set(claimsOf(target).map(({ action }) => action));
  const like = findings.filter(
    ({ rule, severity, subject }) =>
      rule === target.rule && subject === target.subject && (severity !== "info" || target.severity === "info"),
  );
  return like.flatMap(claimsOf).filter(({ action }) => actions.has(action)).length;
}

export function verify(before: Draft, after: Draft, target: Finding, { effect, actions }: Plan): void {
  const { status, faults, policies } = after.file;
  if (
    status !== "linted" ||
    faults.length > before.file.faults.length ||
    policies.length !== before.file.policies.length
  )
    throw new Unfixable("the edited file would not parse");
  const [fresh] = [...newWarnings(before.found, after.found), ...newWarnings(before.reported, after.reported)];
  if (fresh?.rule === "policy-size") throw new Unfixable("the policy would go over its size limit", true);
  if (fresh?.rule === "missing-tag-permission")
    throw new Unfixable(
      `the call would then need a permission that the policy lacks. ${wordingOf(fresh).help.replace(/\.$/, "")}`,
    );
  if (fresh)
    throw new Unfixable(
      `the edit would bring a new ${code(fresh.rule)} finding: ${wordingOf(fresh).summary.replace(/\.$/, "")}`,
    );
  if (countLike(target, after.found) > countLike(target, before.found) - claimsOf(target).length)
    throw new Unfixable("the edit would not remove the finding");
  const intended = new Set(actions.map((action) => action.toLowerCase()));
  const stray = compareScope([before.file], [after.file]).changes.find(
    (change) =>
      !ALLOWED[effect].includes(change.change) || change.actions.some((action) => !intended.has(action.toLowerCase())),
  );
  if (stray) throw new Unfixable(`the edit would have a side effect: ${codeList(stray.actions, 2)} ${stray.change}`);
}
