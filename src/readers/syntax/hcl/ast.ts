// The syntax tree of HCL, the language of Terraform files.
import type { Span } from "../../../support/source.js";

interface Placed {
  readonly span: Span;
}

export interface Loop {
  readonly keyName: string | undefined;
  readonly valueName: string;
  readonly collection: Expression;
}

export type TemplatePart = Placed &
  /** For text inside a `.tf.json` string, `place` gives the source position of each character. */
  (
    | { readonly kind: "text"; readonly text: string; readonly place?: ((index: number) => Span) | undefined }
    | { readonly kind: "interpolation"; readonly expression: Expression }
    | {
        readonly kind: "if";
        readonly test: Expression;
        readonly then: TemplatePart[];
        readonly otherwise: TemplatePart[];
      }
    | { readonly kind: "for"; readonly loop: Loop; readonly body: TemplatePart[] }
  );

export type Expression = Placed &
  (
    | { readonly kind: "literal"; readonly value: number | boolean | null }
    | { readonly kind: "template"; readonly parts: TemplatePart[] }
    | { readonly kind: "tuple"; readonly items: Expression[] }
    | { readonly kind: "object"; readonly entries: { key: Expression; value: Expression }[] }
    | { readonly kind: "variable"; readonly name: string }
    | { readonly kind: "attribute"; readonly target: Expression; readonly name: string }
    /** `target[key]`, or a splat if there is no key. The splat `.*` (`isDotted`) applies only up to the next index. */
    | {
        readonly kind: "index";
        readonly target: Expression;
        readonly key: Expression | undefined;
        readonly isDotted: boolean;
      }
    | { readonly kind: "call"; readonly name: string; readonly args: Expression[]; readonly isSpread: boolean }
    | {
        readonly kind: "conditional";
        readonly test: Expression;
        readonly then: Expression;
        readonly otherwise: Expression;
      }
    | {
        readonly kind: "for";
        readonly loop: Loop;
        readonly key: Expression | undefined;
        readonly value: Expression;
        /** Whether the value is followed by `...`, which groups the values that share a key into a list. */
        readonly isGrouped: boolean;
        readonly filter: Expression | undefined;
      }
    | { readonly kind: "operation"; readonly operator: string; readonly operands: Expression[] }
    | { readonly kind: "parentheses"; readonly inner: Expression }
  );

export interface Attribute extends Placed {
  readonly name: string;
  readonly value: Expression;
}

export interface Body {
  readonly attributes: Attribute[];
  readonly blocks: Block[];
}

export interface Block extends Placed, Body {
  readonly type: string;
  readonly labels: string[];
}

export function attributeOf({ attributes }: Body, name: string): Attribute | undefined {
  return attributes.find((attribute) => attribute.name === name);
}
