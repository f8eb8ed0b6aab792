// Writes JSON output, for the lint report and for every other command.
import { toReport } from "../lint/report.js";
import type { Reporter } from "./view.js";

/** Pretty-prints JSON, and also escapes characters that JSON allows but that a terminal or a CI log would act on. */
export function formatJson(value: unknown): string {
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${JSON.stringify(value, null, 2).replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069]|#(?=#\[)/g, escape)}\n`;
}

export const json: Reporter = (outcome) => formatJson(toReport(outcome));
