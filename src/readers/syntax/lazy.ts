// Most runs need no YAML, so the build makes these modules load on first use. See scripts/defer-imports.ts.
import * as EmbeddedYaml from "./embedded-yaml.js";
import * as Yaml from "./yaml.js";

export const yaml = (): typeof Yaml => Yaml;
export const embeddedYaml = (): typeof EmbeddedYaml => EmbeddedYaml;
