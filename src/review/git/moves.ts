// Which files and modules of the base are which of today's. A module or template is a place, and so is an environment.
import path from "node:path";
import { environmentOf } from "../../diff/regroup/environments.js";
import { hasPolicyExtension, isTerraformFile } from "../../readers/formats.js";
import { collect, groupBy } from "../../support/collections.js";
import { namesIn, textIn, type Tree } from "../../tree/tree.js";
import type { FileChange, Trees } from "./repository.js";

/** Git sees no rename where a file was also reformatted, or where its new name is not yet tracked. */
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

/** By the old file or folder. A module has moved only if nothing is left of it, and none was where it is now. */
export function movedUnits(changes: readonly FileChange[], trees: Trees): Map<string, string> {
  const isModule = (tree: Tree, folder: string): boolean => namesIn(tree, folder).some(isTerraformFile);
  const moves = collect(changes, ({ old, now }): [string, string][] => {
    if (!old || !now || old === now) return [];
    if (!isTerraformFile(old)) return [[old, now]];
    const [from, to] = [path.dirname(old), path.dirname(now)];
    return isModule(trees.now, from) || isModule(trees.old, to) ? [] : [[from, to]];
  });
  // Two modules that become one are not each the same as it.
  const byTarget = groupBy(new Map(moves), ([, to]) => to);
  return new Map([...byTarget.values()].map(([first]) => first));
}
