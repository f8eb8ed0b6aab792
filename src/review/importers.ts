// Finds the units whose access depends on a changed unit's outputs: through `terraform_remote_state`, `Fn::ImportValue`, or
// the Serverless Framework's `${cf:...}`.
import { inputsOfUnit } from "../diff/uncertain/inputs.js";
import { isTerraformFile } from "../readers/formats.js";
import { Manifest } from "../readers/terraform/modules/manifest.js";
import { collect, memoize, once, unique, uniqueBy } from "../support/collections.js";
import { unlessUnreadable } from "../support/errors.js";
import { textIn, type Tree } from "../tree/tree.js";
import { downloadsOf } from "../workspace/downloads.js";
import type { LoadedFile } from "../workspace/files.js";
import { unitOf } from "../workspace/unit.js";
import type { Trees } from "./git/repository.js";
import { filesOfUnit, likelyReaders } from "./readers.js";

const MAY_IMPORT = /\.(tf|tofu|ya?ml|json|template)$/i;
const IMPORTS = /terraform_remote_state\.|ImportValue|\$\{cf\b/;
/** Matches a use of a remote state, and captures the output's name if the use is of one output. */
const STATE_USE = /terraform_remote_state\.[\w-]+(?:\[[^\]]*\])?(?:\.outputs\.([\w-]+))?/g;

/** Returns a test of whether text that imports something may import from a unit with the text `producer`. */
function importTestOf(producer: string): (importer: string) => boolean {
  const hasOutputs = /\bOutputs["']?\s*:/.test(producer);
  const mayExport = /\bExport["']?\s*:|AWS::Include|TemplateURL|Location/.test(producer);
  const hasState = /^[ \t]*output\s|"output"\s*:/m.test(producer);
  const mentions = memoize((name: string) => producer.includes(name));
  return (importer) =>
    (hasOutputs && /\$\{cf\b/.test(importer)) ||
    (mayExport && importer.includes("ImportValue")) ||
    (hasState && [...importer.matchAll(STATE_USE)].some(([, name = ""]) => mentions(name)));
}

/** The text of the files that use a remote state, among the modules that were downloaded for the root module in `folder`. */
function downloadedImports(folder: string, tree: Tree): string {
  const downloads = downloadsOf(folder, tree, (source) => source);
  const opened = collect(downloads ? new Manifest(downloads.manifest).folders : [], (each) => downloads?.open(each));
  const texts = collect(opened, ({ folder: own, files }) =>
    collect(files.list(own).filter(isTerraformFile), (name) =>
      unlessUnreadable(() => files.read(`${own}/${name}`, { path: name, text: "" }).text),
    ),
  );
  return texts.filter((text) => IMPORTS.test(text)).join("\n");
}

/** Guesses, by text search, the units that import from any of `units`, directly or through other units. */
export function likelyImporters(units: readonly string[], trees: Trees): string[] {
  const textOf = memoize((unit: string) =>
    collect([trees.old, trees.now], (tree) =>
      (tree.locate(unit).kind === "folder" ? filesOfUnit(unit, tree) : MAY_IMPORT.test(unit) ? [unit] : []).map(
        (file) => textIn(tree, file),
      ),
    ).join("\n"),
  );
  const search = (isWanted: (file: string) => boolean, pattern: RegExp): string[] =>
    trees.now.search(isWanted, ({ text }) => pattern.test(text));
  const importing = once(() => [
    ...search((file) => MAY_IMPORT.test(file), IMPORTS).map((file) => ({ file, text: textIn(trees.now, file) })),
    ...uniqueBy(search(isTerraformFile, /\bmodule\b/), unitOf).map((file) => ({
      file,
      text: downloadedImports(unitOf(file), trees.now),
    })),
  ]);
  const [files, found] = [new Set<string>(), new Set<string>()];
  for (let producers = units; producers.length > 0;) {
    const tests = producers
      .map(textOf)
      .filter((text) => /output|TemplateURL|Location/i.test(text))
      .map(importTestOf);
    const more = collect(tests.length > 0 ? (importing() ?? []) : [], ({ file, text }) =>
      !files.has(file) && tests.some((mayImport) => mayImport(text)) ? file : undefined,
    );
    for (const file of more) files.add(file);
    // The import may be in a called module, a nested template or a snippet.
    producers = unique([...more.map(unitOf), ...likelyReaders(more, trees.now)]).filter((unit) => !found.has(unit));
    for (const unit of producers) found.add(unit);
  }
  return [...found];
}

/** The files of other units that were read for the values on which a loaded unit's access depends, by absolute path. */
export function producersOf(unit: string, files: readonly LoadedFile[]): string[] {
  // A producer that is not certain is opened only when its values are asked for.
  for (const { derivation } of inputsOfUnit(files, unit).variables.values()) derivation.settings?.();
  const parts = collect(files, (file) => (file.parts ?? [file]).filter((part) => part.unit === unit));
  return unique(parts.map(({ consulted }) => consulted)).flatMap((consulted) => [...(consulted ?? [])]);
}
