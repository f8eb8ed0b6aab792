// Gathers how each document is used, and then makes its policies: once, however many use it.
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

export interface Usage {
  /** What uses the document, with and without its modules and its key. */
  readonly name: string;
  readonly alias: string;
  readonly span: Span;
  /** Undefined for never. */
  readonly presence: Presence | undefined;
  /** Asked once every attachment is known. */
  readonly use?: () => Use;
  /** Takes the document's policies, and when it is this document that is used. */
  readonly hold?: (policies: readonly Policy[], presence: Presence) => void;
  /** Takes the policies of a resource that has one of its own, or that sets one on another. */
  readonly carry?: (policies: readonly Policy[]) => void;
  /** Whether anyone holds it is up to other resources. */
  readonly isManaged?: boolean;
  /** It only defines the document or passes it on, and so counts only if nothing else uses it. */
  readonly isWeak?: boolean;
  /** Whether something may use the definition in a way that was not followed. */
  readonly isMentioned?: () => boolean;
}

export interface Host {
  /** Whether a file is the unit's own text, and not one that it reads. */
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

/** The use that says most about what the document is. */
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

  /** For an argument that must be a policy: what cannot be read counts as an unknown one. */
  addValue(value: Value | undefined, usage: Usage): void {
    const options: Value[] = optionsOf(value);
    // A variable may be given the document itself in place of its text.
    const isDocument = (each: Value): boolean =>
      each.kind === "string" ? knownText(each) !== "" : looksLikePolicy(each);
    for (const option of options.filter(isDocument)) {
      if (option.obstacle && usage.presence) this.into.unread.push({ span: option.span, reason: option.obstacle });
      const presence = usage.presence && both(usage.presence, option.presence);
      const tree = { ...(option.rendered ?? option), presence: undefined };
      this.add(option.document ?? { tree, syntax: { format: "json" } }, { ...usage, presence });
    }
  }

  /** With `hasUnknownPaths`, a file that only undeployed resources name may be deployed all the same. */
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
    // An override replaces the statements that have its `Sid`s, and a source does not.
    if (top.address && (top.hasUnknownOverrides || top.hasUnknownSources))
      deployment.addBlindSpot({
        cause: `which statements of ${code(top.address.name)} are overridden`,
        span: top.tree.span,
        kind: "target",
        derivation: () => constant(top.hasUnknownOverrides ?? false),
      });
    // A data source that loses its last use is still the document that it was.
    if (top.address && !usages[0]?.isWeak)
      deployment.addPlacement({ name: top.address.name, policies, presence: top.presence ?? [], isInline: true });
    // Its parts count together, and each instance by itself, even when no role in the unit holds them.
    const name = top.address?.name ?? best(usages)?.name ?? "";
    if (parts.length > 1 || policies.some((policy) => policy.name !== name))
      for (const group of groupBy(policies, ({ kind }) => kind).values()) deployment.holdTogether(name, group);
  }

  /** A document has the name that its own module gives it, whoever else uses it. */
  private namingOf(document: Document, usages: readonly Used[]): Pick<PolicyOrigin, "name" | "aliases"> {
    const own = usages.filter(({ span }) => isSameModule(span.source, document.tree.span.source));
    const real = own.filter(({ isWeak, alias }) => !isWeak || alias.startsWith("module."));
    const { name = "", alias = "" } = document.address ?? best(real) ?? best(own) ?? best(usages) ?? {};
    return { name, aliases: unique([...this.host.aliasesOf(document.tree), alias]) };
  }
}
