import { RULES } from "../../rules/index.js";
import { listRules } from "../index.js";
import { unknownRule } from "../workspace/config.js";
import { formatJson } from "../reporters/json.js";
import { columns } from "../reporters/terminal.js";
import { InputError } from "../support/errors.js";
import { readRulePage } from "../support/package.js";
import type { OutputFlags } from "./flags.js";
import { EXIT, printReport } from "./output.js";

export function rulesCommand(id: string | undefined, flags: OutputFlags): number {
  if (id !== undefined && !RULES.some((rule) => rule.id === id)) throw new InputError(unknownRule(id));
  const rules = listRules().filter((rule) => id === undefined || rule.id === id);
  const list = `${columns(rules.map((rule) => [rule.id, rule.severity, rule.description])).join("\n")}\n`;
  printReport(
    flags.format === "json" ? formatJson({ version: 1, rules }) : id === undefined ? list : readRulePage(id),
    flags,
  );
  return EXIT.clean;
}
