// Most runs need no Terraform, so the build makes these modules load on first use. See scripts/defer-imports.ts.
import * as Plan from "./plan.js";
import * as TerraformModule from "./read-module.js";

export const terraformModule = (): typeof TerraformModule => TerraformModule;
export const plan = (): typeof Plan => Plan;
