// Reads a template file, such as `policy.json.tftpl`, by itself, without the module that passes it to `templatefile`.
import type { Node } from "../../policy/tree.js";
import { InputError } from "../../support/errors.js";
import { textAt, wholeOf, type Source, type Span } from "../../support/source.js";
import { Budget, LIMITS, OVER_BUDGET } from "../budget.js";
import { tagsOf } from "../syntax/control-tags.js";
import { withSteering } from "../syntax/embedded-json.js";
import { attempt, SyntaxFault } from "../syntax/fault.js";
import type { TemplatePart } from "../syntax/hcl/ast.js";
import { parseTemplate } from "../syntax/hcl/parser.js";
import { Evaluator } from "./evaluate/evaluator.js";
import { evaluateTemplateFile, jsonTemplate } from "./evaluate/templates.js";
import { TOP_LEVEL, unknownAt } from "./values.js";

/** An evaluator for a file that is read without a module. Every reference evaluates to an unknown value. */
export function evaluatorAlone(source: Source): Evaluator {
  const budget = new Budget(LIMITS.steps + source.text.length);
  return new Evaluator({
    prefix: "",
    files: undefined,
    budget,
    lookUp: (_, span) => unknownAt(span),
    spend(amount) {
      if (!budget.spend(amount)) throw new InputError(`has ${OVER_BUDGET}`);
      return true;
    },
    labelOf: (text) => text,
    noteUnknownPath: () => undefined,
    passOver: () => undefined,
  });
}

function loopsAmong(parts: readonly TemplatePart[]): Span[] {
  return parts.flatMap((part) =>
    part.kind === "for" ? [part.span] : part.kind === "if" ? loopsAmong([...part.then, ...part.otherwise]) : [],
  );
}

/** Parses the JSON in a Terraform template file. Undefined if the file is not in Terraform's template syntax. */
export function parseJsonTemplate(source: Source): Node | undefined {
  const parts = attempt(() => parseTemplate(source));
  if (parts instanceof SyntaxFault) return undefined;
  const evaluator = evaluatorAlone(source);
  const whole = wholeOf(source);
  const isEncoded = /^\s*\$\{/.test(source.text);
  const encoded = isEncoded ? evaluateTemplateFile(parts, whole, TOP_LEVEL, evaluator).document : undefined;
  const loops = loopsAmong(parts).map((span) => ({ text: tagsOf(textAt(span)), span }));
  return encoded?.tree ?? withSteering(jsonTemplate(parts, whole, TOP_LEVEL, evaluator), loops);
}
