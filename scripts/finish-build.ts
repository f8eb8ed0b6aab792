// What the build does after `tsc`.
await import("./compile-schemas.js");
await import("./pack-reference.js");
await import("./bundle-cli.js");
