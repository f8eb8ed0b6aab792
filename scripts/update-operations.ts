// Regenerates src/reference/aws/operation-facts.json from the per-operation data of AWS's service reference.
// Usage: npm run update-operations -- FOLDER DATE
import { globSync } from "tinyglobby";
import { readFileSync, writeFileSync } from "node:fs";
import { factsOf, type Service } from "./reference/operation-facts.js";

const SOURCE = "AWS's service reference, https://servicereference.us-east-1.amazonaws.com";

const [folder, date = ""] = process.argv.slice(2);
if (!folder || !/^\d{4}-\d\d-\d\d$/.test(date))
  throw new Error("Give a folder with a JSON file for each service, and the day of its data as YYYY-MM-DD.");

const services = globSync("**/*.json", { cwd: folder, absolute: true })
  .sort()
  .map((file) => JSON.parse(readFileSync(file, "utf8")) as Partial<Service>)
  .filter((service): service is Service => service.Name !== undefined && service.Actions !== undefined);
if (!services.some(({ Operations }) => Operations?.length)) throw new Error(`${folder} has no per-operation data.`);

// Write one row per line, so that an update gives a readable diff.
const tables = Object.entries<object>({ ...factsOf(services) }).map(([name, table]) => {
  const rows = Object.entries(table).map(([key, row]) => `${JSON.stringify(key)}: ${JSON.stringify(row)}`);
  return `${JSON.stringify(name)}: {\n${rows.join(",\n")}\n}`;
});
const heading = `"source": ${JSON.stringify(SOURCE)},\n"date": "${date}"`;
writeFileSync("src/reference/aws/operation-facts.json", `{\n${[heading, ...tables].join(",\n")}\n}\n`);
console.log(`${services.length} services, as of ${date}.`);
