// The answer of `why`, as text, Markdown or JSON.
import type { Statement } from "../policy/model.js";
import { unique } from "../support/collections.js";
import { code, codeList } from "../support/phrases.js";
import { positionOf } from "../support/source.js";
import type { Diagnosis } from "../why/diagnose.js";
import { formatJson } from "./json.js";
import { link, paragraphs } from "./markup.js";
import { colorsOf, wrap } from "./terminal.js";
import type { AnswerReporters } from "./view.js";

function whereIs({ node, sid }: Statement): { file: string; line: number; sid: string | undefined } {
  const { source } = node.span;
  return { file: source.path, line: positionOf(source, node.span.start).line, sid: sid?.written };
}

function places({ statements }: Diagnosis): string {
  return codeList(
    statements.map(whereIs).map(({ file, line }) => `${file}:${line}`),
    5,
  );
}

function subject({ request: { action, resource } }: Diagnosis): string {
  return `${code(action)}${resource === undefined ? "" : ` on ${code(resource)}`}`;
}

function verdict({ decision, reason }: Diagnosis): string {
  return reason ? `${decision} (${reason})` : decision;
}

export const DIAGNOSIS_REPORTERS: AnswerReporters<Diagnosis> = {
  text(diagnosis, view) {
    const { message, help, citations } = diagnosis;
    const notes = Object.entries({ why: message, at: places(diagnosis), help, see: citations[0]?.url ?? "" }).filter(
      ([, body]) => body,
    );
    const lines = notes.map(([label, body]) => `  ${`${label}:`.padEnd(6)}${wrap(body, view.width, " ".repeat(8))}`);
    return `${[colorsOf(view).bold(`${verdict(diagnosis)}: ${subject(diagnosis)}`), ...lines].join("\n")}\n`;
  },
  markdown(diagnosis) {
    const { message, help, citations } = diagnosis;
    const evidence = [places(diagnosis), ...citations.map(link)].filter(Boolean).join(" · ");
    return `${paragraphs([`**${verdict(diagnosis)}:** ${subject(diagnosis)}`, message, `**What to do:** ${help}`, evidence])}\n`;
  },
  json({ decision, reason, request: { action, resource, principal }, statements, message, help, causes, citations }) {
    return formatJson({
      version: 1,
      decision,
      reason,
      request: { action, resource, principal },
      statements: statements.map(whereIs),
      message,
      help,
      dependsOn: causes && unique(causes.map((cause) => cause.reason)),
      causes: causes?.map(({ reason: on, span: { source, start } }) => ({
        dependsOn: on,
        file: source.path,
        line: positionOf(source, start).line,
      })),
      citations,
    });
  },
};
