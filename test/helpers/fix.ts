import { fixInputs } from "../../src/fix/fix-inputs.js";
import { resolveSettings } from "../../src/lint/settings.js";
import { withTexts } from "../../src/tree/tree.js";
import { inputFor } from "../../src/workspace/discover.js";

export const VALUES = {
  passedToService: ["ec2.amazonaws.com"],
  viaService: ["ec2.*.amazonaws.com"],
  tag: { team: "blue" },
};
export const FLAGS = "--passed-to-service ec2.amazonaws.com --via-service ec2.*.amazonaws.com --tag cluster=blue";

/** Repairs one text, in memory. */
export function fix(
  text,
  path = "p.json",
  { widens = true, infers = false, includesInfo = false, values = VALUES, cwd = "/nowhere" } = {},
) {
  const settings = resolveSettings({ config: false, cwd });
  const input = inputFor(settings.cwd, path);
  const tree = withTexts(settings.tree, new Map([[input.absolute, text]]));
  const [result] = fixInputs([input], { ...settings, tree }, { values, widens, infers, includesInfo }).fixes;
  return { result, text: result.after.file.source.text, reasons: result.left.map(({ reason }) => reason) };
}
