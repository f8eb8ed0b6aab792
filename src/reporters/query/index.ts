// Formats the answer to a query.
import type { QueryReport } from "../../query/report.js";
import { formatJson } from "../json.js";
import type { AnswerFormat, View } from "../view.js";
import { outlineOf } from "./outline.js";
import { asMarkdown, asText } from "./text.js";

export type QueryFormat = AnswerFormat | "html";

export async function formatQuery(report: QueryReport, format: QueryFormat, view: View): Promise<string> {
  if (format === "html") return (await import("./html.js")).queryPage(report);
  if (format === "json") return formatJson(report);
  return (format === "text" ? asText : asMarkdown)(outlineOf(report, view), view);
}
