// Makes each built `lazy.js` load its modules on first use, with `require`, because reading is synchronous.
//
// The source cannot do this by itself. Node's `require` shares one copy of a built module with `import`, but tsx
// compiles a required module, and all that the module imports, a second time. `instanceof` then fails between the copies.
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { globSync } from "tinyglobby";

const SUPPORT = "dist/src/support";
const NAMESPACE_IMPORT = /^import \* as (\w+) from "(.+)";\r?\n/gm;

/** Turns `() => Yaml` into `() => load("../readers/syntax/yaml.js")`, and drops the import of `Yaml`. */
function deferImports(file: string, text: string): string {
  const folder = path.posix.dirname(file);
  let deferred = text.replace(NAMESPACE_IMPORT, "");
  for (const [, name, specifier = ""] of text.matchAll(NAMESPACE_IMPORT)) {
    const getter = `() => ${name};`;
    if (!deferred.includes(getter)) throw new Error(`${file} imports ${name}, and has no \`${getter}\`.`);
    const target = path.posix.relative(SUPPORT, path.posix.join(folder, specifier));
    deferred = deferred.replaceAll(getter, `() => load("${target}");`);
  }
  return `import { load } from "${path.posix.relative(folder, SUPPORT)}/package.js";\n${deferred}`;
}

for (const file of globSync("dist/src/**/lazy.js")) writeFileSync(file, deferImports(file, readFileSync(file, "utf8")));
