// Names the units that a review compared, so that its reader knows what "no change" covers.
import path from "node:path";
import type { Sides } from "../diff/index.js";
import { holdsAccess } from "../diff/load-pair.js";
import { isTerraformFile } from "../readers/formats.js";
import { collect, groupBy } from "../support/collections.js";
import { relativePath } from "../support/paths.js";
import { isUnseen, type LoadedFile } from "../workspace/files.js";

/** The units that deploy something and that were read on both sides. A unit that moved is listed once, by its new path. */
export function comparedIn({ old, now, unitName }: Pick<Sides, "old" | "now" | "unitName">, cwd: string): string[] {
  const partsOn = (side: "old" | "now", files: readonly LoadedFile[]): { name: string; part: LoadedFile }[] =>
    files.flatMap((file) => file.parts ?? [file]).map((part) => ({ name: unitName(part.unit, side), part }));
  const deploys = (file: LoadedFile): boolean => holdsAccess(file) || file.deployment.resources.declarations.length > 0;
  const units = groupBy([...partsOn("now", now), ...partsOn("old", old)], ({ name }) => name);
  return collect([...units.values()], (own) => {
    const [parts, { unit }] = [own.map(({ part }) => part), own[0].part];
    if (parts.some(isUnseen) || !parts.some(deploys)) return undefined;
    const isFolder = parts.some(({ absolute }) => isTerraformFile(absolute) && path.dirname(absolute) === unit);
    return (relativePath(cwd, unit) || ".") + (isFolder ? "/" : "");
  });
}
