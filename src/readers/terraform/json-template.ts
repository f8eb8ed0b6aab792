// JSON with `%{ if }` and `%{ for }` directives around its items.
import type { Node } from "../../policy/tree.js";
import type { Span } from "../../support/source.js";
import { parseEmbedded } from "../syntax/embedded-json.js";
import type { TemplatePart } from "../syntax/hcl/ast.js";
import { fixedSegment, segmentsOf, type Segment } from "../syntax/segments.js";
import { sourceText, type Scope } from "./values.js";

interface PartEvaluator {
  part(part: TemplatePart, scope: Scope): Node | Segment | undefined;
}

export function hasDirectives(parts: readonly TemplatePart[]): boolean {
  return parts.some(({ kind }) => kind === "if" || kind === "for");
}

function hasElse(part: TemplatePart): boolean {
  if (part.kind === "for") return part.body.some(hasElse);
  return part.kind === "if" && (part.otherwise.length > 0 || part.then.some(hasElse));
}

/** Reads each loop's body once, and the document twice if it has an `else`: with every first branch, and with every second. */
export function jsonTemplate(parts: readonly TemplatePart[], span: Span, scope: Scope, evaluator: PartEvaluator): Node {
  const variant = (takesElse: boolean): Node => {
    const optional: Span[] = [];
    const render = (part: TemplatePart): readonly Segment[] => {
      if (part.kind === "for" || part.kind === "if") {
        optional.push(part.span);
        return (
          part.kind === "for" ? part.body : takesElse && part.otherwise.length > 0 ? part.otherwise : part.then
        ).flatMap(render);
      }
      const value = evaluator.part(part, scope);
      if (value && "part" in value) return [value];
      return value?.kind === "string"
        ? segmentsOf(value)
        : [fixedSegment({ source: sourceText(part.span) }, part.span)];
    };
    return parseEmbedded(parts.flatMap(render), span, optional);
  };
  return parts.some(hasElse)
    ? { kind: "choice", test: `else at ${span.start}`, options: [variant(false), variant(true)], span }
    : variant(false);
}
