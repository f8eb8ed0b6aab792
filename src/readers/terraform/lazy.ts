// Most runs read no Terraform, so the build makes the modules below load on first use. See scripts/defer-imports.ts.
import * as Plan from "./plan.js";
import * as TerraformModule from "./read-module.js";

export const terraformModule = (): typeof TerraformModule => TerraformModule;
export const plan = (): typeof Plan => Plan;
