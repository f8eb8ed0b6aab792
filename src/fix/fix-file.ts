// Repairs one file until nothing more can be done, in memory.
import { SEVERITIES } from "../../rules/rule.js";
import type { Detection } from "../lint/detection.js";
import type { LoadedFile } from "../workspace/load.js";
import { addsAccess } from "../../rules/repairs.js";
import { draftOf, type Draft } from "./draft.js";
import { repair, type Repaired, type Workshop } from "./repair.js";

export interface Choices {
  readonly widens: boolean;
  readonly includesInfo: boolean;
}

export interface Left {
  readonly detection: Detection;
  readonly reason: string;
}

export interface FileFix {
  readonly before: Draft;
  readonly after: Draft;
  readonly repaired: readonly Repaired[];
  readonly left: readonly Left[];
}

/** Errors come first and tags last, so that room under the size limit goes to what matters most. */
function urgency({ severity, repair: wanted }: Detection): number {
  const isGuard = wanted?.kind === "passed-to-service" || wanted?.kind === "grant-guards";
  return 3 * SEVERITIES.indexOf(severity) + (isGuard ? 0 : wanted?.kind === "tag-condition" ? 2 : 1);
}

export function fixFile(file: LoadedFile, workshop: Workshop, { widens, includesInfo }: Choices): FileFix {
  const before = draftOf(file, file.source.text, workshop.settings, workshop.store);
  const repaired: Repaired[] = [];
  // Every repair moves what follows it, so each starts from a fresh reading. Each removes a finding, so this ends.
  for (let draft = before, skipped = 0, isSettled = true; ;) {
    const queue = draft.reported
      .filter(({ severity }) => includesInfo || severity !== "info")
      .toSorted((a, b) => urgency(a) - urgency(b));
    const left: Left[] = [];
    const done = repaired.length;
    for (const detection of queue.slice(skipped)) {
      const isHeldBack = detection.repair && addsAccess(detection.repair) && !widens;
      const result = isHeldBack ? "the repair adds access, which needs `--widen`" : repair(draft, detection, workshop);
      if (typeof result === "string") {
        left.push({ detection, reason: result });
        continue;
      }
      repaired.push(result);
      [draft, skipped, isSettled] = [result.draft, skipped + left.length, false];
      break;
    }
    if (repaired.length > done) continue;
    if (isSettled) return { before, after: draft, repaired, left };
    // One repair may have made room for another that was passed over.
    [skipped, isSettled] = [0, true];
  }
}
