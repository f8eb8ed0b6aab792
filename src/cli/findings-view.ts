// Builds what reporters need beside the findings: the text of files, their paths in the repository, and suggested edits.
import path from "node:path";
import type { Finding } from "../../rules/finding.js";
import { mayBeRepaired } from "../../rules/repairs.js";
import type { LintResult } from "../lint/outcome.js";
import { settingsFor, type Settings } from "../lint/settings.js";
import { isVisible, type FindingsView } from "../reporters/view.js";
import { memoize } from "../support/collections.js";
import { isOutside, relativePath, STANDARD_INPUT } from "../support/paths.js";
import type { Origin } from "../workspace/discover.js";
import { sourceReader } from "../workspace/load.js";
import type { LintFlags } from "./flags.js";
import { viewOf } from "./output.js";

/** Returns a function from a displayed path to the path from the repository's root, which GitHub and GitLab expect. */
function repositoryNamer({ cwd, tree }: Origin): (file: string) => string {
  return memoize((file) => {
    if (file === STANDARD_INPUT) return file;
    // Use the folder's real path, because git does not track paths that go through a symbolic link.
    const folder = tree.locate(path.resolve(cwd, file, "..")).real;
    const root = tree.repositoryOf(folder);
    const name = root === undefined ? undefined : relativePath(root, path.join(folder, path.basename(file)));
    return name === undefined || isOutside(name) ? file : name;
  });
}

/** Given a `budget`, which caps the text reread for previews, reporters can show `fix`'s edits. That code loads only when needed. */
export async function findingsViewOf(
  flags: LintFlags,
  { findings }: LintResult,
  settings: Settings,
  budget?: "report" | "review",
): Promise<FindingsView> {
  const view = { ...viewOf(flags), sourceOf: sourceReader(settings), pathInRepository: repositoryNamer(settings) };
  const hasEdit = (finding: Finding): boolean =>
    isVisible(finding, view) && mayBeRepaired(finding, settingsFor(settings, finding.place.file).config.fix ?? {});
  if (!budget || !findings.some(hasEdit)) return view;
  const { previewer, PREVIEW_BUDGETS } = await import("../fix/preview.js");
  return { ...view, editFor: previewer(settings, PREVIEW_BUDGETS[budget]) };
}
