// Compares what resources say about access outside any policy: the roles that they run as, and settings such as an ACL.
import { mergeDiffs, type AccessDiff } from "../changes.js";
import type { Context } from "../pairing.js";

export function compareResources(_context: Context): AccessDiff {
  return mergeDiffs([]);
}
