// Makes all of `dist` but the type declarations, which `npm run build:types` adds.
import { rmSync } from "node:fs";

rmSync("dist", { recursive: true, force: true });
await import("./transpile.js");
await import("./defer-imports.js");
await import("./compile-schemas.js");
await import("./reference/pack.js");
await import("./reference/pack-managed-policies.js");
await import("./bundle-cli.js");
