// A file for `templatefile`, read without the module that renders it.
import { mapTree, type Node } from "../../policy/tree.js";
import { wholeOf, type Source } from "../../support/source.js";
import { attempt, SyntaxFault } from "../syntax/fault.js";
import { parseTemplateFile } from "../syntax/hcl/parser.js";
import { Evaluator } from "./evaluator.js";
import { jsonTemplate } from "./json-template.js";
import { documentOf, TOP_LEVEL } from "./values.js";

/** The JSON in a file for `templatefile`. Undefined when the file is for some other template engine. */
export function parseJsonTemplate(source: Source): Node | undefined {
  const parts = attempt(() => parseTemplateFile(source));
  if (parts instanceof SyntaxFault) return undefined;
  const evaluator = new Evaluator({ local: () => undefined, policyDocument: () => undefined });
  // Terraform's own advice is to make the whole file one call of `jsonencode`.
  const [only, ...more] = parts.filter((part) => part.kind !== "text" || part.text.trim() !== "");
  const encoded =
    only?.kind === "interpolation" && more.length === 0
      ? documentOf(evaluator.evaluate(only.expression, TOP_LEVEL))
      : undefined;
  if (encoded) return mapTree(encoded.tree, (node) => ({ ...node, isIndirect: true }));
  return jsonTemplate(parts, wholeOf(source), TOP_LEVEL, evaluator);
}
