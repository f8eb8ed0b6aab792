import { existsSync } from "node:fs";
import { explainAction, explainPolicy } from "../explain/index.js";
import { EXPLANATION_REPORTERS } from "../reporters/explanation.js";
import { causeOf } from "../support/errors.js";
import { faultsOf, policiesOf } from "../workspace/load.js";
import { loadPaths } from "../workspace/paths.js";
import { openWorkspace } from "../workspace/workspace.js";
import { lintOptionsOf, type AnswerFlags } from "./flags.js";
import { finish, printReport, viewOf } from "./output.js";

export function explainCommand(subjects: string[], flags: AnswerFlags): number {
  const isAction = (subject: string): boolean => /^[\w*?-]+:[\w*?]+$/.test(subject) && !existsSync(subject);
  const paths = subjects.filter((subject) => !isAction(subject));
  const { files, errors } =
    paths.length > 0 ? loadPaths(paths, openWorkspace(lintOptionsOf(flags))) : { files: [], errors: [] as string[] };
  const named = subjects.filter(isAction).flatMap((pattern) => {
    try {
      return explainAction(pattern);
    } catch (error) {
      errors.push(causeOf(error));
      return [];
    }
  });
  const tables = policiesOf(files).map(explainPolicy);
  if (named.length + tables.length > 0)
    printReport(EXPLANATION_REPORTERS[flags.format]({ named, tables }, viewOf(flags)), flags);
  return finish([...errors, ...faultsOf(files)]);
}
