// Tells an edit to a Terraform file's comments or layout, which cannot change what the module's callers deploy.
import { isTerraformFile } from "../readers/formats.js";
import { IGNORE_MARKER } from "../readers/reader.js";
import { terraformModule } from "../readers/terraform/lazy.js";
import { textIn } from "../tree/tree.js";
import type { FileChange, Trees } from "./git/repository.js";

export function editsOnlyLayout({ old, now }: FileChange, trees: Trees): boolean {
  if (old === undefined || old !== now || !isTerraformFile(old)) return false;
  const texts = [textIn(trees.old, old), textIn(trees.now, old)];
  // An ignore comment excuses the findings of callers too, and where it stands decides which.
  if (texts.some((text) => text === "" || text.includes(IGNORE_MARKER))) return false;
  const [before, after] = texts.map((text) => terraformModule().syntaxOf({ path: old, text }));
  return before !== undefined && before === after;
}
