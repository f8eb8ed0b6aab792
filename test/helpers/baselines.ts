import { lint } from "../../src/index.js";
import { recordBaseline } from "../../src/lint/baseline/record.js";
import { resolveSettings } from "../../src/lint/settings.js";
import { project } from "./project.js";

export const BASELINE = "policy-lint.baseline.json";

/** A project whose findings are all in its baseline. `shown` lints it, after writing some files. */
export async function recorded(files) {
  const made = project(files);
  await recordBaseline([], { settings: resolveSettings({ cwd: made.cwd }, true) });
  const shown = (changes = {}, options = {}) => {
    made.write(changes);
    return lint([], { cwd: made.cwd, ...options }).findings;
  };
  return { ...made, shown, entries: () => JSON.parse(made.read(BASELINE)).findings };
}
