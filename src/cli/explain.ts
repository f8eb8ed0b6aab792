import { explainSubjects } from "../explain/subjects.js";
import { EXPLANATION_REPORTERS } from "../reporters/explanation.js";
import { workspaceOptionsOf, type AnswerFlags } from "./flags.js";
import { finish, printReport, viewOf } from "./output.js";

export function explainCommand(subjects: string[], flags: AnswerFlags): number {
  const { explanation, errors } = explainSubjects(subjects, workspaceOptionsOf(flags));
  if (explanation.named.length + explanation.tables.length > 0)
    printReport(EXPLANATION_REPORTERS[flags.format](explanation, viewOf(flags)), flags);
  return finish(errors);
}
