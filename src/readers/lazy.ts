// Readers that most runs do not need. `require` loads them, because reading is synchronous.
import { load } from "../support/package.js";
import type * as Terraform from "./terraform/index.js";
import type * as Yaml from "./yaml.js";

export const yaml = (): typeof Yaml => load("../readers/yaml.js") as typeof Yaml;
export const terraform = (): typeof Terraform => load("../readers/terraform/index.js") as typeof Terraform;
