// The values in a `.tfvars` file or one of Terragrunt's, apart from any module that takes them.
import { objectNode, type Node } from "../../policy/tree.js";
import { wholeOf, type Source } from "../../support/source.js";
import { Collector } from "../reader.js";
import { parse } from "./modules/configuration.js";
import { ModuleTree } from "./modules/calls.js";
import { TOP_LEVEL } from "./values.js";

/** Its arguments, and its `locals` under that name. Throws for a file that does not parse. */
export function valuesIn(source: Source): Node {
  const body = parse(source);
  if (!("attributes" in body)) throw body;
  const [module, span] = [new ModuleTree(new Collector(), undefined).root([source]), wholeOf(source)];
  const locals = [...module.configuration.locals.keys()].map((name) => [name, module.local(name)] as const);
  const own = body.attributes.map(({ name, value }) => [name, module.evaluator.evaluate(value, TOP_LEVEL)] as const);
  return objectNode(
    {
      locals: locals.length > 0 ? objectNode(Object.fromEntries(locals), span) : undefined,
      ...Object.fromEntries(own),
    },
    span,
  );
}
