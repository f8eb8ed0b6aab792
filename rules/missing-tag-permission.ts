import { actionsOf, listedEntries, targetsOf } from "../src/access/actions.js";
import { grantOf, grantsOf, mayWork, policySetsOf } from "../src/access/grants.js";
import { addOnOf, admitsCall, requiresTags } from "../src/access/tagged-creation.js";
import type { Policy, Statement } from "../src/policy/model.js";
import { citeAction } from "../src/reference/citations.js";
import { lookUp, TAGS_WITHOUT_PERMISSION } from "../src/reference/corrections.js";
import { createdTargets, sendsTags, taggingActionsFor } from "../src/reference/tagging.js";
import type { Action, Target } from "../src/reference/types.js";
import { unique, type Some } from "../src/support/collections.js";
import { agree, code, codeList } from "../src/support/phrases.js";
import { aboutCauses, citeEach, entriesOf, unseenNote, type Affected } from "./helpers.js";
import type { Problem, Rule } from "./rule.js";

interface Untaggable extends Affected {
  readonly tagging: Action;
  readonly types: readonly string[];
  /** Another statement allows the call without tags. */
  readonly worksUntagged: boolean;
}

export const missingTagPermission: Rule = {
  id: "missing-tag-permission",
  description: "A create action must send tags, but the tagging action is not granted",
  severity: "warning",
  kinds: ["identity"],
  check: (policy) =>
    policy.statements
      .filter(({ effect, conditions }) => effect === "Allow" && conditions.some(requiresTags))
      .flatMap((statement) => {
        const untaggable = listedEntries(statement).flatMap((entry) => {
          const verdicts = actionsOf(entry)
            .filter(createsWithTags)
            .map((action) => judge(policy, statement, action));
          const [first] = verdicts;
          return first && verdicts.every(Boolean) ? [{ ...first, entry }] : [];
        });
        return aboutCauses(
          untaggable,
          ({ tagging, worksUntagged }) => `${tagging.id} ${String(worksUntagged)}`,
          (items) => describe(policy, statement, items),
        );
      }),
};

function createsWithTags(action: Action): boolean {
  return action.creates === "always" && sendsTags(action) && lookUp(TAGS_WITHOUT_PERMISSION, action.id).length === 0;
}

function judge(policy: Policy, statement: Statement, action: Action): Omit<Untaggable, "entry"> | undefined {
  const isGranted = (target: Target | undefined): boolean => {
    const grant = grantOf([policy], statement, action, target);
    return grant !== undefined && mayWork(grant);
  };
  const created = createdTargets(action).filter(isGranted);
  const taggers = taggingActionsFor(action);
  const [tagging] = taggers;
  if (!tagging || !targetsOf(action).some(isGranted)) return undefined;
  const canTag = (policies: readonly Policy[]): boolean =>
    taggers.some((tagger) => {
      const ofCreated = tagger.targets.filter(({ type }) => created.some((target) => target.type === type));
      return grantsOf(policies, tagger, ofCreated.length > 0 ? ofCreated : undefined).some((grant) =>
        admitsCall(grant, action),
      );
    });
  if (policySetsOf(policy).every(canTag)) return undefined;
  const untagged = grantsOf([policy], action).filter(({ conditions }) => !conditions.some(requiresTags));
  const worksUntagged =
    untagged.length > 0 && created.every((target) => untagged.some((grant) => grant.target === target));
  return { action, tagging, worksUntagged, types: created.map(({ type }) => type.name) };
}

function describe(policy: Policy, statement: Statement, items: Some<Untaggable>): Problem {
  const [{ entry, tagging, worksUntagged }] = items;
  const names = entriesOf(items);
  const createAction = [
    ...tagging.conditionKeys,
    ...tagging.targets.flatMap(({ conditionKeys }) => conditionKeys),
  ].find((key) => key.endsWith(":CreateAction"));
  const guard = createAction
    ? `, with ${code(createAction)} naming ${codeList(items.map(({ action }) => action.name))}`
    : "";
  return {
    severity: worksUntagged || addOnOf(policy) ? "info" : "warning",
    statement,
    span: entry.span,
    summary: `${codeList(names, 3)} must send tags, but ${code(tagging.id)} is not granted for what ${agree(names, "it creates", "they create")}.`,
    consequence: `Tags in a create call are authorised as ${code(tagging.id)} too, so the call is denied with tags${worksUntagged ? "" : " and without"}, unless another policy grants it.${unseenNote(policy)}`,
    help: `Allow ${code(tagging.id)} on the same resources${guard}.`,
    resourceTypes: unique(items.flatMap(({ types }) => types)),
    citations: [...citeEach(items), citeAction(tagging)],
  };
}
