// Guesses, by text search, which units read a changed file: a module's callers, and units that name a policy or data file.
import path from "node:path";
import {
  hasPolicyExtension,
  isTerraformFile,
  isVariablesFile,
  mayHoldParameters,
  mayReadOthers,
} from "../readers/formats.js";
import { collect, groupBy, memoize, memoizeWeakly, unique } from "../support/collections.js";
import type { Snapshot } from "../tree/snapshot.js";
import { namesIn, textIn, type Tree } from "../tree/tree.js";
import { unitOf } from "../workspace/unit.js";
import type { Trees } from "./git/repository.js";

const MAY_BE_READER = /\.(tf|tofu|hcl|json|ya?ml|template)$/i;
const LOCAL_SOURCE = /(?<=\bsource"?\s*[=:]\s*")(?:\.\.?(?:\/[^"]*)?|\$\{[^\n]*)(?=")/g;

export function filesOfUnit(unit: string, tree: Tree): string[] {
  const module = namesIn(tree, unit).filter((name) => isTerraformFile(name) && !name.startsWith("."));
  return module.map((name) => path.join(unit, name));
}

interface Reader {
  readonly unit: string;
  readonly folder: string;
  readonly text: string;
  /** The folders of the local modules that the unit calls, both as written and with symlinks resolved. */
  readonly called: readonly string[];
  /** Module sources that start with `${`, as when Terragrunt builds the path with functions. */
  readonly computedSources: readonly string[];
}

function readerOf(unit: string, first: string, tree: Tree): Reader {
  const text = (unit === first ? [first] : filesOfUnit(unit, tree)).map((file) => textIn(tree, file)).join("\n");
  const [folder, sources] = [path.dirname(first), unique(text.match(LOCAL_SOURCE) ?? [])];
  const spelt = sources.filter((source) => !source.startsWith("$")).map((source) => path.resolve(folder, source));
  const called = [...spelt, ...spelt.map((module) => tree.locate(module).real)];
  return { unit, folder, text, called, computedSources: sources.filter((source) => source.startsWith("$")) };
}

function calls({ called, computedSources }: Reader, module: string): boolean {
  return called.includes(module) || computedSources.some((source) => source.endsWith(`/${path.basename(module)}`));
}

/** Whether a unit may read `file`. Paths are often built from parts, so a mention of any part of the path is enough. */
function mayName({ folder, text }: Reader, file: string): boolean {
  const [name, parent] = [path.basename(file), path.basename(path.dirname(file))];
  return (
    file.startsWith(folder + path.sep) ||
    [name, `${parent}/`, `/${parent}"`, `"${name.replace(/\..*/, "")}"`].some((part) => text.includes(part))
  );
}

const readersIn = memoizeWeakly((tree: Snapshot): Reader[] => {
  const found = tree.search((file) => MAY_BE_READER.test(file), mayReadOthers);
  return [...groupBy(found, unitOf)].map(([unit, [first]]) => readerOf(unit, first, tree));
});

function mayRead(reader: Reader, unit: string): boolean {
  return hasPolicyExtension(unit) ? reader.text.includes(path.basename(unit)) : calls(reader, unit);
}

/** The units that may read one of the changed files, directly or through the modules that they call. */
export function likelyReaders(changed: readonly string[], tree: Snapshot): string[] {
  if (changed.length === 0) return [];
  const [readers, data] = [readersIn(tree), changed.filter((file) => !isTerraformFile(file))];
  const reached = new Set([
    ...changed.map(unitOf),
    ...readers.filter((reader) => data.some((file) => mayName(reader, file))).map(({ unit }) => unit),
  ]);
  for (const unit of reached) for (const reader of readers) if (mayRead(reader, unit)) reached.add(reader.unit);
  return readers.map(({ unit }) => unit).filter((unit) => reached.has(unit));
}

/** Whether a unit is a Terraform module that no other seems to call. */
export function isRootModule(unit: string, tree: Snapshot): boolean {
  return filesOfUnit(unit, tree).length > 0 && !readersIn(tree).some((reader) => calls(reader, unit));
}

/** The modules and templates that a changed `.tfvars` or parameter file may set values for: in its folder or the parent. */
export function unitsSetBy(changed: readonly string[], trees: Trees): string[] {
  const templatesIn = memoize((folder: string): string[] =>
    namesIn(trees.now, folder)
      .map((name) => path.join(folder, name))
      .filter(
        (file) =>
          hasPolicyExtension(file) && ["Parameters", "AWS::"].every((word) => textIn(trees.now, file).includes(word)),
      ),
  );
  const units = collect(changed, (file) => {
    const folders = [path.dirname(file), path.dirname(path.dirname(file))];
    if (isVariablesFile(file)) return folders.find((folder) => filesOfUnit(folder, trees.now).length > 0);
    const holdsParameters = (tree: Tree): boolean => mayHoldParameters({ path: file, text: textIn(tree, file) });
    return /\.json$/i.test(file) && [trees.old, trees.now].some(holdsParameters)
      ? folders.flatMap(templatesIn)
      : undefined;
  });
  return unique(units);
}
