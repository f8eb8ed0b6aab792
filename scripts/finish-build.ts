// What the build does after `tsc`.
await import("./defer-imports.js");
await import("./compile-schemas.js");
await import("./reference/pack.js");
await import("./bundle-cli.js");
