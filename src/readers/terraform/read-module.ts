import { memoizeWeakly } from "../../support/collections.js";
import type { Source } from "../../support/source.js";
import { fileNameOf } from "../data-file.js";
import { formatOf, isHclFormat, isTerraformFile } from "../formats.js";
import type { Collector, Unit } from "../reader.js";
import { parseJson } from "../syntax/json.js";
import { wrappedNames } from "../wrapped/index.js";
import { Documents, type Host } from "./documents.js";
import { ModuleTree } from "./modules/calls.js";
import { Uses } from "./uses.js";

const jsonOf = memoizeWeakly(
  (source: Source) => ({ root: parseJson(source), format: "json", name: fileNameOf(source) }) as const,
);

const HOST: Host = {
  isOwn: (source) => isHclFormat(formatOf(source)),
  aliasesOf(tree) {
    const { source } = tree.span;
    return isTerraformFile(source.path) && /\.json$/i.test(source.path) ? wrappedNames(jsonOf(source), tree) : [];
  },
};

/** Reads a module's folder as a whole. Each document is reported in the file where it is written. */
export function readModule({ sources, neighbours, files, usesDefaults }: Unit, into: Collector): void {
  const [tree, documents] = [new ModuleTree(into, files), new Documents(into, HOST)];
  const [root, uses] = [
    tree.root([...sources, ...(neighbours?.() ?? [])], usesDefaults),
    new Uses(into, documents, tree),
  ];
  if (formatOf(sources[0]) === "inputs") uses.readInputs(root);
  uses.readModule(root);
  documents.finish(tree.hasUnknownPaths);
}
