// Collects every use of each Terraform policy document, so that it is linted once, in the file where it is written.
import path from "node:path";
import { branchesOf, everyItem, optionsOf } from "../../policy/branches.js";
import type { PolicyOrigin } from "../../policy/build.js";
import { constant } from "../../policy/derivation.js";
import type { Policy } from "../../policy/model.js";
import { both, type Presence } from "../../policy/presence.js";
import {
  childrenOf,
  isOpaque,
  itemsOf,
  listNode,
  mapTree,
  memberOf,
  objectNode,
  valueAt,
  type Node,
} from "../../policy/tree.js";
import { collect, groupBy, unique } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import type { Source, Span } from "../../support/source.js";
import { LIMITS, pastLimit } from "../budget.js";
import { fileNameOf } from "../data-file.js";
import { addDocument, kindFromFileName, looksLikePolicy, mentionsPolicy } from "../documents.js";
import { formatOf, isHclFormat, isTerraformFile } from "../formats.js";
import type { Collector } from "../reader.js";
import type { Use } from "../resource-policies.js";
import { unknownString } from "../syntax/segments.js";
import { withAllMerged, merge, sidsAfter } from "./merge.js";
import { withPassedApart } from "./passed-statements.js";
import { knownText, type Document, type Supply, type Value } from "./values.js";

/** The statements of a document that are reported in one file. */
interface Piece {
  readonly tree: Node;
  /** Whether the statements come from a data file that is also linted as a bare policy document. */
  readonly isBare: boolean;
}

function isSameModule(a: Source, b: Source): boolean {
  return (
    a === b || (isTerraformFile(a.path) && isTerraformFile(b.path) && path.dirname(a.path) === path.dirname(b.path))
  );
}

function typedAt({ origin, span }: Node): Span {
  return origin ?? span;
}

/** Where a statement's first action is typed, if all its actions are typed in one file outside the module of the file `home`. */
function anchorOf(statement: Node, home: Source): Span | undefined {
  const actions = collect(optionsOf(statement), (option) =>
    everyItem(valueAt(option, "Action") ?? valueAt(option, "NotAction")),
  );
  const [first] = actions.map(typedAt);
  const isAway =
    first &&
    !isSameModule(first.source, home) &&
    actions.every((action) => typedAt(action).source === first.source && !isOpaque(action));
  return isAway ? first : undefined;
}

function movedTo(node: Node, anchor: Span): Node {
  return mapTree(node, (each) => ({
    ...each,
    span: typedAt(each).source === anchor.source ? typedAt(each) : { ...anchor },
    isIndirect: true,
  }));
}

/**
 * Splits a document so that each statement is reported where its actions are typed, which may be a data file or a calling
 * module. Returns the document with the statements that stay, and then one document for each other file.
 */
function piecesOf(tree: Node): Piece[] {
  // If this module only calls `jsonencode` on a document from a file or a caller, report the whole document where it is written.
  if (tree.kind === "object" && tree.origin && !isSameModule(tree.origin.source, tree.span.source))
    return [{ tree: movedTo(tree, tree.origin), isBare: false }];
  const list = valueAt(tree, "Statement");
  const statements = itemsOf(list).map((statement) => ({ statement, anchor: anchorOf(statement, tree.span.source) }));
  if (tree.kind !== "object" || !list || statements.every(({ anchor }) => !anchor)) return [{ tree, isBare: false }];
  const groups = groupBy(statements, ({ anchor }) => anchor?.source);
  const staying = (groups.get(undefined) ?? []).map(({ statement }) => statement);
  const members = tree.members.map((member) =>
    member.value === list ? { ...member, value: listNode(staying, list.span) } : member,
  );
  const away = collect([...groups.values()], (group): Piece | undefined => {
    const [{ anchor, statement }] = group;
    if (!anchor) return undefined;
    const moved = collect(group, (each) => each.anchor && movedTo(each.statement, each.anchor));
    const [version, effect] = [valueAt(tree, "Version"), memberOf(statement, "Effect")?.key];
    const { span } = moved[0] ?? { span: anchor };
    // The moved statements form a new document. If the original lacks `Version`, use an unknown, so that is reported only once.
    const own = version ? movedTo(version, span) : unknownString("${(the document's version)}", span);
    return {
      tree: objectNode({ Version: own, Statement: listNode(moved, span) }, span),
      isBare: effect?.origin?.source === anchor.source && !isHclFormat(formatOf(anchor.source)),
    };
  });
  return [{ tree: { ...tree, members }, isBare: false }, ...away];
}

