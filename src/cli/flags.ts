// The types of the parsed flags that commander passes to each command.
import type { Severity } from "../../rules/finding.js";
import type { PolicyKind } from "../policy/model.js";
import type { Format } from "../reporters/index.js";
import type { AnswerFormat } from "../reporters/view.js";
import type { TreeOptions, WorkspaceOptions } from "../workspace/workspace.js";
import { guardOf } from "./output-guard.js";
import { showLoad } from "./progress.js";

export interface OutputFlags<F = Format> {
  format: F;
  output?: string;
  verbose?: boolean;
}

export interface InputFlags {
  config?: string | boolean;
  kind?: PolicyKind;
  var?: string[];
  varFile?: string[];
  baseline?: string;
  rule?: string[];
  allowEmpty?: boolean;
}

export interface AnalyzerFlags {
  accessAnalyzer?: boolean;
  region?: string;
  profile?: string;
}

export interface LintFlags extends OutputFlags, InputFlags, AnalyzerFlags {
  failOn: Severity | "never";
}

export type AnswerFlags = OutputFlags<AnswerFormat> & InputFlags;

export type FailOnChange = "gained" | "lost" | "any" | "never";

export function workspaceOptionsOf(flags: InputFlags & Pick<OutputFlags, "output">): WorkspaceOptions & TreeOptions {
  const { config, kind, output, var: vars, varFile: varFiles } = flags;
  const hooks = { onRead: guardOf(output)?.onRead, onLoad: showLoad };
  return { config: config === true ? undefined : config, kind, vars, varFiles, ...hooks };
}
