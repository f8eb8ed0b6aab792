// Loads units from the merge base and from the change, in the same way.
import path from "node:path";
import { isTerraformFile, mentionsRbac } from "../../readers/formats.js";
import { unique } from "../../support/collections.js";
import { relativePath } from "../../support/paths.js";
import { namesIn, textIn } from "../../tree/tree.js";
import { isIgnored } from "../../workspace/config.js";
import { inputFor, isSearchedFor } from "../../workspace/discover.js";
import { isUnseen, type LoadedFile } from "../../workspace/files.js";
import { loadFiles } from "../../workspace/load.js";
import type { Workspace } from "../../workspace/workspace.js";
import { filesOfUnit } from "../readers.js";

export type Side = "old" | "now";
type Loaded = Record<Side, LoadedFile[]>;

export class Loader {
  private readonly movedFrom: ReadonlyMap<string, string>;

  constructor(
    private readonly isForeign: (absolute: string) => boolean,
    private readonly workspaces: Readonly<Record<Side, Workspace>>,
    private readonly moved: ReadonlyMap<string, string>,
  ) {
    this.movedFrom = new Map([...moved].map(([from, to]) => [to, from]));
  }

  /** Such a file is not reviewed for its own sake, though it counts as access of a unit that reads it. */
  readonly isSkipped = (absolute: string): boolean =>
    this.isForeign(absolute) || isIgnored(this.workspaces.now.config, absolute);

  readonly isCandidate = (absolute: string): boolean =>
    Object.values(this.workspaces).some(({ tree }) => isSearchedFor(tree, absolute)) && !this.isSkipped(absolute);

  /** A module's files are loaded together, so that its roles hold the very policies that are compared. */
  load(units: readonly string[], usesDefaults = false): Loaded {
    const all = this.withCounterparts(units);
    return { old: this.loadOn("old", all, { usesDefaults }), now: this.loadOn("now", all, { usesDefaults }) };
  }

  withCounterparts(units: readonly string[]): string[] {
    return unique(units.flatMap((unit) => [unit, this.moved.get(unit) ?? this.movedFrom.get(unit) ?? unit]));
  }

  loadOn(side: Side, units: readonly string[], changed: Partial<Workspace> = {}): LoadedFile[] {
    const { tree, cwd } = this.workspaces[side];
    const files = units.flatMap((unit) => {
      const { kind } = tree.locate(unit);
      const own = kind === "folder" ? filesOfUnit(unit, tree) : kind === "missing" ? [] : [unit];
      // A module deploys all of its files, so it is left out only if they all are.
      return own.some(this.isCandidate) ? own : [];
    });
    const inputs = files.sort().map((absolute) => inputFor(cwd, relativePath(cwd, absolute)));
    // People ignore a file because it does not parse, so that alone makes no review uncertain.
    return loadFiles(inputs, { ...this.workspaces[side], ...changed }).filter(
      (file) => !isUnseen(file) || !this.isSkipped(file.absolute),
    );
  }

  /** A binding may change what an untouched role beside it gives. */
  manifestsBeside(files: readonly string[]): string[] {
    const trees = [this.workspaces.old.tree, this.workspaces.now.tree];
    const isManifest = (file: string): boolean =>
      this.isCandidate(file) &&
      !isTerraformFile(file) &&
      trees.some((tree) => mentionsRbac({ path: file, text: textIn(tree, file) }));
    return unique(files.filter(isManifest).map((file) => path.dirname(file)))
      .flatMap((folder) => namesIn(this.workspaces.old.tree, folder).map((name) => path.join(folder, name)))
      .filter(isManifest);
  }
}
