// Collects every use of each document, then turns the document into policies once, each in the file where it is written.
import { branchesOf, optionsOf } from "../../policy/branches.js";
import type { PolicyOrigin } from "../../policy/build.js";
import { constant } from "../../policy/derivation.js";
import type { Policy } from "../../policy/model.js";
import { both, type Presence } from "../../policy/presence.js";
import { isOpaque, type Node } from "../../policy/tree.js";
import { groupBy, unique } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import type { Source, Span } from "../../support/source.js";
import { fileNameOf } from "../data-file.js";
import { addDocument, kindFromFileName, looksLikePolicy, mentionsPolicy } from "../documents.js";
import type { Collector } from "../reader.js";
import type { Use } from "../resource-policies.js";
import { familyOf, merge, sidsAfter } from "./merge.js";
import { isSameModule, piecesOf } from "./placement.js";
import { knownText, type Document, type Value } from "./values.js";

/** One use of a document, such as the `policy` argument of a resource. */
export interface Usage {
  /** The address of the block that uses the document. `alias` is the same address without modules or instance key. */
  readonly name: string;
  readonly alias: string;
  readonly span: Span;
  /** The conditions under which this use is deployed. Undefined if it is never deployed. */
  readonly presence: Presence | undefined;
  /** The policy's kind and size limit. A function, because a managed policy's kind is known only after all attachments. */
  readonly use?: () => Use;
  /** Gives the document's policies to their holders. `presence` says when this document is the one in use. */
  readonly hold?: (policies: readonly Policy[], presence: Presence) => void;
  /** Records the document's policies as a resource policy, whether the block is the resource or sets a policy on another. */
  readonly carry?: (policies: readonly Policy[]) => void;
  /** Whether the document is a managed policy, which nobody holds until another resource attaches it. */
  readonly isManaged?: boolean;
  /** Whether this use only defines the document or passes it on, as a local does. It counts only if no other use exists. */
  readonly isWeak?: boolean;
  /** Whether a deployed block mentions the document's definition, and so may use it in a way that we did not follow. */
  readonly isMentioned?: () => boolean;
}

/** What differs between reading a module and a plan. `aliasesOf` gives other names that a baseline may have for a document. */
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

