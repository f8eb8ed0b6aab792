// Most runs read no YAML, so the build makes the YAML parser load on first use. See scripts/defer-imports.ts.
import * as EmbeddedYaml from "./embedded-yaml.js";
import * as Yaml from "./yaml.js";

export const yaml = (): typeof Yaml => Yaml;
export const embeddedYaml = (): typeof EmbeddedYaml => EmbeddedYaml;
