import { dataReader } from "../data-file.js";
import { readTemplate } from "./template.js";

const MARKS = {
  json: /"(Resources|provider)"/,
  yaml: /\bType["']?\s*:\s*["']?AWS::|\bAWSTemplateFormatVersion\b|^[ \t]*["']?provider["']?\s*:/m,
};

export const cloudFormationReader = dataReader("CloudFormation", MARKS, readTemplate);
