/** Tests import the modules in `dist`, so a run first brings those up to date. Only `npm run build` renews the bundle. */
export async function setup() {
  await import("../../scripts/transpile.js");
  await import("../../scripts/defer-imports.js");
}
