// Draws the sample by which the dead-grant rules' precision is judged. See docs/quality.md.
// Usage: npm run sample -- SEED
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import path from "node:path";
import type { Report } from "../src/index.js";
import { managedPolicies } from "./managed-policies.js";

const RULES = [
  "unknown-action",
  "invalid-arn",
  "resource-mismatch",
  "unsupported-condition-key",
  "ineffective-condition",
  "missing-tag-permission",
];
const SIZE = 60;

const [seed = "1"] = process.argv.slice(2);
const flags = ["--no-config", "--format", "json", "--fail-on", "never", ...RULES.flatMap((rule) => ["--rule", rule])];
const output = execFileSync(process.execPath, [path.resolve("dist/src/cli/launch.cjs"), ...flags], {
  cwd: managedPolicies(),
  maxBuffer: 1 << 30,
});
const findings = (JSON.parse(output.toString()) as Report).findings.filter(({ severity }) => severity !== "info");
const drawn = findings
  .map((finding) => ({
    finding,
    lot: createHash("sha256")
      .update(seed + finding.fingerprint)
      .digest("hex"),
  }))
  .sort((a, b) => (a.lot < b.lot ? -1 : 1))
  .slice(0, SIZE);
for (const { finding } of drawn) console.log(`${finding.file}:${finding.line} ${finding.rule}: ${finding.message}`);
console.log(`${drawn.length} of ${findings.length} warnings and errors, with seed ${seed}.`);
