import type { Detection } from "../lint/detection.js";
import type { Settings } from "../lint/settings.js";
import type { Store } from "../workspace/store.js";
import { missingValues } from "../../rules/repairs.js";
import { isVisible, type View } from "../reporters/view.js";

/** Lets a report show the edits that `fix` would make. Their code is loaded only when there is one to show. */
export async function withEdits(
  view: View,
  detections: readonly Detection[],
  settings: Settings,
  store?: Store,
): Promise<View> {
  const hasEdit = detections.some(
    (detection) =>
      detection.repair &&
      isVisible(detection, view) &&
      missingValues(detection.repair, settings.config.fix ?? {}).length === 0,
  );
  if (!hasEdit) return view;
  const { previewer, PREVIEW_BUDGETS } = await import("../fix/preview.js");
  return { ...view, editFor: previewer(settings, store, store ? PREVIEW_BUDGETS.review : PREVIEW_BUDGETS.report) };
}
