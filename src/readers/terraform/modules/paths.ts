// Paths are from the unit's folder. What that folder is called depends on the checkout, and so is unknown.
import { UNKNOWN } from "../../../support/masks.js";
import type { Span } from "../../../support/source.js";
import { knownText, unknownAt, type Value } from "../values.js";

const FOLDER = "path.cwd";

export function unitFolder(span: Span): Value {
  return unknownAt(span, { refersTo: { address: FOLDER, type: undefined, attribute: undefined } });
}

export function knownPath(value: Value | undefined): string | undefined {
  if (value?.kind !== "string" || value.unknowns.length !== 1) return knownText(value);
  const isFromFolder = value.masked.startsWith(UNKNOWN) && value.unknowns[0]?.refersTo?.address === FOLDER;
  return isFromFolder ? `.${value.masked.slice(1)}` : undefined;
}
