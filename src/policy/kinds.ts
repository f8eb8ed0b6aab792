import { ORGANIZATIONS_POLICY } from "../reference/organizations.js";
import type { Policy } from "./model.js";

/** A resource control policy has the grammar of a resource policy. What deploys it says that it is one, or else its file's name. */
export function isRcp({ kind, attachedTo, isBare, sizeLimit, name }: Policy): boolean {
  if (kind !== "resource") return false;
  const isNamedSo = /(^|[^a-z])rcps?([^a-z]|$)|resource.?control/i.test(name) || name.includes("RCP");
  return attachedTo === ORGANIZATIONS_POLICY || (isBare && sizeLimit === undefined && isNamedSo);
}
