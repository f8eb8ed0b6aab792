// Regenerates src/reference/aws/service-principals.json: the service principals that AWS's managed policies name.
// Usage: npm run update-service-principals
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { managedPolicies } from "./managed-policies.js";

const folder = managedPolicies();
const names = new Set(
  readdirSync(folder).flatMap(
    (file) => readFileSync(path.join(folder, file), "utf8").match(/(?<=["/])[a-z\d.-]+(?=\.amazonaws\.com)/g) ?? [],
  ),
);
writeFileSync(
  "src/reference/aws/service-principals.json",
  `${JSON.stringify([...names].sort(), null, 0).replaceAll(",", ",\n")}\n`,
);
console.log(`${names.size} service principals.`);
