// Plans the edit that names a Lambda permission's source. A permission is a resource, so it has no statement to rewrite.
import type { SourceRepair } from "../../../rules/repairs.js";
import { onOneLine } from "../../advice/snippet.js";
import type { Deployment } from "../../deployment/model.js";
import { valueAt } from "../../policy/tree.js";
import { isTerraformFile } from "../../readers/formats.js";
import { attributeOf } from "../../readers/syntax/hcl/ast.js";
import { collect } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import { textAt, type Source, type Span } from "../../support/source.js";
import { applyEdits, insertAt, Unfixable, type Edit } from "../edit/edit.js";
import { alignAssignments, Layout } from "../edit/layout.js";
import { TemplateEditor } from "../grant/template-edits.js";
import { TemplateFile } from "../grant/template-file.js";
import { addressesIn, TerraformModule } from "../grant/terraform-module.js";

function byHand({ permission, property }: SourceRepair, cause: string): Unfixable {
  return new Unfixable(`${code(permission)} ${cause}`, `Set its ${code(property)} by hand`);
}

function cycle({ permission }: SourceRepair, source: string): Unfixable {
  return new Unfixable(
    `${code(source)} waits for ${code(permission)}, which so cannot refer to it`,
    "Remove that dependency, or write the ARN out",
  );
}

/** One edit that replaces all of `span`, so that the permission's findings before and after are both within the edit. */
function whole(span: Span, edits: readonly Edit[], format = (text: string): string => text): Edit {
  const start = Math.min(span.start, ...edits.map((edit) => edit.span.start));
  const end = Math.max(span.end, ...edits.map((edit) => edit.span.end));
  return { span: { start, end }, text: format(applyEdits(span.source.text.slice(0, end), edits).slice(start)) };
}

function inTemplate(repair: SourceRepair, source: Source, { resources }: Deployment): Edit {
  const { permission, property, value } = repair;
  const template = new TemplateFile(source, resources);
  const node = template.resource(permission);
  if (!node) throw byHand(repair, "is generated or defined elsewhere");
  if (valueAt(node, "Properties", property)) throw byHand(repair, "has the property already");
  const waiting = collect(value.unknowns, (part) => template.idOf(part)).find((id) => template.leadsTo(id, permission));
  if (waiting !== undefined) throw cycle(repair, waiting);
  return whole(node.span, new TemplateEditor(source).addAt(node, ["Properties"], property, value, "Principal"));
}

function inModule(repair: SourceRepair, source: Source, sources: readonly Source[]): Edit {
  const { permission, property, value } = repair;
  const module = new TerraformModule(sources);
  const block = module.blockOf(permission);
  const principal = block && attributeOf(block, "principal");
  if (
    !principal ||
    block.span.source.path !== source.path ||
    attributeOf(block, property) ||
    !textAt(block.span).includes("\n")
  )
    throw byHand(repair, "is not a plain block that lacks the argument");
  module.checkPlain(block);
  const waiting = addressesIn(value.written).find((address) => module.leadsTo(address, permission));
  if (waiting !== undefined) throw cycle(repair, waiting);
  const [layout, { start, end }] = [new Layout(source), principal.value.span];
  const line = `${layout.newline}${layout.indentAt(start)}${property} = ${onOneLine(value, "hcl")}`;
  const isAligned = alignAssignments(textAt(block.span)) === textAt(block.span);
  return whole(block.span, [insertAt(layout.lineEnd(end), line)], isAligned ? alignAssignments : undefined);
}

/** `module` is the files of the Terraform module that `source` is in. */
export function nameSource(
  repair: SourceRepair,
  source: Source,
  deployment: Deployment,
  module: readonly Source[],
): Edit {
  return isTerraformFile(source.path) ? inModule(repair, source, module) : inTemplate(repair, source, deployment);
}
