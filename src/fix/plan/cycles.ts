// Refuses to write a reference into a statement if the resource referred to depends on the one that holds the statement.
import type { Resources } from "../../deployment/resources.js";
import type { Statement } from "../../policy/model.js";
import type { Text } from "../../policy/text.js";
import { isTerraformFile } from "../../readers/formats.js";
import { code } from "../../support/phrases.js";
import type { Source } from "../../support/source.js";
import { Unfixable } from "../edit/edit.js";
import { TemplateFile } from "../grant/template-file.js";
import { addressesIn, addressOfBlock, TerraformModule } from "../grant/terraform-module.js";

function culpritAmong(sources: string[], { node: { span } }: Statement, made: Resources, files: readonly Source[]): string | undefined {
  if (isTerraformFile(span.source.path)) {
    const module = new TerraformModule(files);
    const block = module.blockAt(span);
    // A statement in a local is taken to belong to every local of its block.
    const homes = block?.type === "locals" ? block.attributes.map(({ name }) => `local.${name}`) : block ? [addressOfBlock(block)] : [];
    return sources.flatMap(addressesIn).find((address) => homes.some((home) => module.leadsTo(address, home)));
  }
  const file = new TemplateFile(span.source, made);
  const home = file.resourceAt(span)?.key.written ?? "";
  return sources.flatMap((source) => /\w+/.exec(source) ?? []).find((id) => file.leadsTo(id, home));
}

/** `files` are those of the statement's Terraform module. */
export function checkNoCycle(texts: readonly Text[], statement: Statement, made: Resources, files: readonly Source[]): void {
  const sources = texts.flatMap(({ unknowns }) => unknowns.map(({ source }) => source));
  const culprit = culpritAmong(sources, statement, made, files);
  if (culprit)
    throw new Unfixable(
      `a reference to ${code(culprit)} there would make a dependency cycle. Move the statement to a policy resource of its own`,
    );
}
