import path from "node:path";
import { diffFiles } from "../../src/diff/index.js";
import { readChangeSet } from "../../src/review/change-set.js";
import { openVersions } from "../../src/review/git/repository.js";
import { relativePath } from "../../src/support/paths.js";
import { loadPaths } from "../../src/workspace/paths.js";
import { openWorkspace } from "../../src/workspace/workspace.js";
import { project, repository } from "./project.js";

/** Compares two sets of files as two commits, without the cost of git or of a process. */
export async function betweenCommits(old, now) {
  const folders = { old: project(old).cwd, now: project(now).cwd };
  const load = (usesDefaults) =>
    Object.fromEntries(
      Object.entries(folders).map(([side, cwd]) => [
        side,
        loadPaths([], { ...openWorkspace({ cwd, config: false }), usesDefaults }).files,
      ]),
    );
  const unitName = (unit, side) => relativePath(folders[side], path.resolve(unit)) || ".";
  return (await diffFiles({ ...load(false), unitName, underDefaults: () => load(true) })).diff;
}

/** What a review says of access, once `change` has edited a repository of these files. */
export async function reviewed(files, change) {
  const repo = repository(files);
  change(repo);
  const workspace = openWorkspace({ cwd: repo.cwd, config: false });
  return (await diffFiles(readChangeSet(openVersions("main", { cwd: repo.cwd }), [], workspace))).diff;
}

/** Replaces some text in one file. */
export const editing = (file, before, after) => (repo) => {
  if (!repo.read(file).includes(before)) throw new Error(`${file} lacks ${before}`);
  repo.write({ [file]: repo.read(file).replace(before, after) });
};

/** Each result in a few words. */
export function resultsOf({ changes, attachments, boundaries, memberships, presence, uncertain = [] }) {
  return [
    ...changes.map(({ change, policy, actions }) => `${change} ${policy} ${actions.length > 3 ? "many" : actions}`),
    ...attachments.map(({ change, role, policyArn }) => `${change} ${role} ${policyArn.split("/").at(-1)}`),
    ...boundaries.map(({ change, role }) => `${change} ${role} boundary`),
    ...memberships.map(({ change, role, group }) => `${change} ${role} in ${group}`),
    ...presence.map(({ change, role }) => `${change} ${role} presence`),
    ...uncertain.map(({ file, line }) => `uncertain ${file}:${line}`),
  ].sort();
}
