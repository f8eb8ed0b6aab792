import path from "node:path";
import { environmentOf } from "../../diff/regroup/environments.js";
import { hasPolicyExtension, isTerraformFile } from "../../readers/formats.js";
import { collect, groupBy } from "../../support/collections.js";
import { namesIn, textIn, type Tree } from "../../tree/tree.js";
import type { FileChange, Trees } from "./repository.js";

/**
 * Pairs a deleted file with an added one that differs only in whitespace: git sees no rename if the file was reformatted
 * or the new path is untracked. A rename between environments (dev to prod) is split into a deletion and an addition.
 */
export function withMoves(changes: readonly FileChange[], trees: Trees): FileChange[] {
  const essenceOf = (tree: Tree, file: string): string =>
    (hasPolicyExtension(file) && textIn(tree, file).replace(/\s/g, "")) || file;
  const deleted = groupBy(
    changes.filter(({ now }) => !now),
    ({ old = "" }) => essenceOf(trees.old, old),
  );
  const kept = collect(changes, ({ old, now, ...rest }) =>
    now === undefined
      ? undefined
      : {
          ...rest,
          old: old ?? (deleted.size > 0 ? deleted.get(essenceOf(trees.now, now))?.pop()?.old : undefined),
          now,
        },
  );
  return [...kept, ...[...deleted.values()].flat()].flatMap((change) =>
    change.old && change.now && environmentOf(change.old) !== environmentOf(change.now)
      ? [
          { ...change, now: undefined },
          { ...change, old: undefined },
        ]
      : change,
  );
}

/** Maps each moved unit's old path to its new path. A module moved only if it left entirely, for a folder with no module. */
export function movedUnits(changes: readonly FileChange[], trees: Trees): Map<string, string> {
  const isModule = (tree: Tree, folder: string): boolean => namesIn(tree, folder).some(isTerraformFile);
  const moves = collect(changes, ({ old, now }): [string, string][] => {
    if (!old || !now || old === now) return [];
    if (!isTerraformFile(old)) return [[old, now]];
    const [from, to] = [path.dirname(old), path.dirname(now)];
    return isModule(trees.now, from) || isModule(trees.old, to) ? [] : [[from, to]];
  });
  // If two modules were merged into one folder, only the first counts as having moved there.
  const byTarget = groupBy(new Map(moves), ([, to]) => to);
  return new Map([...byTarget.values()].map(([first]) => first));
}
