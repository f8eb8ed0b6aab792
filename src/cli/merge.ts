import { canBeSplit, mergeInputs } from "../merge/index.js";
import { loadInputs } from "../merge/inputs.js";
import { InputError } from "../support/errors.js";
import { grouped } from "../support/phrases.js";
import { ruleSetting } from "../workspace/config.js";
import { openWorkspace } from "../workspace/workspace.js";
import { workspaceOptionsOf, type InputFlags } from "./flags.js";
import { checkUnedited, writeParts } from "./merge-parts.js";
import { finish, printNotice, printReport } from "./output.js";

interface MergeFlags extends InputFlags {
  split?: boolean;
  output?: string;
}

export async function mergeCommand(paths: string[], flags: MergeFlags): Promise<number> {
  const { split = false, output } = flags;
  if (split && output === undefined) throw new InputError("--split needs --output FOLDER.");
  const [options, read] = [workspaceOptionsOf(flags), new Set<string>()];
  const workspace = openWorkspace(split ? { ...options, onRead: (file) => read.add(file) } : options);
  const { kind, inputs, notices, omissions, errors } = loadInputs(paths, workspace);
  if (errors.length > 0) return finish(errors);
  const limits = ruleSetting(workspace.config, "policy-size").options;
  const merged = mergeInputs(inputs, { kind, splits: split, limits });
  if ("errors" in merged) return finish(merged.errors);
  const { parts, limit } = merged;
  if (!split && output !== undefined) checkUnedited(output);
  if (split && output !== undefined) await writeParts(merged, output, read);
  else printReport(parts[0]?.text ?? "", flags);
  for (const notice of notices) printNotice(notice);
  const size = parts[0]?.size ?? 0;
  if (limit && size > limit.characters)
    printNotice(
      `the result has ${grouped(size)} characters, over the limit of ${grouped(limit.characters)} for ${limit.of}.${canBeSplit(kind) ? " Pass `--split --output FOLDER` to get several that fit." : ""}`,
    );
  return finish(omissions);
}