/** The use that best tells the document's kind: as an identity policy, or else with any known kind, or else the first. */
function best<T extends Usage>(usages: readonly T[]): T | undefined {
  return usages.find(({ use }) => use?.().kind === "identity") ?? usages.find(({ use }) => use?.().kind) ?? usages[0];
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
    this.usages.push({ ...usage, document });
  }

  /** Adds the value of an argument that must be a policy. A value that cannot be evaluated becomes an unknown policy. */
  addValue(value: Value | undefined, usage: Usage): void {
    const options: Value[] = optionsOf(value);
    // A caller may pass the document as an object instead of as JSON text.
    const isDocument = (each: Value): boolean =>
      each.kind === "string" ? knownText(each) !== "" : looksLikePolicy(each);
    for (const option of options.filter(isDocument)) {
      if (option.obstacle && usage.presence) this.into.unread.push({ span: option.span, reason: option.obstacle });
      const presence = usage.presence && both(usage.presence, option.presence);
      const tree = { ...(option.rendered ?? option), presence: undefined };
      this.add(option.document ?? { tree, syntax: { format: "json" } }, { ...usage, presence });
    }
  }

  /** Makes the policies. With `hasUnknownPaths` any file may be in use, so no policy file is recorded as undeployed. */
  finish(hasUnknownPaths = false): void {
    const byDocument = groupBy(this.usages, ({ document }) => document);
    const inherited = groupBy(
      this.usages.flatMap((usage) => familyOf(usage.document).map((document) => ({ ...usage, document }))),
      ({ document }) => document,
    );
    const merged = new Set([...byDocument.keys()].flatMap((document) => familyOf(document).slice(1)));
    const judged = new Set<Document>();
    const judge = (document: Document, usages: readonly Used[]): void => {
      this.addPolicies(document, usages, inherited);
      for (const part of familyOf(document)) judged.add(part);
    };
    for (const [document, usages] of byDocument) {
      const real = usages.filter(({ isWeak }) => !isWeak);
      const isAlone = real.length === 0 && !merged.has(document);
      const live = (isAlone ? usages : real).filter(({ presence }) => presence);
      if (live.length === 0) continue;
      judge(document, live);
    }
    for (const [document, usages] of byDocument) {
      const mentioned = judged.has(document) ? [] : usages.filter(({ isMentioned }) => isMentioned?.());
      if (mentioned.length > 0) judge(document, mentioned);
    }
    for (const { tree } of [...inherited.keys()].filter((document) => !judged.has(document)))
      if (!isOpaque(tree) && (this.host.isOwn(tree.span.source) || !hasUnknownPaths))
        this.into.undeployed.push(tree.span);
    for (const { span, presence, document } of this.usages)
      if (!presence && document.tree.span.source !== span.source) this.into.deployers.push(span);
  }

  private addPolicies(top: Document, usages: readonly Used[], inherited: ReadonlyMap<Document, readonly Used[]>): void {
    const { parts, whole } = merge(top);
    const [only, ...others] = usages;
    const presence = both(top.presence, others.length === 0 ? only?.presence : undefined);
    const use = best(usages)?.use?.();
    const policies = parts.flatMap(({ document, tree }) => {
      const naming = this.namingOf(document, inherited.get(document) ?? []);
      const pieces = piecesOf(tree);
      return pieces.flatMap((piece, index) => {
        const { source } = piece.tree.span;
        const isTop = document === top && index === 0;
        const deployed = whole ?? (pieces.length > 1 ? tree : undefined);
        const isFile = index === 0 ? !this.host.isOwn(source) : piece.isBare;
        return addDocument(this.into, piece.tree, {
          syntax: {
            ...document.syntax,
            generated: this.host.generated,
            overridingSids: () => sidsAfter(document, top),
          },
          fallbackKind: kindFromFileName(source.path),
          ...use,
          ...(isFile ? { name: fileNameOf(source), isBare: true } : naming),
          ...(isTop ? { deployed: deployed && branchesOf(deployed)[0] } : { sizeLimit: null }),
          presence,
        });
      });
    });
    for (const { span } of usages)
      if (policies.some(({ source }) => !isSameModule(span.source, source))) this.into.deployers.push(span);
    const { deployment } = this.into;
    for (const { name, hold, carry, isManaged = false, isWeak, presence: when } of usages) {
      if (!when) continue;
      hold?.(policies, when);
      carry?.(policies);
      const isInline = hold !== undefined && !isManaged;
      deployment.addPlacement({ name: (isWeak && top.address?.name) || name, policies, presence: when, isInline });
    }
    // An override replaces statements with the same `Sid` and a source does not, so `diff` must see which an unknown document
    // is.
    if (top.address && (top.hasUnknownOverrides || top.hasUnknownSources))
      deployment.addBlindSpot({
        cause: `which statements of ${code(top.address.name)} are overridden`,
        span: top.tree.span,
        kind: "target",
        derivation: () => constant(top.hasUnknownOverrides ?? false),
      });
    // Also record the policies under the data source's address, so that `diff` still matches them if the last use is removed.
    if (top.address && !usages[0]?.isWeak)
      deployment.addPlacement({ name: top.address.name, policies, presence: top.presence ?? [], isInline: true });
    // The documents merged into one instance are checked together as one policy, even if no role in the unit holds them.
    const name = top.address?.name ?? best(usages)?.name ?? "";
    if (parts.length > 1 || policies.some((policy) => policy.name !== name))
      for (const group of groupBy(policies, ({ kind }) => kind).values()) deployment.holdTogether(name, group);
  }

  /** Names a document by its data source, or else by a use in its own module, so that outside uses do not rename it. */
  private namingOf(document: Document, usages: readonly Used[]): Pick<PolicyOrigin, "name" | "aliases"> {
    const own = usages.filter(({ span }) => isSameModule(span.source, document.tree.span.source));
    const real = own.filter(({ isWeak, alias }) => !isWeak || alias.startsWith("module."));
    const { name = "", alias = "" } = document.address ?? best(real) ?? best(own) ?? best(usages) ?? {};
    return { name, aliases: unique([...this.host.aliasesOf(document.tree), alias]) };
  }
}
