// `policy-lint rules`: lists the rules, or prints one rule's page.
import { asProse } from "../../rules/house/messages.js";
import { RULES } from "../../rules/index.js";
import { formatJson } from "../reporters/json.js";
import { fenced, paragraphs } from "../reporters/markup.js";
import { columns } from "../reporters/terminal.js";
import { InputError } from "../support/errors.js";
import { readRulePage } from "../support/package.js";
import { unknownRule, type HouseRule } from "../workspace/config.js";
import { openWorkspace } from "../workspace/workspace.js";
import { workspaceOptionsOf, type InputFlags, type OutputFlags } from "./flags.js";
import { EXIT, printReport } from "./output.js";

/** A user's own rule, from `houseRules` in the configuration, has no page in the manual, so one is made from its settings. */
function housePage({ id, description, data }: HouseRule): string {
  const definition = fenced("json", [formatJson(data).trimEnd()]);
  return `${paragraphs([`# ${id}`, `${description}.`, asProse(data.reason), definition])}\n`;
}

export function rulesCommand(id: string | undefined, flags: OutputFlags & InputFlags): number {
  const { config } = openWorkspace(workspaceOptionsOf(flags));
  const { house = [] } = config;
  const rules = [...RULES, ...house]
    .filter((rule) => id === undefined || rule.id === id)
    .map((rule) => ({ id: rule.id, description: rule.description, severity: rule.severity }));
  if (id !== undefined && rules.length === 0) throw new InputError(unknownRule(config, id));
  const list = `${columns(rules.map((rule) => [rule.id, rule.severity, rule.description])).join("\n")}\n`;
  const own = house.find((rule) => rule.id === id);
  const page = (): string => (id === undefined ? list : own ? housePage(own) : readRulePage(id));
  printReport(flags.format === "json" ? formatJson({ version: 1, rules }) : page(), flags);
  return EXIT.clean;
}
