// Tells resource control policies (RCPs) from other resource policies.
import { ORGANIZATIONS_POLICY } from "../reference/organizations.js";
import type { Policy } from "./model.js";

/** An RCP has the grammar of a resource policy, so we go by the resource that deploys it, or else by its file's name. */
export function isRcp({ kind, attachedTo, isBare, sizeLimit, name }: Policy): boolean {
  if (kind !== "resource") return false;
  const isNamedSo = /(^|[^a-z])rcps?([^a-z]|$)|resource.?control/i.test(name) || name.includes("RCP");
  return attachedTo === ORGANIZATIONS_POLICY || (isBare && sizeLimit === undefined && isNamedSo);
}
