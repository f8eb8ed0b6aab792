// Keeps a statement's new references from closing a dependency cycle, by the file's own text.
import type { Wait } from "../../advice/cycles.js";
import { TEMPLATE_REFERENCE } from "../../advice/snippet.js";
import type { Deployment } from "../../deployment/model.js";
import { withoutKeys } from "../../deployment/resources.js";
import type { Statement } from "../../policy/model.js";
import type { Text } from "../../policy/text.js";
import { itemsOf, memberOf, membersOf, stringAt, type Node } from "../../policy/tree.js";
import { isTerraformFile } from "../../readers/formats.js";
import { collect, groupBy, unique, uniqueBy } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import { contains, textAt, type Source, type Span } from "../../support/source.js";
import { applyEdits, orUnfixable, Unfixable, type Edit } from "../edit/edit.js";
import { editSequence, Layout } from "../edit/layout.js";
import { checkUnshared, TemplateEditor } from "../grant/template-edits.js";
import { TemplateFile } from "../grant/template-file.js";
import { addressesIn, addressOfBlock, TerraformModule } from "../grant/terraform-module.js";

function refuse(culprit: string): Unfixable {
  return new Unfixable(
    `a reference to ${code(culprit)} there would make a dependency cycle`,
    "Move the statement to a policy resource of its own",
  );
}

function checkTerraform(span: Span, sources: readonly string[], module: TerraformModule): void {
  const block = module.blockAt(span);
  const local = block?.type === "locals" ? block.attributes.find((each) => contains(each.span, span)) : undefined;
  const owner = local ? `local.${local.name}` : block && addressOfBlock(block);
  const culprit = sources
    .map(withoutKeys)
    .flatMap(addressesIn)
    .find((each) => owner && module.leadsTo(each, owner));
  if (culprit) throw refuse(culprit);
}

function withoutWait(resource: Node | undefined, { waiter, policy }: Wait): Edit[] {
  const member = memberOf(resource, "DependsOn");
  if (!resource || !member || member.value.isIndirect) throw refuse(waiter);
  checkUnshared(resource.span.source, member.key.span.start);
  const others = itemsOf(member.value).filter((item) => stringAt(item) !== policy);
  const [parent, items] =
    others.length > 0
      ? [member.value, itemsOf(member.value).map(({ span }) => span)]
      : [resource, membersOf(resource).map(({ key, value }) => ({ start: key.span.start, end: value.span.end }))];
  return editSequence(
    new Layout(resource.span.source),
    { span: parent.span, items, commas: /^[[{]/.test(textAt(parent.span)) ? "between" : "never" },
    ({ start }) =>
      others.length > 0 ? others.some(({ span }) => span.start === start) : start !== member.key.span.start,
    [],
  );
}

function withWait(resource: Node | undefined, { waiter, policy }: Wait): Edit[] {
  if (!resource) throw refuse(waiter);
  const [editor, old] = [new TemplateEditor(resource.span.source), memberOf(resource, "DependsOn")];
  if (!old) return editor.addAt(resource, [], "DependsOn", policy, "Type");
  return old.value.kind === "string"
    ? editor.appendToLone(resource, old, [policy])
    : editor.append(resource, ["DependsOn"], [policy]);
}

/** The edits that move the `DependsOn` entries which are in the way. Throws if a cycle would remain. */
export function editsAgainstCycles(
  { node: { span } }: Statement,
  moves: readonly { readonly resources: readonly Text[]; readonly waits: readonly Wait[] }[],
  { resources }: Deployment,
  module: readonly Source[],
): Edit[] {
  const sources = moves.flatMap((move) =>
    move.resources.flatMap(({ unknowns }) => unknowns.map(({ source }) => source)),
  );
  if (isTerraformFile(span.source.path)) {
    checkTerraform(span, sources, new TerraformModule(module));
    return [];
  }
  const file = orUnfixable(() => new TemplateFile(span.source, resources));
  const owner = file instanceof Unfixable ? undefined : file.resourceAt(span)?.key.written;
  if (file instanceof Unfixable || owner === undefined) return [];
  const waits = uniqueBy(
    collect(moves, (move) => move.waits),
    ({ waiter }) => waiter,
  );
  const heirs = groupBy(
    collect(waits, (wait) => wait.heirs.map((heir) => ({ heir, wait }))),
    ({ heir }) => heir,
  );
  const edits = [
    ...collect(waits, (wait) => withoutWait(file.resource(wait.waiter), wait)),
    ...collect([...heirs], ([heir, [{ wait }]]) => withWait(file.resource(heir), wait)),
  ];
  const { path, text } = span.source;
  const after = edits.length > 0 ? new TemplateFile({ path, text: applyEdits(text, edits) }, resources) : file;
  const ids = unique(collect(sources, (source) => TEMPLATE_REFERENCE.exec(source)?.[1]));
  const culprit = ids.find((id) => after.resource(id) && after.leadsTo(id, owner));
  if (culprit) throw refuse(culprit);
  return edits;
}
