// Reports as uncertain the changes that may affect access in files that we cannot analyse: submodules, symlinks,
// encrypted files, kustomizations, and programs that generate policies.
import path from "node:path";
import { uncertainAt, type Uncertainty } from "../diff/changes.js";
import { differingParts, quoted } from "../diff/uncertain/edits.js";
import { digestOf } from "../policy/identities.js";
import { itemsOf, stringAt, valueAt, type Node } from "../policy/tree.js";
import { mentionsPolicy } from "../readers/documents.js";
import { hasPolicyExtension, isTerraformFile, mentionsRbac } from "../readers/formats.js";
import { attempt, SyntaxFault } from "../readers/syntax/fault.js";
import { yaml } from "../readers/syntax/lazy.js";
import { servicePrefixes } from "../reference/aws/data.js";
import { SETTING_IN_TEXT } from "../reference/resources/access-settings.js";
import { collect, groupBy, unique, uniqueBy } from "../support/collections.js";
import { unlessUnreadable } from "../support/errors.js";
import { relativePath } from "../support/paths.js";
import { code, listOf } from "../support/phrases.js";
import { positionOf, type Span } from "../support/source.js";
import { sealOf } from "../tree/sealed.js";
import { LEADS_NOWHERE, LEADS_OUT, namesIn, textIn, type Tree } from "../tree/tree.js";
import { filesBehind, type Link } from "./git/changes.js";
import { isSame, type FileChange, type Trees } from "./git/repository.js";

const KUSTOMIZATION = /^kustomization\.ya?ml$/i;
const ACCESS_KIND = /Role|Policy$/;

/** A part of a kustomization that may affect access: a resource that it applies, a patch, or its namespace. */
interface Item {
  readonly what: string;
  readonly content?: string;
  /** The text of a patch or a namespace, for messages. */
  readonly shown?: string | undefined;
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
          what: code(path.posix.normalize(name).replace(/\/$/, "")),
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
    return isAccess
      ? {
          what: "A patch to a role or policy",
          content,
          shown: text.replace(/^\s*#.*/gm, "").replace(/\s+/g, " "),
          span: node.span,
        }
      : undefined;
  });
  const namespace = applied.length > 0 ? valueAt(root, "namespace") : undefined;
  const placed = namespace
    ? [
        {
          what: "The namespace of the roles",
          content: digestOf(namespace),
          shown: stringAt(namespace),
          span: namespace.span,
        },
      ]
    : [];
  return [...applied, ...patches, ...placed];
}

function sayItemEdit(what: string, before: Item | undefined, after: Item | undefined): string {
  const [was = "", is = ""] = [before?.shown, after?.shown];
  if (!before || !after) return `${what} is ${after ? "new" : "removed"}: ${quoted((after ? is : was).trim())}`;
  const [gone, come] = differingParts(was, is);
  return was === is ? `${what} has another target` : `${what} now has ${quoted(come)} in place of ${quoted(gone)}`;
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
    const itemsOn = (tree: Tree): Item[] => itemsIn(kustomizationIn(folder, tree), tree, cwd);
    const [old, now] = [itemsOn(trees.old), itemsOn(trees.now)];
    // A file that is added or deleted along with its line in the kustomization is compared directly, so it is left out here.
    const onlyIn = (side: readonly Item[], other: readonly Item[]): Item[] =>
      side.filter(
        ({ what, content, entry }) =>
          !other.some((each) => each.what === what && each.content === content) &&
          (entry === undefined || exists(trees.old, entry) === exists(trees.now, entry)),
      );
    const [gone, come] = [onlyIn(old, now), onlyIn(now, old)];
    return uniqueBy([...come, ...gone], ({ what }) => what).map(({ what, span, entry }) => {
      const [before, after] = [gone, come].map((side) => side.find((each) => each.what === what));
      const edit =
        entry === undefined ? sayItemEdit(what, before, after) : `${what} is ${after ? "now" : "no longer"} applied`;
      return uncertainAt(span, `${edit}. The kustomization was not built, so its roles were not compared.`);
    });
  });
}

const PROGRAM =
  /\.([cm]?[jt]sx?|py|go|java|kt|scala|cs|rb|sh|ps1|j2|jinja2?|erb|jsonnet|libsonnet|cue|nix|pkl|bicep)$/i;
