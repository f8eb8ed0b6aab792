// The edit for one finding, for reports and editors to show.
import path from "node:path";
import { structuredPatch } from "diff";
import type { Detection } from "../lint/detection.js";
import type { Settings } from "../lint/settings.js";
import { DISK, type Store } from "../lint/store.js";
import { missingValues } from "../policy/repairs.js";
import type { Replacement } from "../reporters/view.js";
import { memoizeWeakly } from "../support/collections.js";
import type { Source } from "../support/source.js";
import { draftOf } from "./draft.js";
import { repair } from "./repair.js";

/** Each edit is checked by reading its file again, so a long report works out only its first few. */
const MAX_PREVIEWS = 30;

/** The whole text of the file with one finding repaired, where the configuration has the values for it. */
export function editor(settings: Settings, store: Store = DISK): (detection: Detection) => string | undefined {
  const values = settings.config.fix ?? {};
  const draftFor = memoizeWeakly((source: Source) =>
    draftOf({ path: source.path, absolute: path.resolve(settings.cwd, source.path) }, source.text, settings, store),
  );
  let count = 0;
  return (detection) => {
    if (!detection.repair || missingValues(detection.repair, values).length > 0 || ++count > MAX_PREVIEWS)
      return undefined;
    const result = repair(draftFor(detection.source), detection, { settings, store, values });
    return typeof result === "string" ? undefined : result.draft.file.source.text;
  };
}

function replacementsOf(before: string, after: string): Replacement[] {
  return structuredPatch("", "", before, after, "", "", { context: 0 }).hunks.map(({ oldStart, lines }) => {
    const marked = (mark: string): string[] =>
      lines.filter((line) => line.startsWith(mark)).map((line) => line.slice(1).replace(/\r$/, ""));
    return { line: oldStart, before: marked("-"), after: marked("+") };
  });
}

export function previewer(settings: Settings, store?: Store): (detection: Detection) => Replacement[] | undefined {
  const edit = editor(settings, store);
  return memoizeWeakly((detection) => {
    const text = edit(detection);
    return text === undefined ? undefined : replacementsOf(detection.source.text, text);
  });
}
