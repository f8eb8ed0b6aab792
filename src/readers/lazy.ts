// Most runs need no HCL, so the build makes these modules load on first use. See scripts/defer-imports.ts.
import * as TemplateFile from "./terraform/template-file.js";
import * as VariablesFile from "./terraform/variables-file.js";

export const templateFile = (): typeof TemplateFile => TemplateFile;
export const variablesFile = (): typeof VariablesFile => VariablesFile;
