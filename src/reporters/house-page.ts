// A house rule has no page in the manual, so one is made from the configuration.
import { asProse } from "../../rules/house/messages.js";
import type { HouseRule } from "../workspace/house-rules.js";
import { formatJson } from "./json.js";
import { fenced, paragraphs } from "./markup.js";

export function housePage({ id, description, data }: HouseRule): string {
  const definition = fenced("json", [formatJson(data).trimEnd()]);
  return `${paragraphs([`# ${id}`, `${description}.`, asProse(data.reason), definition])}\n`;
}
