import { memoizeLast } from "../support/collections.js";
import type { Source } from "../support/source.js";

export type Format = "json" | "yaml" | "terraform" | "template";

const EXTENSIONS: Record<string, Format | undefined> = {
  json: "json",
  yaml: "yaml",
  yml: "yaml",
  tf: "terraform",
  tofu: "terraform",
  tftpl: "template",
  tpl: "template",
  tmpl: "template",
  // CloudFormation's traditional name, for either syntax.
  template: undefined,
};

/** The files that a folder is searched for. */
export const POLICY_EXTENSIONS = Object.keys(EXTENSIONS);

function extensionOf(file: string): string {
  return /\.(\w+)$/.exec(file)?.[1]?.toLowerCase() ?? "";
}

export function hasPolicyExtension(file: string): boolean {
  return POLICY_EXTENSIONS.includes(extensionOf(file));
}

export function isTerraformFile(file: string): boolean {
  return hasPolicyExtension(file) && EXTENSIONS[extensionOf(file)] === "terraform";
}

/** By the file's name, or failing that by its text. */
export const formatOf = memoizeLast(({ path, text }: Source): Format => {
  const named = hasPolicyExtension(path) ? EXTENSIONS[extensionOf(path)] : undefined;
  const isJsonLike = /^\s*([{[]|%7B|"\{|$)/i.test(text);
  if (named === "template" && /\.ya?ml\.\w+$/i.test(path)) return "yaml";
  if (named ?? isJsonLike) return named ?? "json";
  return /^(data|resource|locals|module)[ \t].*\{/m.test(text) ? "terraform" : "yaml";
});

/** Whether a file may hold Kubernetes roles or bindings, which `diff` compares. */
export function mentionsRbac({ path, text }: Source): boolean {
  return !isTerraformFile(path) && /\bkind["']?[ \t]*:[ \t]*["']?(\{\{.*)?(Cluster)?Role(Binding)?(List)?\b/.test(text);
}
