// Describes the risk of adding a permission. Used in a finding's help, when `fix` refuses an edit, and by `why`.
import type { Hazard } from "./hazards.js";
import { nameOf } from "../../src/policy/describe.js";
import { code, codeList } from "../../src/support/phrases.js";
import { powerOf } from "../privilege-escalation/index.js";

/** Describes the risk in a phrase that follows "That would", such as "let the holder raise its own rights: ...". */
export function sayHazard(hazard: Hazard): string {
  const action = code(hazard.action);
  if (hazard.kind === "escalation")
    return `let the holder raise its own rights: with ${action} it could ${powerOf(hazard.outcome)}`;
  const guard = `the guard on ${codeList(hazard.keys, 2)} in ${nameOf(hazard.guarded)}`;
  return hazard.kind === "voided"
    ? `void ${guard}, since one \`Allow\` of ${action} without the guard is enough`
    : `void ${guard}, since with ${action} the holder could change that tag`;
}
