// Checks that our HCL parser and tree-sitter's grammar give every block and attribute the same start and end offsets.
// Usage: npx tsx scripts/compare-hcl.ts FOLDER...
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { globSync } from "tinyglobby";
import type { Body } from "../src/readers/syntax/hcl/ast.js";
import { parseHcl } from "../src/readers/syntax/hcl/parser.js";
import { installOnDemand } from "./on-demand.js";

interface TreeSitter {
  Language: { load(file: string): Promise<unknown> };
  Parser: {
    init(): Promise<void>;
    new (): {
      setLanguage(language: unknown): void;
      parse(text: string): {
        rootNode: { descendantsOfType(types: string[]): { type: string; startIndex: number; endIndex: number }[] };
      };
    };
  };
}

function placesIn({ attributes, blocks }: Body): string[] {
  return [
    ...attributes.map(({ span }) => `attribute ${span.start} ${span.end}`),
    ...blocks.flatMap((block) => [`block ${block.span.start} ${block.span.end}`, ...placesIn(block)]),
  ];
}

const { Parser, Language } = createRequire(`${installOnDemand("web-tree-sitter", "0.25.10")}/`)(
  "web-tree-sitter",
) as TreeSitter;
await Parser.init();
const parser = new Parser();
parser.setLanguage(
  await Language.load(
    path.join(installOnDemand("@tree-sitter-grammars/tree-sitter-hcl", "1.2.0"), "tree-sitter-hcl.wasm"),
  ),
);

const files = process.argv.slice(2).flatMap((cwd) => globSync("**/*.tf", { cwd, absolute: true }));
let count = 0;
const differing = files.filter((file) => {
  const text = readFileSync(file, "utf8");
  const theirs = parser
    .parse(text)
    .rootNode.descendantsOfType(["attribute", "block"])
    .map(({ type, startIndex, endIndex }) => `${type} ${startIndex} ${endIndex}`);
  count += theirs.length;
  return (
    placesIn(parseHcl({ path: file, text }))
      .sort()
      .join() !== theirs.sort().join()
  );
});
console.log(
  [...differing, `${files.length} files, ${count} blocks and attributes; ${differing.length} files differ.`].join("\n"),
);
process.exitCode = differing.length > 0 || files.length === 0 ? 1 : 0;
