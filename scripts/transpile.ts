// Writes each source file to `dist` as JavaScript. Types are not checked: `npm run typecheck` does that.
import { build, type BuildOptions } from "esbuild";

const common: BuildOptions = { outdir: "dist", outbase: ".", platform: "node", target: "es2023", logLevel: "error" };

await Promise.all([
  build({ ...common, entryPoints: ["src/**/*.ts", "rules/**/*.ts"], format: "esm" }),
  build({ ...common, entryPoints: ["src/**/*.cts"], format: "cjs", outExtension: { ".js": ".cjs" } }),
  build({ ...common, entryPoints: ["src/**/*.json"], loader: { ".json": "copy" } }),
]);