/** One use of a document, such as the `policy` argument of a resource. */
export interface Usage {
  /** The address of the block that uses the document. `alias` is the same address without modules or instance key. */
  readonly name: string;
  readonly alias: string;
  readonly span: Span;
  /** Set if the block is in a downloaded module. */
  readonly supply?: Supply | undefined;
  /** The conditions under which this use is deployed. Undefined if it is never deployed. */
  readonly presence: Presence | undefined;
  /** The policy's kind and size limit. A function, because a managed policy's kind is known only after all attachments. */
  readonly use?: () => Use;
  /** Gives the document's policies to their holders. `presence` says when this document is the one in use. */
  readonly giveToHolders?: (policies: readonly Policy[], presence: Presence) => void;
  /** Records the document's policies as a resource policy, whether the block is the resource or sets a policy on another. */
  readonly setResourcePolicy?: (policies: readonly Policy[]) => void;
  /** Whether the document is a managed policy, which nobody holds until another resource attaches it. */
  readonly isManaged?: boolean;
  /** Whether this use only defines the document or passes it on, as a local does. It is ignored if the document has a real use. */
  readonly isFallback?: boolean;
  /** Whether a deployed block mentions the document's definition, and so may use it in a way that we did not follow. */
  readonly isMentioned?: () => boolean;
}

/** The use of a document by a block. `suffix` tells the block's documents apart, as "/trust" does for a role. */
export function usageOf({ name, alias, span, supply, presence }: Usage, suffix = ""): Usage {
  return { name: name + suffix, alias: alias + suffix, span, supply, presence };
}

/** Supplied by the reader of a Terraform module or plan. `aliasesOf` gives other names that a baseline may have for a document. */
export interface Host {
  /** Whether `source` is Terraform code or a plan, rather than a file that is read by `file()` or the like. */
  isOwn(source: Source): boolean;
  aliasesOf(tree: Node): string[];
  readonly generated?: string;
}

type Used = Usage & { readonly document: Document };

export function isPolicy({ tree }: Document): boolean {
  return optionsOf(tree).some((option) =>
    option.kind === "string" ? mentionsPolicy(option.written) : looksLikePolicy(option),
  );
}

/** The use that decides what kind of policy the document is: an identity policy, else any with a known kind, else the first. */
function mostTelling<T extends Usage>(usages: readonly T[]): T | undefined {
  return usages.find(({ use }) => use?.().kind === "identity") ?? usages.find(({ use }) => use?.().kind) ?? usages[0];
}

/** The other documents whose statements `document` has: those merged into it, and each as it was before any `replace`. */
function madeFrom(document: Document): Document[] {
  const all = withAllMerged(document);
  return [...all.slice(1), ...collect(all, ({ original }) => original)];
}

export class Documents {
  private readonly usages: Used[] = [];

  constructor(
    private readonly into: Collector,
    private readonly host: Host,
  ) {}

  get count(): number {
    return this.usages.length;
  }

  add(document: Document, usage: Usage): void {
    if (this.usages.push({ ...usage, document }) > LIMITS.policies) throw pastLimit(LIMITS.policies, "policies");
  }

  /** Adds the value of an argument that must be a policy. A value that cannot be evaluated becomes an unknown policy. */
  addValue(value: Value | undefined, usage: Usage): void {
    const options: Value[] = optionsOf(value);
    // A caller may pass the document as an object instead of as JSON text.
    const isDocument = (each: Value): boolean =>
      each.kind === "string" ? knownText(each) !== "" : looksLikePolicy(each);
    for (const option of options.filter(isDocument)) {
      if (option.unreadReason && usage.presence)
        this.into.unread.push({ span: option.span, reason: option.unreadReason });
      const presence = usage.presence && both(usage.presence, option.presence);
      const tree = { ...(option.rendered ?? option), presence: undefined };
      this.add(option.document ?? { tree, syntax: { format: "json" }, supply: usage.supply }, { ...usage, presence });
    }
  }

  /** Adds the collected documents as policies. With `hasUnknownPaths`, `file()` may read any file, so none counts as undeployed. */
  finish(hasUnknownPaths = false): void {
    const byDocument = groupBy(this.usages, ({ document }) => document);
    const inherited = groupBy(
      this.usages.flatMap((usage) => withAllMerged(usage.document).map((document) => ({ ...usage, document }))),
      ({ document }) => document,
    );
    const merged = new Set([...byDocument.keys()].flatMap(madeFrom));
    const judged = new Set<Document>();
    const judge = (document: Document, usages: readonly Used[]): void => {
      for (const part of [document, ...madeFrom(document), ...this.addPolicies(document, usages, inherited)])
        judged.add(part);
    };
    // A document that is passed to a downloaded module comes last, since the module may build its own policy from the statements.
    const passed = new Set(unique(this.usages.map(({ supply }) => supply)).flatMap((supply) => supply?.passed ?? []));
    for (const [document, usages] of [...byDocument].sort(
      ([a], [b]) => Number(passed.has(a)) - Number(passed.has(b)),
    )) {
      const real = usages.filter(({ isFallback }) => !isFallback);
      const isAlone = real.length === 0 && !merged.has(document) && !judged.has(document);
      const live = (isAlone ? usages : real).filter(({ presence }) => presence);
      if (live.length > 0) judge(document, live);
    }
    for (const [document, usages] of byDocument) {
      const mentioned = judged.has(document) ? [] : usages.filter(({ isMentioned }) => isMentioned?.());
      if (mentioned.length > 0) judge(document, mentioned);
    }
    for (const { tree } of [...inherited.keys()].filter((document) => !judged.has(document) && !document.supply))
      if (!isOpaque(tree) && (this.host.isOwn(tree.span.source) || !hasUnknownPaths))
        this.into.undeployed.push(tree.span);
    for (const { span, presence, document } of this.usages)
      if (!presence && document.tree.span.source !== span.source) this.into.deployers.push(span);
  }

