// Warns of globs in `houseRules`, `overrides` and `families` that match no file, and so silently have no effect.
import path from "node:path";
import { itemsOf, valueAt, type Node } from "../policy/tree.js";
import { collect } from "../support/collections.js";
import { unlessUnreadable } from "../support/errors.js";
import { code } from "../support/phrases.js";
import { formatPlace, placeOf } from "../support/source.js";
import { matchesAny } from "./config.js";
import { isInForeignFolder } from "./discover.js";
import { plainGlob } from "./families.js";
import type { Workspace } from "./workspace.js";

/** Whether any file or folder matches `glob`. The search starts in the folder before the glob's first wildcard. */
function matchesSomething({ config, tree }: Workspace, glob: string): boolean {
  const base = path.dirname(`${glob.replace(/[*?[{(\\].*/s, "")}x`);
  const search = (folder: string): boolean =>
    (unlessUnreadable(() => tree.entries(folder)) ?? []).some((entry) => {
      const child = path.join(folder, entry.name);
      return (
        matchesAny(config, [glob], child) ||
        (entry.kind === "folder" && !isInForeignFolder(entry.name) && search(child))
      );
    });
  return search(path.join(config.folder, base));
}

function noticesOn(
  workspace: Workspace,
  list: Node | undefined,
  owner: string,
  read = (glob: string) => glob,
): string[] {
  const globs = collect(itemsOf(list), (item) => (item.kind === "string" ? item : undefined));
  const including = globs.filter(({ written }) => !written.startsWith("!"));
  const placed = ({ span }: Node, text: string): string => `${formatPlace(placeOf(span))}: ${text}`;
  if (globs[0] && including.length === 0)
    return [placed(globs[0], `${owner} has only globs that take files out, so it matches none. Put \`**\` first.`)];
  return including
    .filter(({ written }) => !matchesSomething(workspace, read(written)))
    .map((glob) =>
      placed(glob, `${code(glob.written)}, in ${owner}, matches no file. Globs start at the configuration's folder.`),
    );
}

/** A notice for each configured glob that matches nothing. Searches the whole tree, since a run may lint only a few files. */
export function idleGlobNotices(workspace: Workspace): string[] {
  const { config } = workspace;
  const root = config.file?.root;
  if (!root) return [];
  return [
    ...itemsOf(valueAt(root, "houseRules")).flatMap((rule, index) =>
      noticesOn(workspace, valueAt(rule, "files"), code(config.house?.[index]?.id ?? "")),
    ),
    ...itemsOf(valueAt(root, "overrides")).flatMap((each) =>
      noticesOn(workspace, valueAt(each, "files"), "an override"),
    ),
    ...noticesOn(workspace, valueAt(root, "families"), "`families`", plainGlob),
  ];
}
