// Compiles each JSON schema to standalone code, so that ajv is not loaded at run time.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { Ajv } from "ajv";
import standalone from "ajv/dist/standalone/index.js";

mkdirSync("dist/validate", { recursive: true });
for (const name of ["policy", "config", "baseline"]) {
  const schema = JSON.parse(readFileSync(`schemas/${name}.schema.json`, "utf8")) as object;
  const ajv = new Ajv({ allErrors: true, verbose: true, strict: false, code: { source: true, esm: true } });
  const code = standalone.default(ajv, ajv.compile(schema));
  if (code.includes("require(")) throw new Error(`The ${name} schema uses a keyword that needs ajv at run time.`);
  writeFileSync(`dist/validate/${name}.js`, code);
}