  /** Returns the documents whose statements were added. */
  private addPolicies(
    top: Document,
    usages: readonly Used[],
    inherited: ReadonlyMap<Document, readonly Used[]>,
  ): Document[] {
    const { parts: merged, whole } = merge(top);
    const parts = merged.flatMap(withPassedApart);
    const [only, ...others] = usages;
    const presence = both(top.presence, others.length === 0 ? only?.presence : undefined);
    const use = mostTelling(usages)?.use?.();
    const policies = parts.flatMap(({ document, tree }) => {
      const naming = this.namingOf(
        document,
        collect([document.original, document], (each) => each && inherited.get(each)),
      );
      const syntax = {
        ...document.syntax,
        generated: this.host.generated,
        overridingSids: () => sidsAfter(document, top),
      };
      const pieces = document.supply ? [{ tree, isBare: false }] : piecesOf(tree);
      return pieces.flatMap((piece, index) => {
        const { source } = piece.tree.span;
        const isTop = document === top && index === 0;
        const deployed = whole ?? (pieces.length > 1 ? tree : undefined);
        const isFile = index === 0 ? !this.host.isOwn(source) : piece.isBare;
        return addDocument(this.into, piece.tree, {
          syntax,
          fallbackKind: kindFromFileName(source.path),
          ...use,
          ...(isFile ? { name: fileNameOf(source), isBare: true } : naming),
          ...(isTop ? { deployed: deployed && branchesOf(deployed)[0] } : { sizeLimit: null }),
          presence,
          ...(document.supply && { supplier: document.supply.supplier }),
        });
      });
    });
    for (const { span } of usages)
      if (policies.some(({ source }) => !isSameModule(span.source, source))) this.into.deployers.push(span);
    const { deployment } = this.into;
    for (const { name, giveToHolders, setResourcePolicy, isManaged = false, isFallback, presence: when } of usages) {
      if (!when) continue;
      giveToHolders?.(policies, when);
      setResourcePolicy?.(policies);
      const isInline = giveToHolders !== undefined && !isManaged;
      deployment.addPlacement({ name: (isFallback && top.address?.name) || name, policies, presence: when, isInline });
    }
    // An override replaces statements with the same `Sid`, and a source does not. So `diff` must notice when an unknown
    // document moves from `source_policy_documents` to `override_policy_documents`, or back.
    if (top.address && (top.hasUnknownOverrides || top.hasUnknownSources))
      deployment.addBlindSpot({
        cause: `which statements of ${code(top.address.name)} are overridden`,
        span: top.tree.span,
        kind: "target",
        derivation: () => constant(top.hasUnknownOverrides ?? false),
      });
    // `diff` lists an unused document under its data source's address. List a used one there too, so both versions match.
    if (top.address && !usages[0]?.isFallback)
      deployment.addPlacement({ name: top.address.name, policies, presence: top.presence ?? [], isInline: true });
    // Documents merged by one `aws_iam_policy_document` deploy as one policy, so check them together even if no role has it.
    const name = top.address?.name ?? mostTelling(usages)?.name ?? "";
    if (parts.length > 1 || policies.some((policy) => policy.name !== name))
      for (const group of groupBy(policies, ({ kind }) => kind).values()) deployment.holdTogether(name, group);
    return parts.map(({ document }) => document);
  }

  /** Names a document after its data source, or else a block that uses it. Its own module's blocks win, for a stable name. */
  private namingOf(document: Document, usages: readonly Used[]): Pick<PolicyOrigin, "name" | "aliases"> {
    // The user's document has the same name whether or not the module that it is passed to is downloaded.
    const isHome = ({ span, supply }: Used): boolean =>
      supply === document.supply && isSameModule(span.source, document.tree.span.source);
    const own = usages.filter(isHome);
    const real = own.filter(({ isFallback, alias }) => !isFallback || alias.startsWith("module."));
    const { name = "", alias = "" } =
      document.address ??
      mostTelling(real) ??
      mostTelling(own) ??
      mostTelling(usages.filter(({ supply }) => !supply)) ??
      usages[0] ??
      {};
    return { name, aliases: unique([...this.host.aliasesOf(document.tree), alias]) };
  }
}

export function documentsWithin(node: Value | undefined): Document[] {
  if (!node) return [];
  return node.document ? [node.document].filter(isPolicy) : childrenOf(node).flatMap(documentsWithin);
}
