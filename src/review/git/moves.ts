// Finds the files and modules that moved, also where git sees no rename because they were split, rewritten or left untracked.
import path from "node:path";
import { environmentOf } from "../../diff/renames/environments.js";
import { hasPolicyExtension, isTerraformFile } from "../../readers/formats.js";
import { collect, groupBy, memoize, unique } from "../../support/collections.js";
import { textIn, type Tree } from "../../tree/tree.js";
import { filesOfUnit } from "../readers.js";
import type { FileChange, Trees } from "./repository.js";

/** The most pairs of a removed and an added unit to compare by their words. */
const MAX_PAIRS = 40_000;
/** The share of the shorter text's words that the longer text must have, for the two to be one unit. */
const MIN_SHARED = 0.75;

const TEMPLATE = /AWS::\w+::|^service\s*:/m;
/** Captures the names that a text gives to things. Two small modules may differ in little else, and still be unrelated. */
const GIVEN_NAME =
  /(?:name|name_prefix|bucket|handler|^service)["']?[ \t]*[=:][ \t]*(?:!Sub[ \t]+)?["']?([\w$][^\s"',]*)/gim;

interface Wording {
  readonly words: ReadonlySet<string>;
  readonly names: ReadonlySet<string>;
}

function wordingOf(text: string): Wording {
  const bare = text.replace(/^\s*(#|\/\/).*/gm, "");
  return {
    words: new Set(bare.match(/[\w*]+(?:[:/-]+[\w*]+)*/g)),
    names: new Set(collect([...bare.matchAll(GIVEN_NAME)], ([, name]) => name?.replace(/^\$\{|\}+$/g, ""))),
  };
}

/** `kept` is the share of the smaller set that the other set has too, and `likeness` the share of both sets together. */
function overlapOf(old: ReadonlySet<string>, now: ReadonlySet<string>): { kept: number; likeness: number } {
  const [shared, least] = [[...old].filter((word) => now.has(word)).length, Math.min(old.size, now.size)];
  return { kept: least === 0 ? 1 : shared / least, likeness: shared / (old.size + now.size - shared || 1) };
}

function isAlike(old: Wording, now: Wording): boolean {
  const { kept, likeness } = overlapOf(old.words, now.words);
  return likeness > 0 && kept >= MIN_SHARED && overlapOf(old.names, now.names).kept > 0.5;
}

type Move = readonly [from: string, to: string];

function everyMove(gone: readonly string[], come: readonly string[]): Move[] {
  if (gone.length * come.length > MAX_PAIRS) return [];
  const environment = memoize(environmentOf);
  return collect(gone, (from) =>
    come.filter((to) => environment(from) === environment(to)).map((to): Move => [from, to]),
  );
}

/** Picks among `moves` so that no path is used twice. The most alike go first, and among equals those that keep their name. */
function bestOf(moves: readonly Move[], wordings: Record<keyof Trees, (unit: string) => Wording>): Map<string, string> {
  const scored = moves.map(([from, to]) => {
    const { likeness } = overlapOf(wordings.old(from).words, wordings.now(to).words);
    return { from, to, likeness, keepsName: Number(path.basename(from) === path.basename(to)) };
  });
  const [best, taken] = [new Map<string, string>(), new Set<string>()];
  for (const { from, to } of scored.sort((a, b) => b.likeness - a.likeness || b.keepsName - a.keepsName))
    if (!best.has(from) && !taken.has(to)) {
      best.set(from, to);
      taken.add(to);
    }
  return best;
}

function wordingsIn(trees: Trees, filesOf: (unit: string, tree: Tree) => string[]): Parameters<typeof bestOf>[1] {
  const on = (tree: Tree): ((unit: string) => Wording) =>
    memoize((unit: string) =>
      wordingOf(
        filesOf(unit, tree)
          .map((file) => textIn(tree, file))
          .join("\n"),
      ),
    );
  return { old: on(trees.old), now: on(trees.now) };
}

/** Pairs deleted files with added ones that have the same text apart from white space, and then with those that are alike. */
function movedFiles(deleted: readonly string[], added: readonly string[], trees: Trees): Map<string, string> {
  const contentOf = (tree: Tree, file: string): string => textIn(tree, file).replace(/\s/g, "") || file;
  const byContent = groupBy(added.length > 0 ? deleted : [], (file) => contentOf(trees.old, file));
  const same = collect(byContent.size > 0 ? added : [], (to): Move[] => {
    const own: string[] = byContent.get(contentOf(trees.now, to)) ?? [];
    const index = own.findLastIndex((from) => environmentOf(from) === environmentOf(to));
    return own.splice(index, index < 0 ? 0 : 1).map((from) => [from, to]);
  });
  const [paired, wordings] = [new Set(same.flat()), wordingsIn(trees, (file) => [file])];
  const left = (files: readonly string[]): string[] =>
    files.filter((file) => !paired.has(file) && !isTerraformFile(file));
  const isTemplate = memoize((file: string) => TEMPLATE.test(textIn(trees.old, file)));
  const alike = everyMove(left(deleted), left(added)).filter(([from, to]) => {
    const [old, now] = [wordings.old(from), wordings.now(to)];
    // Any two policy documents share most of their words, so one that was edited must also keep its file's name.
    const isNamesake = path.parse(from).name === path.parse(to).name;
    return (isNamesake || isTemplate(from) || overlapOf(old.words, now.words).likeness === 1) && isAlike(old, now);
  });
  return new Map([...same, ...bestOf(alike, wordings)]);
}

/** Adds the renames that git missed. A rename between environments (dev to prod) is split into a deletion and an addition. */
export function withMoves(changes: readonly FileChange[], trees: Trees): FileChange[] {
  const own = changes.flatMap((change) =>
    change.old && change.now && environmentOf(change.old) !== environmentOf(change.now)
      ? [
          { ...change, now: undefined },
          { ...change, old: undefined },
        ]
      : change,
  );
  const only = (side: keyof Trees): string[] =>
    collect(own, (change) => (change.old && change.now ? undefined : change[side])).filter(hasPolicyExtension);
  const moved = movedFiles(only("old"), only("now"), trees);
  const sources = new Map([...moved].map(([from, to]) => [to, from]));
  return own
    .filter(({ old = "" }) => !moved.has(old))
    .map((change) => ({ ...change, old: change.old ?? sources.get(change.now ?? "") }));
}

/** Maps each moved template or module to its new path. A module counts only if it moved whole, into a folder that had none. */
export function movedUnits(changes: readonly FileChange[], trees: Trees): Map<string, string> {
  const renames = collect(changes, ({ old, now }): Move[] => (old && now && old !== now ? [[old, now]] : []));
  const modulesOnlyIn = (side: keyof Trees, other: Tree): string[] =>
    unique(
      collect(changes, (change) => change[side])
        .filter(isTerraformFile)
        .map((file) => path.dirname(file)),
    ).filter((folder) => filesOfUnit(folder, other).length === 0);
  const [gone, come] = [modulesOnlyIn("old", trees.now), modulesOnlyIn("now", trees.old)];
  const wordings = wordingsIn(trees, filesOfUnit);
  // A file that many modules have, such as `versions.tf`, says little about which module went where.
  const byGit = renames
    .filter(([from]) => isTerraformFile(from) && /\b(resource|module|data)"?[\s:]+["{]/.test(textIn(trees.old, from)))
    .map(([from, to]): Move => [path.dirname(from), path.dirname(to)])
    .filter(([from, to]) => gone.includes(from) && come.includes(to));
  const alike = everyMove(gone, come).filter(([from, to]) => isAlike(wordings.old(from), wordings.now(to)));
  return new Map([...renames.filter(([from]) => !isTerraformFile(from)), ...bestOf([...byGit, ...alike], wordings)]);
}
