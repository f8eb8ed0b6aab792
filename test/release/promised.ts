// Cuts what a checkout shows down to what its user docs promise. Everything else may change between releases.
import { readFileSync } from "node:fs";
import path from "node:path";
import { globSync } from "tinyglobby";

/** Fields that hold a sentence, a patch's layout, or something that comes from the reference data's edition. */
const FREE_TEXTS = new Set(["message", "help", "description", "date", "patch"]);
const FREE_LISTS = new Set(["citations", "notes", "callouts", "dependsOn", "next", "cautions", "caveats"]);

/** A report with each free text as `TEXT` and each free list empty. The fields stay, so it still fits its schema. */
export function withoutWording(report) {
  const blank = (key, value) => {
    if (Array.isArray(value)) return FREE_LISTS.has(key) ? [] : value;
    // `why` gives a code as its `reason`, and the other commands a sentence.
    const isSentence = key === "dependsOn" || (key === "reason" && value.includes(" "));
    return isSentence || FREE_TEXTS.has(key) ? "TEXT" : value;
  };
  return JSON.parse(JSON.stringify(report), blank);
}

function userDocsOf(checkout) {
  const options = { cwd: checkout, ignore: ["docs/architecture.md"] };
  return globSync(["README.md", "docs/**/*.md", "schemas/reports/*.json"], options)
    .map((file) => readFileSync(path.join(checkout, file), "utf8"))
    .join("\n");
}

/** The lines of `surfaceOf` in which the checkout's docs show every name. */
export function promisedSurface(checkout, { entries, rules, flags, exports, types }) {
  const docs = userDocsOf(checkout);
  const words = new Set(docs.match(/[\w-]+/g));
  const areShown = (text) => text.match(/[A-Za-z-][\w-]*/g).every((word) => words.has(word));
  return {
    entries: entries.filter((entry) => docs.includes(entry.replace(/^\./, "policy-lint").replace("*", "NAME"))),
    rules: rules.filter(areShown),
    // The docs give `rules` no flag of its own.
    flags: flags.filter((line) => areShown(line.replace(" VALUE", "")) && !/^rules (?!--help)/.test(line)),
    exports: exports.filter(areShown),
    // The docs do not show what `listRules` returns.
    types: types.filter((line) => areShown(line.split(":")[0]) && !line.startsWith("listRules()")),
  };
}