const TEST = /(^|[/_.-])(tests?|specs?|__tests__|fixtures?|mocks?|e2e)([/_.-]|$)/i;
const MAKES_POLICIES =
  /Policy(Statement|Document)|Managed_?Policy|aws[-_.]iam\b|\.grant[A-Z_(]|\b(Statement|Effect)["']?\s*[:=]|(attach|put)[-_]?(role|user|group|bucket)[-_]?policy/i;
const MAX_PIECES = 4;
const COMMENT = /^[ \t]*(#|\/\/|\/?\*).*/gm;

/** Matches IAM text in a program: actions, ARNs, effects, statement fields, grants, principals and managed policies. */
const ACCESS = new RegExp(
  [
    String.raw`(?<=["'\x60 ])(?<service>[a-z][a-z\d-]{1,40}):[A-Z*][\w*]{0,80}`,
    String.raw`(?<=["'\x60 ])rds-db:connect\b`,
    String.raw`\barn:[^\s"'\x60]{1,400}`,
    SETTING_IN_TEXT.source,
    String.raw`\b(?:Allow|Deny|ALLOW|DENY)\b`,
    String.raw`\b(?:[nN]ot_?)?(?:[aA]ction|[rR]esource|[pP]rincipal|[cC]ondition)s?["']?[ \t]*[:=][ \t]*(?:\[[^\]]{0,4000}\]|\{[^}]{0,4000}\}|["'][^\n]{0,400})`,
    String.raw`[\w.]{1,80}\.grant\w{0,40}\([^)]{0,400}\)`,
    String.raw`\w{0,40}(?:Principal|[mM]anaged_?[pP]olicy\w{0,40})\([^)]{0,400}\)`,
    String.raw`\b(?:permissions_?[bB]oundary|policy[-_]?[aA]rn)["']?[ \t]*[:= ][^\n]{0,400}`,
  ].join("|"),
  "g",
);

/** A piece of IAM text in a program. `word` is the piece without its layout, for comparing. */
interface Piece {
  readonly word: string;
  readonly written: string;
  readonly index: number;
}

function accessIn(text: string): Piece[] {
  if (!MAKES_POLICIES.test(text)) return [];
  const found = text.replace(COMMENT, (comment) => " ".repeat(comment.length)).matchAll(ACCESS);
  return collect([...found], ({ 0: written, index, groups: { service } = {} }) =>
    service === undefined || servicePrefixes().has(service)
      ? { word: written.replace(/[\s"'`,]/g, ""), written, index }
      : undefined,
  );
}

/** The pieces that `side` has more often than `other`, with a list such as `Action: [a, b]` split into its items. */
function addedIn(side: readonly Piece[], other: readonly Piece[]): string[] {
  const itemsIn = ({ written }: Piece): string[] =>
    (/[:=]\s*\[([^]*)\]$/.exec(written)?.[1]?.split(",") ?? [written])
      .map((item) => item.replace(/["'`]/g, "").replace(/\s+/g, " ").trim())
      .filter(Boolean);
  const others = groupBy(collect(other, itemsIn), String);
  const left = new Map([...others].map(([item, { length }]) => [item, length]));
  const isNew = (item: string): boolean => (left.set(item, (left.get(item) ?? 0) - 1).get(item) ?? 0) < 0;
  // `Allow` alone says nothing, and is left out unless it is all that changed.
  const added = unique(collect(side, itemsIn).filter(isNew));
  return added.length > 1 ? added.filter((item) => !/^allow$/i.test(item)) : added;
}

function inProgram({ old, now }: FileChange, file: string, trees: Trees): Uncertainty | undefined {
  const texts = { old: textIn(trees.old, old), now: textIn(trees.now, now) };
  const [before, after] = [accessIn(texts.old), accessIn(texts.now)];
  const at = [...after, undefined].findIndex((each, index) => each?.word !== before[index]?.word);
  if (at < 0) return undefined;
  const { line } = positionOf({ path: file, text: texts.now }, (after[at] ?? after.at(-1))?.index ?? 0);
  const [come, gone] = [addedIn(after, before), addedIn(before, after)];
  const edits = [
    ...(come.length > 0 ? [`adds ${listOf(come.map(quoted), MAX_PIECES)}`] : []),
    ...(gone.length > 0 ? [`drops ${listOf(gone.map(quoted), MAX_PIECES)}`] : []),
  ];
  const cause = `${code(file)} ${edits.join(", and ") || "rearranges its statements"}. It is a program or template that is not run, so review what it makes.`;
  return { file, line, cause };
}

interface Surroundings {
  readonly cwd: string;
  readonly top: string;
  /** Whether a loaded unit reads the file, as Terraform's `templatefile` can whatever the file's extension. */
  readonly isRead: (absolute: string) => boolean;
  /** Whether a file exists at this path on disk, even if git ignores it. */
  readonly isOnDisk: (absolute: string) => boolean;
}

/** Why a file cannot be read, if it cannot: it links out of the repository, is encrypted, or is a Git LFS pointer. */
function barrierIn(tree: Tree, file: string | undefined, mayHoldPolicy: boolean): string | undefined {
  if (file === undefined) return undefined;
  if (tree.locate(file).kind === "outside") return LEADS_OUT;
  return mayHoldPolicy ? unlessUnreadable(() => sealOf(file, tree.read(file))) : undefined;
}

export function unreadChanges(
  changes: readonly FileChange[],
  trees: Trees,
  { cwd, top, isRead, isOnDisk }: Surroundings,
): Uncertainty[] {
  return collect(changes, (change) => {
    const absolute = change.now ?? change.old ?? "";
    const file = relativePath(cwd, absolute);
    if (change.isSubmodule) {
      const what = !change.old ? "is new" : change.now ? "is at another commit" : "is gone";
      const cause = `The submodule ${code(file)} ${what}, and its files are not compared. That needs it checked out, with both commits.`;
      return { file, line: 1, cause };
    }
    const mayHoldPolicy = hasPolicyExtension(absolute) || isRead(absolute);
    const [was, is] = [
      barrierIn(trees.old, change.old, mayHoldPolicy),
      barrierIn(trees.now, change.now, mayHoldPolicy),
    ];
    // Report a broken symlink only if a build may supply its target: the target is on disk but not in git, or the link was a file.
    const awaitsFile =
      mayHoldPolicy &&
      trees.now.locate(absolute).kind === "dangling" &&
      (isOnDisk(absolute) || trees.old.listing.get(absolute)?.kind === "file");
    const state = is ? `is ${is}` : awaitsFile ? `is ${LEADS_NOWHERE}` : was && `was ${was}`;
    const what = !change.old ? "is new" : change.now ? "changed" : "is gone";
    if (state) return { file, line: 1, cause: `${code(file)} ${what}, and was not compared: it ${state}.` };
    const isProgram = PROGRAM.test(absolute) && !mayHoldPolicy && !TEST.test(relativePath(top, absolute));
    return isProgram ? inProgram(change, file, trees) : undefined;
  });
}

/** Reports symlinks to folders that now lead to different policies. We do not follow such links, but a deployment may. */
export function repointedFolders(links: readonly Link[], trees: Trees, { cwd, isRead }: Surroundings): Uncertainty[] {
  return collect(links, (each) => {
    const behind = collect(each.old === each.now ? [] : (["old", "now"] as const), (side) =>
      filesBehind(trees[side], each[side]).map((rest) => ({ tree: trees[side], file: each.link + rest })),
    ).filter(({ file }) => file !== each.link && hasPolicyExtension(file));
    const holdsAccess = ({ tree, file }: (typeof behind)[number]): boolean => {
      const text = textIn(tree, file);
      return (
        mentionsPolicy(text) ||
        mentionsRbac({ path: file, text }) ||
        (isTerraformFile(file) && text.includes("aws_iam_"))
      );
    };
    const isAlike = ({ file }: (typeof behind)[number]): boolean =>
      isSame(trees.old.listing.get(trees.old.locate(file).real), trees.now.listing.get(trees.now.locate(file).real));
    if (behind.some(({ file }) => isRead(file)) || behind.filter(holdsAccess).every(isAlike)) return undefined;
    const [file, target] = [relativePath(cwd, each.link), each.now && (relativePath(cwd, each.now) || ".")];
    const what = target ? `now leads to ${code(target)}` : "is gone, or leads nowhere";
    const cause = `The link ${code(file)} ${what}. No module or template reads the policies behind it, so they were not compared.`;
    return { file, line: 1, cause };
  });
}
