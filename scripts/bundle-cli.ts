// Bundles the command line into one script and records V8's code cache for it. Loading the same code
// as separate modules takes longer than linting a policy does.
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { build, type Plugin } from "esbuild";
import { writeNotices } from "./notices.js";

const LAUNCHER = path.resolve("dist/src/cli/launch.cjs");
/** The imports that go into the bundle, because most runs need them. Other dependencies stay outside and load on use. */
const INLINED =
  /^(#validate\/|@exodus\/bytes\/|commander$|diff$|fastest-levenshtein$|jsonc-parser$|p-limit$|picocolors$|yaml$|yocto-queue$|\.)/;

/** Our tables of AWS's data stay outside, since every run would pay for them. Their paths hold from the launcher's folder too. */
const TABLE = /^\.\.\/reference\/.*\.json$/;

const dependencies: Plugin = {
  name: "dependencies",
  setup(bundler) {
    // Commander starts processes only for stand-alone subcommands. We have none, and the module is slow to load.
    bundler.onResolve({ filter: /^node:child_process$/ }, ({ importer }) =>
      /[\\/]commander[\\/]/.test(importer) ? { path: "unused", namespace: "empty" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "empty" }, () => ({ contents: "" }));
    // esbuild would wrap `node:path` anew for each file that imports it, and put a getter before each call.
    bundler.onResolve({ filter: /^node:path$/ }, ({ kind }) =>
      kind === "import-statement" ? { path: "path", namespace: "shared" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "shared" }, () => ({
      contents: `const all = require("node:path"); export default all; export const { ${Object.keys(path).join()} } = all;`,
    }));
    bundler.onResolve({ filter: /./ }, ({ path: name, kind }) =>
      kind === "entry-point" || (INLINED.test(name) && !TABLE.test(name)) ? undefined : { external: true },
    );
    // Rewrite `load(...)`, whose paths are relative to `src/support`, as `require(...)`, so that esbuild follows it. Also
    // find package.json from the launcher's path, because Node is slow to resolve a package by its own name.
    bundler.onLoad({ filter: /dist[\\/]src[\\/].*\.js$/ }, ({ path: file }) => ({
      contents: readFileSync(file, "utf8")
        .replaceAll(
          /load\("\.\.\/(?=[^"]*\.js")/g,
          `load("./${path.relative(path.dirname(file), "dist/src").replaceAll(path.sep, "/")}/`,
        )
        .replaceAll(/\bload\("/g, 'require("')
        .replace('load.resolve("policy-lint/package.json")', 'path.join(__filename, "../../../../package.json")'),
    }));
  },
};

const { metafile } = await build({
  entryPoints: ["dist/src/cli/main.js"],
  outfile: "dist/cli.cjs",
  bundle: true,
  platform: "node",
  format: "cjs",
  mainFields: ["module", "main"],
  minify: true,
  supported: { "dynamic-import": false },
  define: { "import.meta.url": "__filename" },
  banner: { js: '(function (require, __filename) {"use strict";' },
  footer: { js: "})" },
  plugins: [dependencies],
  metafile: true,
  logLevel: "error",
});
// Escape the non-ASCII characters that esbuild leaves in regular expressions, so that the launcher can skip UTF-8 decoding.
const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
writeFileSync("dist/cli.cjs", readFileSync("dist/cli.cjs", "utf8").replace(/[\u0080-\uffff]/g, escape));
writeNotices(Object.keys(metafile.inputs));

// V8 caches only the functions that have run, so lint the example policies before saving the code cache.
// It refuses a cache that was saved under other flags than it starts with, so this run must not set any.
const warmUp = `require("node:v8").setFlagsFromString = () => {};
const { script, cache } = require(${JSON.stringify(LAUNCHER)});
process.on("exit", () => require("node:fs").writeFileSync(cache, script.createCachedData()));`;
rmSync("dist/cli.cjs.cache", { force: true });
execFileSync(process.execPath, ["--eval", warmUp, "policy-lint", "policies", "--no-config", "--fail-on", "never"], {
  stdio: ["ignore", "ignore", "inherit"],
});
chmodSync(LAUNCHER, 0o755);
