import path from "node:path";
import { uncertainAt, type Uncertainty } from "../diff/changes.js";
import { digestOf } from "../policy/identities.js";
import { itemsOf, stringAt, valueAt, type Node } from "../policy/tree.js";
import { mentionsPolicy } from "../readers/documents.js";
import { mentionsRbac } from "../readers/formats.js";
import { attempt, SyntaxFault } from "../readers/syntax/fault.js";
import { yaml } from "../readers/syntax/lazy.js";
import { collect, uniqueBy } from "../support/collections.js";
import { relativePath } from "../support/paths.js";
import { code } from "../support/phrases.js";
import type { Span } from "../support/source.js";
import { namesIn, textIn, type Tree } from "../tree/tree.js";
import type { Trees } from "./git/repository.js";

const KUSTOMIZATION = /^kustomization\.ya?ml$/i;
const ACCESS_KIND = /Role|Policy$/;

/** A part of a kustomization that may affect access: a resource that it applies, a patch, or its namespace. */
interface Item {
  readonly what: string;
  readonly content?: string;
  readonly span: Span;
  /** The absolute path of the file or folder that the kustomization applies. Unset for a patch or a namespace. */
  readonly entry?: string;
}

function isAboutAccess(text: string): boolean {
  return mentionsRbac({ path: "", text }) || mentionsPolicy(text);
}

function kustomizationIn(folder: string, tree: Tree): string | undefined {
  const name = namesIn(tree, folder).find((each) => KUSTOMIZATION.test(each));
  return name && path.join(folder, name);
}

function itemsIn(file: string | undefined, tree: Tree, cwd: string, seen = new Set<string>()): Item[] {
  if (file === undefined || seen.size === seen.add(file).size) return [];
  const roots = attempt(() => yaml().parseYaml({ path: relativePath(cwd, file), text: textIn(tree, file) }));
  const root = roots instanceof SyntaxFault ? undefined : roots[0];
  const listed = (...names: string[]): Node[] => collect(names, (name) => itemsOf(valueAt(root, name)));
  const at = (name: string): string => path.resolve(path.dirname(file), name);
  const applied = collect(listed("resources", "bases", "components"), (node): Item | undefined => {
    const name = stringAt(node) ?? "";
    const isAccess =
      /:\/\/|^github\.com/.test(name) ||
      isAboutAccess(textIn(tree, at(name))) ||
      itemsIn(kustomizationIn(at(name), tree), tree, cwd, seen).length > 0;
    return isAccess
      ? {
          what: `whether ${code(path.posix.normalize(name).replace(/\/$/, ""))} is applied`,
          span: node.span,
          entry: at(name),
        }
      : undefined;
  });
  const patches = collect(listed("patches", "patchesJson6902", "patchesStrategicMerge"), (node): Item | undefined => {
    const name = stringAt(node, "path") ?? stringAt(node);
    const text = stringAt(node, "patch") ?? (textIn(tree, name && at(name)) || (name ?? ""));
    const content = digestOf(valueAt(node, "target")) + text.replace(/^\s*#.*|\s/gm, "");
    const isAccess = ACCESS_KIND.test(stringAt(node, "target", "kind") ?? "") || isAboutAccess(text);
    return isAccess ? { what: "what a patch does to a role or policy", content, span: node.span } : undefined;
  });
  const namespace = applied.length > 0 ? valueAt(root, "namespace") : undefined;
  const placed = namespace
    ? [{ what: "the namespace of its roles", content: digestOf(namespace), span: namespace.span }]
    : [];
  return [...applied, ...patches, ...placed];
}

/**
 * Reports edits to which roles a kustomization applies, in which namespace or with what patches. We do not run Kustomize,
 * so these are uncertain. `changed` are absolute paths, and their parent folders are searched too, since a patch may be
 * nested.
 */
export function kustomizedChanges(
  changed: readonly string[],
  trees: Trees,
  { cwd, top }: { cwd: string; top: string },
): Uncertainty[] {
  const folders = new Set(changed.filter((file) => /\.(ya?ml|json)$/i.test(file)).map((file) => path.dirname(file)));
  for (const folder of folders) if (folder.startsWith(top + path.sep)) folders.add(path.dirname(folder));
  const exists = (tree: Tree, entry: string): boolean =>
    namesIn(tree, path.dirname(entry)).includes(path.basename(entry));
  return collect([...folders], (folder) => {
    const [old, now] = [trees.old, trees.now].map((tree) => itemsIn(kustomizationIn(folder, tree), tree, cwd)) as [
      Item[],
      Item[],
    ];
    // A file that is added or deleted along with its line in the kustomization is compared directly, so it is left out here.
    const onlyIn = (side: readonly Item[], other: readonly Item[]): Item[] =>
      side.filter(
        ({ what, content, entry }) =>
          !other.some((each) => each.what === what && each.content === content) &&
          (entry === undefined || exists(trees.old, entry) === exists(trees.now, entry)),
      );
    const items = [...onlyIn(now, old), ...onlyIn(old, now)];
    return uniqueBy(items, ({ what }) => what).map(({ what, span }) =>
      uncertainAt(span, `Changed, and not worked out: ${what}.`),
    );
  });
}
