// Runs `explain` on its command-line arguments, each of which is an action such as `s3:Get*` or a path.
import { existsSync } from "node:fs";
import { withPools } from "../deployment/pool.js";
import { findAction } from "../reference/aws/actions.js";
import { collect, unique } from "../support/collections.js";
import { causeOf } from "../support/errors.js";
import { faultsOf, policiesOf } from "../workspace/load.js";
import { loadPaths } from "../workspace/paths.js";
import { openWorkspace, type TreeOptions, type Workspace, type WorkspaceOptions } from "../workspace/workspace.js";
import { explainAction, explainPolicy, type Explanation } from "./index.js";
import { patternsOf, usesOfEach, type Precedent } from "./precedent.js";

const MAX_UNUSED = 5;

function isAction(subject: string): boolean {
  return /^[\w*?-]+:[\w*?]+$/.test(subject) && !existsSync(subject);
}

/** Finds how the policies under `paths` grant the actions `ids`. A policy that does not parse is skipped with a notice. */
function precedentsIn(
  paths: readonly string[],
  ids: readonly string[],
  workspace: Workspace,
): { precedents: Precedent[]; errors: string[]; notices: string[] } {
  const { files, errors } = loadPaths(paths, workspace);
  const uses = [...usesOfEach(files, unique(collect(ids, findAction)))];
  // Report "nothing grants this action" only for a few actions (a wildcard has too many), and only if all paths were read.
  const precedents = uses
    .filter(([, own]) => own.length > 0 || (uses.length <= MAX_UNUSED && errors.length === 0))
    .map(([action, own]) => ({ action, patterns: patternsOf(own, workspace.config) }));
  return { precedents, errors, notices: faultsOf(files).map((fault) => `${fault} It was left out.`) };
}

/** `within` has the `--in` paths, whose policies show how an action is granted today. With no paths, no configuration is read. */
export function explainSubjects(
  subjects: readonly string[],
  options: WorkspaceOptions & TreeOptions,
  within: readonly string[] = [],
): { explanation: Explanation; errors: string[]; notices: string[] } {
  const paths = subjects.filter((subject) => !isAction(subject));
  const { files, errors, pools } =
    paths.length > 0 ? loadPaths(paths, openWorkspace(options)) : { files: [], errors: [] as string[], pools: [] };
  if (paths.length + within.length === 0 && (options.vars ?? options.varFiles))
    errors.push("--var and --var-file give values to the policies in files, and no file was named.");
  const named = subjects.filter(isAction).flatMap((pattern) => {
    try {
      return explainAction(pattern);
    } catch (error) {
      errors.push(causeOf(error));
      return [];
    }
  });
  const tables = withPools(policiesOf(files), pools).map(explainPolicy);
  const ids = [...named, ...tables.flatMap(({ actions }) => actions)].map(({ action }) => action);
  const found = within.length > 0 ? precedentsIn(within, ids, openWorkspace(options)) : undefined;
  return {
    explanation: { named, tables, precedents: found?.precedents },
    errors: [...errors, ...faultsOf(files), ...(found?.errors ?? [])],
    notices: found?.notices ?? [],
  };
}
