// `policy-lint explain`: prints the resource types and condition keys that can limit an action.
import { explainSubjects } from "../explain/subjects.js";
import { EXPLANATION_REPORTERS } from "../reporters/explanation.js";
import { workspaceOptionsOf, type AnswerFlags } from "./flags.js";
import { finish, printNotice, printReport, viewOf } from "./output.js";

export function explainCommand(subjects: string[], flags: AnswerFlags & { in?: string[] }): number {
  const { explanation, errors, notices } = explainSubjects(subjects, workspaceOptionsOf(flags), flags.in);
  if (explanation.named.length + explanation.tables.length > 0)
    printReport(EXPLANATION_REPORTERS[flags.format](explanation, viewOf(flags)), flags);
  for (const notice of notices) printNotice(notice);
  return finish(errors);
}
