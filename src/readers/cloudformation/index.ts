// CloudFormation, SAM and the Serverless Framework.
import { hasMarks, readDataFile } from "../data-file.js";
import type { Reader } from "../reader.js";
import { readTemplate } from "./template.js";

const MARKS = {
  json: /"(Resources|provider)"/,
  yaml: /^\s*["']?Type["']?\s*:\s*["']?AWS::|\{.*Type: *["']?AWS::|^["']?AWSTemplateFormatVersion["']?\s*:|^provider:/m,
};

export const cloudFormationReader: Reader = {
  name: "CloudFormation",
  isOwn: (source) => hasMarks(source, MARKS),
  read: (unit) => readDataFile(unit, readTemplate),
};
