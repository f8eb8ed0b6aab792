// Reviews the unchanged root modules that call a changed module, one at a time, and keeps only plain data of each.
// A shared module may have dozens of callers, and two versions of each would not fit in memory together.
import type { AccessDiff } from "../diff/changes.js";
import { compareUnit, type Sides } from "../diff/index.js";
import { isSyntaxFault } from "../lint/findings.js";
import { withOwnGrants } from "../lint/granted.js";
import { withMergedFindings, type JudgedFile } from "../lint/judged.js";
import { collect, compareText, groupBy, unique } from "../support/collections.js";
import type { LoadedFile } from "../workspace/files.js";
import { joinParts, type Mergeable } from "../workspace/load.js";
import { comparedIn } from "./compared.js";
import type { Loaded, Loader, Side } from "./git/loader.js";

/** What is kept of the root modules: each file as one of them reads it, their diffs, and their paths for display. */
export interface Roots<F extends Mergeable> extends Record<Side, F[]> {
  readonly diffs: Map<string, Partial<AccessDiff>>;
  readonly compared: string[];
}

interface Terms<F> extends Pick<Sides, "unitName" | "underDefaults"> {
  readonly loader: Loader;
  readonly cwd: string;
  /** Whether the change bears on a unit, given its two versions. */
  readonly isAffected: (unit: string, loaded: Loaded) => boolean;
  /** Reduces a file to data that holds on to no syntax tree. */
  readonly keep: (file: LoadedFile) => F;
}

export function noRoots<F extends Mergeable>(): Roots<F> {
  return { old: [], now: [], diffs: new Map(), compared: [] };
}

export function reviewRoots<F extends Mergeable>(units: readonly string[], terms: Terms<F>): Roots<F> {
  const { loader, cwd, isAffected, keep, unitName } = terms;
  const roots = noRoots<F>();
  const review = (unit: string): void => {
    const loaded = loader.load([unit]);
    if (!isAffected(unit, loaded)) return;
    const partsIn = (files: readonly LoadedFile[]): LoadedFile[] =>
      collect(files, (file) => (file.parts ?? [file]).filter((part) => part.unit === unit));
    const [own, name] = [{ old: partsIn(loaded.old), now: partsIn(loaded.now) }, unitName(unit, "now")];
    // The rules run first, since the comparison may use up a unit's limit on how much is evaluated.
    for (const side of ["now", "old"] as const) for (const file of own[side]) roots[side].push(keep(file));
    roots.diffs.set(name, compareUnit(name, own, own, terms));
    roots.compared.push(...comparedIn({ ...own, unitName }, cwd));
  };
  units.forEach(review);
  return roots;
}

/** Adds the findings of the root modules to those of the files that were held whole, so that each file is reported once. */
export function withRoots(held: readonly JudgedFile[], roots: readonly JudgedFile[]): JudgedFile[] {
  const isHeld = new Set(held);
  const files = [...groupBy([...held, ...roots], ({ absolute }) => absolute).values()].map(([first, ...others]) => {
    if (isHeld.has(first) && others.length === 0) return first;
    // Merging makes the syntax errors into findings again.
    const own = { ...first, findings: first.findings.filter((finding) => !isSyntaxFault(finding)) };
    const merged = withMergedFindings(others.length > 0 ? joinParts([own, ...others]) : own);
    const readers = [
      ...(first.readBy ?? []),
      ...collect([first, ...others], (part) => (part.isBroughtIn ? part.unit : undefined)),
    ];
    return {
      ...merged,
      findings: merged.findings.map(withOwnGrants),
      readBy: readers.length > 0 ? unique(readers) : undefined,
    };
  });
  return files.sort((a, b) => compareText(a.path, b.path));
}
