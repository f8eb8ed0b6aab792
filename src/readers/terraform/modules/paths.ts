import { UNKNOWN } from "../../../support/masks.js";
import type { Span } from "../../../support/source.js";
import { knownText, unknownAt, type Value } from "../values.js";

const FOLDER = "path.cwd";

/** The absolute path of the unit's folder, as `path.cwd` gives it. It depends on the checkout, and so is unknown. */
export function unitFolder(span: Span): Value {
  return unknownAt(span, { refersTo: { address: FOLDER, type: undefined, attribute: undefined } });
}

/** The file path in `value`, if known. `${path.cwd}/a.json` counts as known, and gives `./a.json`. */
export function knownPath(value: Value | undefined): string | undefined {
  if (value?.kind !== "string" || value.unknowns.length !== 1) return knownText(value);
  const isFromFolder = value.masked.startsWith(UNKNOWN) && value.unknowns[0]?.refersTo?.address === FOLDER;
  return isFromFolder ? `.${value.masked.slice(1)}` : undefined;
}
