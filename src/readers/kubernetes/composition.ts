import { itemsOf, stringAt, valueAt, type Node, type StringNode } from "../../policy/tree.js";
import type { DataRoot } from "../data-file.js";
import { addDocument, findIn, isDocument } from "../documents.js";
import type { Collector } from "../reader.js";
import { concatenate, fixedSegment, segmentsOf, splitSegment, stretchesOf, unknownString } from "../syntax/segments.js";
import { readManifest, useOf, type Manifest } from "./manifest.js";

/** Fills in a patch's Go format string. Each verb, such as `%s` or `%[2]s`, becomes an unknown named after its source field. */
function formatted(format: StringNode, patch: Node): Node {
  const variables = valueAt(patch, "combine", "variables");
  const fields = (variables ? itemsOf(variables) : [patch]).map((each) => stringAt(each, "fromFieldPath"));
  let next = 0;
  const items = segmentsOf(format).flatMap((segment) =>
    splitSegment(segment, stretchesOf(segment.part, /%(%|(\[\d+\])?[sdvq])/g), (verb, place) => {
      if (verb === "%%") return fixedSegment("%", place);
      next = Number(/\d+/.exec(verb)?.[0] ?? next + 1);
      return unknownString(`\${${fields[next - 1] ?? verb}}`, place);
    }),
  );
  return concatenate(items, format.span);
}

/** Reads a Crossplane Composition, whose documents are in each resource's `base`, or in format strings that patch it. */
export function readComposition(into: Collector, { node, name: own }: Manifest, data: DataRoot): void {
  const isPatched = (each: Node): boolean => (valueAt(each, "base") ?? valueAt(each, "patches")) !== undefined;
  findIn(node, isPatched).forEach(({ node: resource }, index) => {
    const base = valueAt(resource, "base") ?? resource;
    const name = `${own}/${stringAt(resource, "name") ?? index + 1}`;
    const manifest = { node: base, kind: stringAt(base, "kind") ?? "", name };
    const patches = itemsOf(valueAt(resource, "patches"));
    const required = patches.filter((patch) => stringAt(patch, "policy", "fromFieldPath") === "Required");
    if (base !== resource)
      readManifest(
        into,
        manifest,
        data,
        required.flatMap((patch) => stringAt(patch, "toFieldPath") ?? []),
      );
    for (const patch of patches) {
      const field = stringAt(patch, "toFieldPath") ?? "";
      for (const { node: text, path } of findIn(patch, isDocument)) {
        const use = useOf(manifest, field);
        const document = text.kind === "string" && path.at(-1) === "fmt" ? formatted(text, patch) : text;
        // `form` warns `fix` off: copying a statement would add `%s` verbs, and their number must match the patch's fields.
        const syntax = { format: data.format, form: "format-string" } as const;
        addDocument(into, document, { ...use, name: use.kind === "trust" ? `${name}/trust` : name, syntax });
      }
    }
  });
}
