// Loads units at the merge base and after the change, under settings that the change itself cannot loosen.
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

  /** Whether a file is vendored or ignored. It gets no findings, but still gives access to a unit that reads it. */
  readonly isSkipped = (absolute: string): boolean =>
    this.isForeign(absolute) || isIgnored(this.workspaces.now.config, absolute);

  readonly isCandidate = (absolute: string): boolean =>
    Object.values(this.workspaces).some(({ tree }) => isSearchedFor(tree, absolute)) && !this.isSkipped(absolute);

  /** Loads the units on both sides. A module's files load together, so that its roles are linked to its policies. */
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
      // A module deploys all of its files, so it is skipped only if every one of its files is skipped.
      return own.some(this.isCandidate) ? own : [];
    });
    const inputs = files.sort().map((absolute) => inputFor(cwd, relativePath(cwd, absolute)));
    // People often ignore a file because it does not parse, so an ignored file that fails must not make the review uncertain.
    return loadFiles(inputs, { ...this.workspaces[side], ...changed }).filter(
      (file) => !isUnseen(file) || !this.isSkipped(file.absolute),
    );
  }

  /** The Kubernetes RBAC manifests in the same folders as changed ones: a changed binding may refer to an unchanged role. */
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
