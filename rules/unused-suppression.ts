import type { Rule } from "./rule.js";

/** The runner reports this one, since only it knows what each suppression matched. */
export const UNUSED_SUPPRESSION: Omit<Rule, "check"> = {
  id: "unused-suppression",
  description: "A suppression or baseline entry no longer matches anything",
  severity: "info",
};
