import * as terraformReader from "../../src/readers/terraform/index.js";
import * as yamlReader from "../../src/readers/yaml.js";

export const yaml = () => yamlReader;
export const terraform = () => terraformReader;
