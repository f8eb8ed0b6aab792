// Prints a seeded random sample of findings as JSON, to be labelled for the precision figure in docs/quality.md.
// Usage: npm run sample -- SEED FOLDER...
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import path from "node:path";
import type { Report } from "../src/index.js";
import { compareText } from "../src/support/collections.js";

const SIZE = 80;

const [seed, ...folders] = process.argv.slice(2);
if (seed === undefined || folders.length === 0) throw new Error("Usage: npm run sample -- SEED FOLDER...");

/** Lints a folder with the built command rather than the library, because the command is what users run. */
function lint(cwd: string): Report {
  const command = [path.resolve("dist/src/cli/launch.cjs"), "--no-config", "--format", "json", "--fail-on", "never"];
  return JSON.parse(execFileSync(process.execPath, command, { cwd, encoding: "utf8", maxBuffer: 1 << 30 })) as Report;
}

const byRepository = folders.map((folder) =>
  lint(folder)
    .findings.filter(({ severity }) => severity !== "info")
    .map(({ file, line, rule, severity, message, help, fingerprint }) => {
      const repository = path.basename(folder);
      const lot = createHash("sha256").update(`${seed} ${repository} ${fingerprint}`).digest("hex");
      return { lot, finding: { repository, file, line, rule, severity, message, help } };
    })
    .sort((a, b) => compareText(a.lot, b.lot)),
);
// The repositories take turns, so that one with many copies of a template cannot be most of the sample.
const all = byRepository.flatMap((own) => own.map((each, turn) => ({ ...each, turn })));
const drawn = all.toSorted((a, b) => a.turn - b.turn || compareText(a.lot, b.lot)).slice(0, SIZE);
console.log(JSON.stringify({ seed, of: all.length, findings: drawn.map(({ finding }) => finding) }, null, 2));
