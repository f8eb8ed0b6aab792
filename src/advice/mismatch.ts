// Explains why an ARN may work for an action even though it fits none of the resource types that AWS lists for the action.
import { isReadOnly, resourceTypesOf } from "../reference/aws/actions.js";
import { INCOMPLETE_RESOURCE_TYPES, lookUp, STAR_ONLY_ACTIONS } from "../reference/corrections.js";
import type { Action } from "../reference/aws/types.js";
import { arnPattern, fieldFits, isTypeWide, type ArnPattern } from "../access/resources/arn.js";
import type { Value } from "../policy/model.js";

/** Whether the ARN names no particular resource: `role/*`, or `log-group::log-stream:`, where AWS leaves the names empty. */
function namesNothingInParticular(pattern: ArnPattern, service: string): boolean {
  const resource = pattern.fields?.resource ?? "";
  return (
    resource.includes("::") ||
    /^[/*]*([\w-]+[/:][/:*]*)?$/.test(resource) ||
    resourceTypesOf(service).some((type) => isTypeWide(pattern, type))
  );
}

/**
 * Returns a sentence on why the ARNs may work anyway, or undefined. AWS's service reference lists no type for many calls
 * that AWS does authorise against an ARN of the same service: the resource being created, or the collection being listed.
 * AWS's own managed policies rely on this.
 */
export function doubtAbout(action: Action, resources: readonly Value[]): string | undefined {
  const { id, service, name, targets } = action;
  const [correction] = lookUp(INCOMPLETE_RESOURCE_TYPES, id);
  const own = resources.map(arnPattern).filter(({ fields }) => fields && fieldFits(fields.service, service));
  if (correction ?? own.length === 0) return correction;
  if (/^(TagResource|UntagResource|ListTagsForResource|GetTags)$/.test(name))
    return "The reference often omits types from a tagging action's row.";
  if (targets.length > 0) return undefined;
  if (own.some(({ fields }) => fields?.resource === "*"))
    return "A service-wide ARN works for some such actions, but the reference does not promise it.";
  if (lookUp(STAR_ONLY_ACTIONS, id).length > 0) return undefined;
  if (!isReadOnly(action) || !/^(List|Describe)/.test(name))
    return "AWS often authorises such a call against the resource that it names, but the reference does not promise it.";
  return own.some((pattern) => namesNothingInParticular(pattern, service))
    ? "A type-wide ARN works for many such actions, but the reference does not promise it."
    : undefined;
}
