// Makes docs/query.png from the page that `query` writes for an example. Needs a build, and chromium on the PATH.
import { execFileSync } from "node:child_process";
import path from "node:path";
import { savePicture } from "./chromium.js";

const args = [path.resolve("dist/src/cli/launch.cjs"), "query", "shop.yaml", "--format", "html"];
const page = execFileSync(process.execPath, args, { cwd: "docs/examples/query/shop", encoding: "utf8" });
await savePicture(page, "docs/query.png", 1100, 1196);
