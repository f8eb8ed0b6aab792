// Parses YAML that is written inside a string or a template: a stack's `template_body`, or the argument of `yamldecode`.
import { partsOf, textOf, type Part } from "../../policy/text.js";
import { mapTree, type Node } from "../../policy/tree.js";
import type { Span } from "../../support/source.js";
import { attempt, SyntaxFault } from "./fault.js";
import { Places } from "./places.js";
import type { Segment } from "./segments.js";
import { parseYaml } from "./yaml.js";

/** The placeholder for an unknown part while the text is parsed. It needs no quoting anywhere in YAML. */
const TOKEN = /__unknown_(\d+)__/;

/**
 * Parses the first YAML document in `segments`, or throws. `decode` may make the tree instead, from all the documents, with
 * their merge keys unapplied and their spans not yet mapped to the file.
 */
export function parseEmbeddedYaml(
  segments: readonly Segment[],
  whole: Span,
  decode?: (roots: readonly Node[]) => Node | undefined,
): Node | undefined {
  const texts = segments.map(({ part }, index) => (typeof part === "string" ? part : `__unknown_${index}__`));
  const places = new Places(whole);
  segments.forEach(({ place }, index) => places.add(texts[index]?.length ?? 0, place));
  const placed = places.spanOf;
  const restored = (part: Part): Part[] =>
    typeof part === "string"
      ? part.split(TOKEN).map((text, index) => (index % 2 === 0 ? text : (segments[Number(text)]?.part ?? text)))
      : [part];
  const roots = attempt(() => parseYaml({ path: whole.source.path, text: texts.join("") }, { merges: !decode }));
  if (roots instanceof SyntaxFault) throw new SyntaxFault(roots.cause, placed(roots.span));
  const root = decode ? decode(roots) : roots[0];
  return (
    root &&
    mapTree(root, (node) => ({
      ...node,
      ...(node.kind === "string" && TOKEN.test(node.written) && restoredString(partsOf(node).flatMap(restored), node)),
      span: placed(node.span),
      isIndirect: true,
    }))
  );

  function restoredString(parts: readonly Part[], { span }: Node): object {
    return { ...textOf(parts), segments: parts.map((part) => ({ part, place: () => placed(span) })) };
  }
}
