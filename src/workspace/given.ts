// From `--var` and `--var-file` to the values of a run, and what is wrong with those that nothing takes.
import path from "node:path";
import { Given, type GivenValue } from "../readers/given.js";
import { readValuesFile } from "../readers/values-file.js";
import { groupBy } from "../support/collections.js";
import { causeOf, InputError } from "../support/errors.js";
import { displayPath } from "../support/paths.js";
import { code, codeList } from "../support/phrases.js";
import type { Source } from "../support/source.js";
import { didYouMean } from "../support/spelling.js";
import { readText, type Tree } from "../tree/tree.js";

export interface GivenOptions {
  /** Each is `NAME=VALUE`. These win over the files. */
  vars?: readonly string[] | undefined;
  /** A later one wins. */
  varFiles?: readonly string[] | undefined;
}

/** A name may be a whole expression, with `=` inside its brackets. */
function parsePair(pair: string): GivenValue {
  let depth = 0;
  for (const { 0: mark, index } of pair.matchAll(/[=([{}\])]/g)) {
    if (mark !== "=") depth += "([{".includes(mark) ? 1 : -1;
    else if (depth === 0 && index > 0) return { name: pair.slice(0, index).trim(), value: pair.slice(index + 1) };
  }
  throw new InputError(`--var takes NAME=VALUE, not ${code(pair)}.`);
}

function sourceOf(file: string, cwd: string, tree: Tree): Source {
  const [shown, absolute] = [displayPath(cwd, file), path.resolve(cwd, file)];
  tree.trust(absolute);
  try {
    return { path: shown, text: readText(tree, absolute) };
  } catch (error) {
    throw new InputError(`${shown}: ${causeOf(error)}`);
  }
}

export function readGiven({ vars = [], varFiles = [] }: GivenOptions, cwd: string, tree: Tree): Given | undefined {
  const values = [...varFiles.flatMap((file) => readValuesFile(sourceOf(file, cwd, tree))), ...vars.map(parsePair)];
  return values.length > 0 ? new Given(values) : undefined;
}

/** Once everything has been read. One line for the command line, and one for each file. */
export function unusedValueErrors(given: Given | undefined): string[] {
  if (!given) return [];
  return [...groupBy(given.unused(), ({ file }) => file ?? "--var")].map(([origin, values]) => {
    const names = values.map(({ name }) => name);
    const hint = didYouMean(values[0].name, given.lacking);
    return `${origin}: nothing in the paths uses ${codeList(names, 10, "or")}.${hint}`;
  });
}
