// Edits are planned and checked without the values of `--var`, so that none is written and each suits every deployment.
// The values only decide which findings there are to repair.
import type { Settings } from "../../lint/settings.js";
import { memoizeWeakly } from "../../support/collections.js";
import { draftOf, textsOf, type Draft } from "./draft.js";
import type { Scope } from "../scope.js";

export function withoutValues(settings: Settings): Settings {
  return settings.given ? { ...settings, given: undefined } : settings;
}

/** The draft that edits start from, and how any draft reads with the values. */
export function draftsOf(scope: Scope, settings: Settings): { first: Draft; withValues: (draft: Draft) => Draft } {
  if (!settings.given) return { first: draftOf(scope, new Map(), settings), withValues: (draft) => draft };
  return {
    first: draftOf(scope, textsOf(scope.files), withoutValues(settings)),
    withValues: memoizeWeakly((draft) =>
      draftOf(scope, textsOf([...draft.values()].map(({ file }) => file)), settings),
    ),
  };
}
