// The files of one folder, parsed, with their locals and policy documents worked out on demand.
import type { Node } from "../../policy/tree.js";
import type { Attribute, Block, Body } from "../syntax/hcl/ast.js";
import { Evaluator, type Definitions } from "./evaluator.js";
import { buildDocument } from "./policy-document.js";
import { TOP_LEVEL, type Document } from "./values.js";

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
  readonly blocks: readonly Block[];
  private readonly locals = new Map<string, () => { value: Node | undefined } | undefined>();
  private readonly documents = new Map<string, () => Document | undefined>();
  /** Every definition, including those whose name another file repeats. */
  private readonly allDocuments: (() => Document | undefined)[] = [];

  constructor(files: readonly Body[]) {
    this.blocks = files.flatMap(({ blocks }) => blocks);
    for (const block of this.blocks) {
      if (block.type === "locals") for (const attribute of block.attributes) this.defineLocal(attribute);
      if (block.type === "data" && block.labels[0] === "aws_iam_policy_document") {
        const document = lazy(() => buildDocument(block, TOP_LEVEL, this.evaluator));
        this.documents.set(block.labels[1] ?? "", document);
        this.allDocuments.push(document);
      }
    }
  }

  private defineLocal({ name, value }: Attribute): void {
    this.locals.set(
      name,
      lazy(() => ({ value: this.evaluator.evaluate(value, TOP_LEVEL) })),
    );
  }

  local(name: string): { value: Node | undefined } | undefined {
    return this.locals.get(name)?.();
  }

  policyDocument(name: string): Document | undefined {
    return name ? this.documents.get(name)?.() : undefined;
  }

  policyDocuments(): Document[] {
    return this.allDocuments.flatMap((document) => document() ?? []);
  }
}
