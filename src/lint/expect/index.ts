// Checks the configuration's expectations. Each is judged on all of its `files`, so that a hook, which lints only the files that
// changed, and a full run give the same verdict.
import path from "node:path";
import type { Finding } from "../../../rules/finding.js";
import { isTerraformFile } from "../../readers/formats.js";
import { cached, collect, unique, uniqueBy } from "../../support/collections.js";
import { exists, isWithin } from "../../tree/tree.js";
import { isIgnored, matchesAny } from "../../workspace/config.js";
import { baseOfGlob, discover, inputFor, isGlob, type InputFile } from "../../workspace/discover.js";
import type { Expectation } from "../../workspace/expectations.js";
import { inventoryOf } from "../../workspace/inventory.js";
import { loadFiles } from "../../workspace/load.js";

import { isRun, type Settings } from "../settings.js";
import { failuresOf, type Subject } from "./failures.js";

function isAmongFiles({ data: { files } }: Expectation, { config }: Settings, absolute: string): boolean {
  return (!files || matchesAny(config, files, absolute)) && !isIgnored(config, absolute);
}

/** The entry's files that the tree has, and those of the run. A Terraform file brings its module. */
function filesOf(expectation: Expectation, inputs: readonly InputFile[], settings: Settings): InputFile[] {
  const { config, tree, cwd } = settings;
  const globs = (expectation.data.files ?? ["."]).filter((glob) => !glob.startsWith("!"));
  const roots = unique(globs.map((glob) => path.resolve(config.folder, isGlob(glob) ? baseOfGlob(glob) : glob)));
  // A path in the configuration is not the user's argument, so neither it nor a link there may lead out of the repository.
  const top = tree.repositoryOf(config.folder) ?? config.folder;
  const untrusting = { cwd, tree: { ...tree, trust: () => undefined } };
  const search = (places: readonly string[]): InputFile[] =>
    collect(places, (place) =>
      isWithin(top, place) && exists(tree, place)
        ? discover([inputFor(cwd, place).path || "."], untrusting).inputs
        : undefined,
    );
  const own = [...inputs.filter(({ absolute }) => exists(tree, absolute)), ...search(roots)].filter(({ absolute }) =>
    isAmongFiles(expectation, settings, absolute),
  );
  const modules = new Set(
    collect(own, ({ absolute }) => (isTerraformFile(absolute) ? path.dirname(absolute) : undefined)),
  );
  const neighbours = collect([...modules], (folder) =>
    tree.entries(folder).map(({ name }) => inputFor(cwd, path.join(folder, name))),
  );
  const inModules = neighbours.filter(
    ({ absolute }) => isTerraformFile(absolute) && !path.basename(absolute).startsWith("."),
  );
  return uniqueBy([...own, ...inModules], ({ absolute }) => absolute);
}

export interface ExpectOptions {
  /** Reports every failure of an entry that the run touches, and not only those that the run's own files have a part in. */
  readonly reportsAll?: boolean;
}

/** The failures of the expectations whose files, or whose configuration, are among the `inputs` of a run. */
export function brokenExpectations(
  inputs: readonly InputFile[],
  settings: Settings,
  { reportsAll = false }: ExpectOptions = {},
): Finding[] {
  const { config, cwd, tree } = settings;
  const inRun = new Set(inputs.map(({ absolute }) => absolute));
  const hasConfig = config.file !== undefined && inRun.has(path.resolve(cwd, config.file.source.path));
  const subjects = new Map<string, Subject & { isWhole: boolean }>();
  return collect(config.expectations ?? [], (expectation) => {
    const isTouched = hasConfig || inputs.some(({ absolute }) => isAmongFiles(expectation, settings, absolute));
    if (!isTouched || !isRun(settings, expectation.id)) return undefined;
    const subject = cached(subjects, JSON.stringify(expectation.data.files), () => {
      const own = filesOf(expectation, inputs, settings);
      const isMatched = (absolute: string): boolean => isAmongFiles(expectation, settings, absolute);
      const isWhole = own.every(({ absolute }) => inRun.has(absolute) || !isMatched(absolute));
      return { ...inventoryOf(loadFiles(own, settings), tree), isMatched, isWhole };
    });
    const isWanted = reportsAll || hasConfig || subject.isWhole;
    return collect(failuresOf(expectation, subject), ({ finding, units }) =>
      isWanted || units.some(({ files }) => files.some(({ absolute }) => inRun.has(absolute))) ? finding : undefined,
    );
  });
}
