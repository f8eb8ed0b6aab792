// Tells which blind spots stand for a grant that `grants.ts` compares property by property, and so need no comparing themselves.
import type { BlindSpot, Deployment } from "../../deployment/model.js";
import { GRANT_TYPES } from "../../reference/resources/access-settings.js";
import { groupBy, memoizeWeakly } from "../../support/collections.js";

const bySpan = memoizeWeakly(({ resources }: Deployment) => groupBy(resources.declarations, ({ span }) => span));

/** All of a downloaded module's resources are placed at its call, so a blind spot there may be of any of them. */
export function isOfComparedGrant({ kind, span }: BlindSpot, deployment: Deployment): boolean {
  const declarations = kind === "permission" ? bySpan(deployment).get(span) : undefined;
  return (
    declarations?.every(({ templateType, isUnselected }) => GRANT_TYPES.has(templateType) && !isUnselected) ?? false
  );
}
