// The files of one folder, parsed, with their locals and policy documents worked out on demand.
import type { Node } from "../../policy/tree.js";
import type { Source } from "../../support/source.js";
import type { Attribute, Block, Body } from "../hcl/ast.js";
import { Evaluator, type Definitions } from "./evaluator.js";
import { buildDocument } from "./policy-document.js";
import type { Document, Scope } from "./values.js";

export interface ScopedBlock {
  readonly block: Block;
  readonly scope: Scope;
}

/** Computes on first use. While it is computing, as in a cycle, it gives undefined. */
function lazy<T>(compute: () => T): () => T | undefined {
  let isStarted = false;
  let value: T | undefined;
  return () => {
    if (!isStarted) {
      isStarted = true;
      value = compute();
    }
    return value;
  };
}

export class Module implements Definitions {
  readonly evaluator: Evaluator = new Evaluator(this);
  readonly blocks: readonly ScopedBlock[];
  private readonly locals = new Map<string, () => { value: Node | undefined; source: Source } | undefined>();
  private readonly documents = new Map<string, () => Document | undefined>();
  /** Every definition, including those whose name another file repeats. */
  private readonly allDocuments: (() => Document | undefined)[] = [];

  constructor(files: ReadonlyMap<Source, Body>) {
    this.blocks = [...files].flatMap(([source, { blocks }]) =>
      blocks.map((block) => ({ block, scope: { source, names: new Map() } })),
    );
    for (const { block, scope } of this.blocks) {
      if (block.type === "locals") for (const attribute of block.attributes) this.defineLocal(attribute, scope);
      if (block.type === "data" && block.labels[0] === "aws_iam_policy_document") {
        const document = lazy(() => buildDocument(block, scope, this.evaluator));
        this.documents.set(block.labels[1] ?? "", document);
        this.allDocuments.push(document);
      }
    }
  }

  private defineLocal({ name, value }: Attribute, scope: Scope): void {
    this.locals.set(
      name,
      lazy(() => ({ value: this.evaluator.evaluate(value, scope), source: scope.source })),
    );
  }

  local(name: string): { value: Node | undefined; source: Source } | undefined {
    return this.locals.get(name)?.();
  }

  policyDocument(name: string): Document | undefined {
    return name ? this.documents.get(name)?.() : undefined;
  }

  policyDocuments(): Document[] {
    return this.allDocuments.flatMap((document) => document() ?? []);
  }
}
