import path from "node:path";
import { hasChange } from "../diff/changes.js";
import { diffFiles, type Sides } from "../diff/index.js";
import { mentionsRbac } from "../readers/formats.js";
import { CHANGE_REPORTERS } from "../reporters/changes.js";
import { InputError } from "../support/errors.js";
import { relativePath } from "../support/paths.js";
import { faultsOf, type LoadedFile } from "../workspace/load.js";
import { loadPaths } from "../workspace/paths.js";
import { openWorkspace, type Workspace } from "../workspace/workspace.js";
import { lintOptionsOf, type AnswerFlags, type FailOnChange } from "./flags.js";
import { finish, printReport, viewOf } from "./output.js";

type Compared = Sides & { readonly errors: readonly string[] };

function loadPair(paths: readonly string[], workspace: Workspace): Compared {
  const [oldPath, newPath] = paths;
  if (oldPath === undefined || newPath === undefined || paths.length > 2)
    throw new InputError("diff needs OLD and NEW, or --base REF.");
  const [old, now] = [loadPaths([oldPath], workspace, true), loadPaths([newPath], workspace, true)];
  const isComparable = ({ status, attachments, roles, source }: LoadedFile): boolean =>
    status === "linted" || attachments.length + roles.length > 0 || mentionsRbac(source);
  const errors = [...old.errors, ...now.errors];
  if (errors.length === 0 && ![...old.files, ...now.files].some(isComparable))
    errors.push(`no policy or Kubernetes role found in ${oldPath} or ${newPath}.`);
  const oldFiles = new Set(old.files);
  const nameOf = (file: LoadedFile): string =>
    relativePath(path.resolve(workspace.cwd, oldFiles.has(file) ? oldPath : newPath), file.absolute) ||
    path.basename(file.absolute);
  return { old: old.files, now: now.files, nameOf, isPair: true, errors };
}

async function loadSince(base: string, paths: readonly string[], workspace: Workspace): Promise<Compared> {
  const [{ Repository }, { readChangeSet }] = await Promise.all([
    import("../review/repository.js"),
    import("../review/change-set.js"),
  ]);
  return readChangeSet(new Repository(workspace.cwd), base, paths, workspace);
}

export async function diffCommand(
  paths: string[],
  flags: AnswerFlags & { base?: string; failOnChange: FailOnChange },
): Promise<number> {
  const workspace = openWorkspace(lintOptionsOf(flags));
  const sides = flags.base === undefined ? loadPair(paths, workspace) : await loadSince(flags.base, paths, workspace);
  const { diff, errors } = await diffFiles(sides);
  const allErrors = [...sides.errors, ...faultsOf([...sides.old, ...sides.now]), ...errors];
  // "No change" must not be the last word on a comparison that could not be made.
  if (allErrors.length === 0 || hasChange(diff, "any") || flags.format === "json")
    printReport(CHANGE_REPORTERS[flags.format](diff, viewOf(flags)), flags);
  return finish(allErrors, hasChange(diff, flags.failOnChange));
}
