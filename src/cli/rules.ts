// `policy-lint rules`: lists the rules, or prints one rule's page.
import { asProse } from "../../rules/house/messages.js";
import { RULES } from "../../rules/index.js";
import { configuredRules, type ConfiguredRule } from "../lint/configured-rules.js";
import { formatJson } from "../reporters/json.js";
import { fenced, paragraphs } from "../reporters/markup.js";
import { columns } from "../reporters/terminal.js";
import { InputError } from "../support/errors.js";
import { readRulePage } from "../support/package.js";
import { unknownRule } from "../workspace/config.js";
import { openWorkspace } from "../workspace/workspace.js";
import { workspaceOptionsOf, type InputFlags, type OutputFlags } from "./flags.js";
import { EXIT, printReport } from "./output.js";

/** A house rule or an expectation has no page in the manual, so one is made from its settings. */
function ownPage({ id, description, data }: ConfiguredRule): string {
  const definition = fenced("json", [formatJson(data).trimEnd()]);
  return `${paragraphs([`# ${id}`, `${description}.`, asProse(data.reason), definition])}\n`;
}

export function rulesCommand(id: string | undefined, flags: OutputFlags & InputFlags): number {
  const { config } = openWorkspace(workspaceOptionsOf(flags));
  const configured = configuredRules(config);
  const rules = [...RULES, ...configured]
    .filter((rule) => id === undefined || rule.id === id)
    .map((rule) => ({ id: rule.id, description: rule.description, severity: rule.severity }));
  if (id !== undefined && rules.length === 0) throw new InputError(unknownRule(config, id));
  const list = `${columns(rules.map((rule) => [rule.id, rule.severity, rule.description])).join("\n")}\n`;
  const own = configured.find((rule) => rule.id === id);
  const page = (): string => (id === undefined ? list : own ? ownPage(own) : readRulePage(id));
  printReport(flags.format === "json" ? formatJson({ version: 1, rules }) : page(), flags);
  return EXIT.clean;
}
