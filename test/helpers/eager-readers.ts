import * as yamlParser from "../../src/readers/syntax/yaml.js";
import * as moduleReader from "../../src/readers/terraform/read-module.js";
import * as templateParser from "../../src/readers/terraform/template-file.js";

export const yaml = () => yamlParser;
export const terraformModule = () => moduleReader;
export const templateFile = () => templateParser;
