// Plain JavaScript, because it runs before the compiler may be installed:
// a global install from git, as pre-commit makes, has no dev dependencies.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

// `npx policy-lint` in a checkout runs this script again on every call.
const isBuilt = process.env.npm_command === "exec" && existsSync("dist/cli.cjs.cache");
if (!isBuilt) {
  if (!existsSync("node_modules/typescript")) {
    execSync("npm ci --global=false --prefix=. --include=dev --ignore-scripts", { stdio: "inherit" });
  }
  execSync("npm run build", { stdio: "inherit" });
}
