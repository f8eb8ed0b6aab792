// Compares what resources say about access outside any policy: the roles that they run as, and settings such as an ACL.
import type { Derivation } from "../../policy/derivation.js";
import { derivationOf } from "../../policy/derive.js";
import { mergeDiffs, type AccessDiff } from "../changes.js";
import type { Context } from "../pairing.js";
import type { Side } from "../side.js";
import { compareGrants, grantInputsIn } from "./grants.js";
import { compareNames, nameValuesIn } from "./names.js";
import { roleSettingsIn } from "./role-uses.js";
import { compareSettings, settingValuesIn } from "./settings.js";
import { compareWorkloads } from "./workloads.js";

export function compareResources(context: Context): AccessDiff {
  const uncertain = [...compareSettings(context), ...compareGrants(context), ...compareNames(context)];
  return mergeDiffs([compareWorkloads(context), { uncertain }]);
}

/** The expressions that `compareResources` compares, so that a change to a variable in one of them is noticed. */
export function resourceInputsOf(side: Side): Derivation[] {
  const values = [...roleSettingsIn(side).map(({ value }) => value), ...settingValuesIn(side), ...nameValuesIn(side)];
  return [...values.map(derivationOf), ...grantInputsIn(side)];
}
