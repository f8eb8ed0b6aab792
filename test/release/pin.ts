// Records what a release's user docs promise and what it stores, in a folder named after its commit.
// Usage: npx tsx test/release/pin.ts BUILT_CHECKOUT
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { CONFIG, FAMILY, FAULTY } from "./inputs.js";
import { inProject, jsonOf, REPORT_NAMES, reportOf, run, surfaceOf } from "./observe.js";
import { promisedSurface, withoutWording } from "./promised.js";

const [checkout] = process.argv.slice(2);
const commit = execFileSync("git", ["rev-parse", "--short=7", "HEAD"], { cwd: checkout, encoding: "utf8" }).trim();
const folder = path.join("test/release/pins", commit);
const save = (name, value) => writeFileSync(path.join(folder, `${name}.json`), `${JSON.stringify(value, null, 1)}\n`);

mkdirSync(folder, { recursive: true });
save("surface", promisedSurface(checkout, surfaceOf(checkout)));
for (const name of REPORT_NAMES) save(name, withoutWording(reportOf(checkout, name)));
inProject({ ...FAULTY, "policy-lint.json": CONFIG }, (cwd) => {
  const { findings, suppressed } = jsonOf(checkout, cwd, []).report;
  save("configured", {
    suppressed,
    findings: findings.map(({ fingerprint, severity }) => `${fingerprint} ${severity}`),
  });
  run(checkout, cwd, ["baseline"]);
  for (const name of ["policy-lint.json", "policy-lint.baseline.json"])
    cpSync(path.join(cwd, name), path.join(folder, name));
});
inProject(FAMILY, (cwd) => {
  run(checkout, cwd, ["baseline", "family"]);
  cpSync(path.join(cwd, "policy-lint.baseline.json"), path.join(folder, "family.baseline.json"));
});
