// Evaluates a `.tfvars` or Terragrunt file by itself, without the module that receives its values.
import { objectNode, type Node } from "../../policy/tree.js";
import { wholeOf, type Source } from "../../support/source.js";
import { Collector } from "../reader.js";
import { parse } from "./modules/configuration.js";
import { ModuleTree } from "./modules/calls.js";
import { TOP_LEVEL } from "./values.js";

/** The file's top-level arguments as an object, with its locals under the key `locals`. Throws if the file does not parse. */
export function valuesIn(source: Source): Node {
  const body = parse(source);
  if (!("attributes" in body)) throw body;
  const [module, span] = [new ModuleTree(new Collector(), undefined).root([source]), wholeOf(source)];
  const locals = [...module.configuration.locals.keys()].map((name) => [name, module.local(name)] as const);
  const own = body.attributes.map(({ name, value }) => [name, module.evaluator.evaluate(value, TOP_LEVEL)] as const);
  const localsNode = locals.length > 0 ? objectNode(Object.fromEntries(locals), span) : undefined;
  return objectNode({ locals: localsNode, ...Object.fromEntries(own) }, span);
}
