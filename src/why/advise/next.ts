import { grantsOf } from "../../access/grants/grants.js";
import { findAction } from "../../reference/aws/actions.js";
import { SEQUELS } from "../../reference/calls/needs.js";
import { isCopyByName } from "../../reference/calls/copies.js";
import { FEATURES } from "../../reference/calls/launches.js";
import { hasListedTagging, taggingActionsFor } from "../../reference/aws/tagging.js";
import { code, codeList, listOf } from "../../support/phrases.js";
import { isAlwaysNeeded, otherArns, type AdviceContext } from "./arns.js";
import type { Addition } from "./closest.js";

/** Sentences on the other permissions that the call will need next, leaving out any that `additions` already grant. */
export function needsNext(advising: AdviceContext, additions: readonly Addition[]): string[] {
  const { denial, policies } = advising;
  const { known, action } = denial;
  if (!known) return [];
  const added = additions.flatMap((each) => ("statement" in each ? each.statement : []));
  const isMissing = (id: string): boolean => {
    const other = findAction(id);
    return other !== undefined && grantsOf(policies, other).length === 0 && !added.some(({ Action }) => Action === id);
  };
  const given = added.filter(({ Action }) => Action === action).flatMap(({ Resource = [] }) => Resource);
  const others = otherArns(advising).filter(({ arn }) => !given.includes(arn));
  const required = others.filter(({ target }) => isAlwaysNeeded(known, target)).map(({ arn }) => arn);
  const optional = others
    .filter(({ target }) => !isAlwaysNeeded(known, target))
    .map(({ target: { type }, arn }) => `${code(arn)} if it ${FEATURES.get(type.name) ?? `names a ${type.name}`}`);
  const tagging =
    hasListedTagging(known) && known.creates !== "never" ? taggingActionsFor(known).map(({ id }) => id) : [];
  const sequels = [
    ...(SEQUELS.get(action) ?? []),
    ...(tagging.length > 0 && tagging.every(isMissing)
      ? [{ actions: tagging.slice(0, 1), when: "if it sends tags" }]
      : []),
  ];
  return [
    required.length > 0 ? `The same call also needs ${code(action)} on ${codeList(required, Infinity)}.` : "",
    optional.length > 0 ? `The same call needs ${code(action)} on ${listOf(optional)}.` : "",
    isCopyByName(known) ? `The same call needs ${code(action)} on the ARNs of both its source and its copy.` : "",
    ...sequels.map(({ actions, when }) => {
      const missing = actions.filter(isMissing);
      return missing.length > 0 ? `The call also needs ${codeList(missing)} ${when}.` : "";
    }),
  ].filter(Boolean);
}
