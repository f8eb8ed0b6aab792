// What a value that is not known is made from. Two values with the same derivation are the same at any deployment.
import type { Span } from "../support/source.js";

/** One value that a variable or parameter gets from its default, or from a file of values. */
export interface VariableValue {
  /** The name of the file of values. Undefined for a default. */
  readonly file: string | undefined;
  /** The attributes that lead to it within the variable. */
  readonly path: readonly string[];
  readonly value: string;
  /** It is only the order of a list, whose items are a setting of their own. */
  readonly isOrder?: boolean;
  readonly span: Span;
}

export interface Derivation {
  /** An operator, a function, an attribute, or the text of a constant. */
  readonly how: string;
  /** Only a comparison asks. */
  readonly from?: (() => readonly Derivation[]) | undefined;
  /** The resource or module that it is an attribute of. */
  readonly address?: string | undefined;
  /** It finds something that is made elsewhere, so its arguments say which, and not its address. */
  readonly isLookup?: boolean;
  /** It is whether this one of a presence's conditions holds. */
  readonly label?: string;
  /** It is a variable or parameter, which whoever deploys may set. */
  readonly settings?: () => readonly VariableValue[];
  /** The only values that it, or the subject of its test, can take. */
  readonly domain?: readonly string[] | undefined;
  /** It is as plain as `projected` can make it. */
  readonly isProjected?: boolean;
  /** Of a constant. */
  readonly value?: string | number | boolean | null;
}

/** The names of the steps that a comparison looks into. The operators have their own symbols. */
export const STEPS = {
  index: "index",
  object: "object",
  member: "member",
  choice: "choice",
  when: "when",
  loop: "for",
  hasItems: "has items",
  /** One turn of a loop: its key, its value, or an object of both. */
  key: "key of",
  item: "item of",
  turn: "turn of",
  /** What a file holds, where it was not read. The operands say which. */
  file: "file",
  environment: "get_env",
} as const;

export function isFromOutside({ how, from }: Derivation): boolean {
  return (
    from !== undefined &&
    /^(get_env|file|fileset|templatefile|read_(terragrunt_config|tfvars_file)|local_file\..*|Fn::Transform)$/.test(how)
  );
}

export function constant(value: string | number | boolean | null): Derivation {
  return { how: JSON.stringify(value), value };
}

export function operation(how: string, ...operands: readonly Derivation[]): Derivation {
  return { how, from: () => operands };
}

/** For what is known only by its text. */
export function fromText(text: string): Derivation {
  return { how: text.replace(/^[ \t]*(#|\/\/).*|\s/gm, "") };
}

export function holding(label: string): Derivation {
  return { how: "holds", label };
}

/** Something that is there only under these conditions. */
export function under(presence: readonly string[] | undefined, derivation: Derivation): Derivation {
  return presence?.length ? operation(STEPS.when, operation("&&", ...presence.map(holding)), derivation) : derivation;
}

/** The derivation and all that it is made from, each once. */
export function stepsOf(derivation: Derivation): Derivation[] {
  const steps = new Set([derivation]);
  // A lookup's arguments are made anew at each asking, so a cycle among lookups is cut by address.
  const opened = new Set<string>();
  for (const { from, address, how } of steps) {
    if (address !== undefined && opened.size === opened.add(`${address} ${how}`).size) continue;
    for (const operand of from?.() ?? []) steps.add(operand);
  }
  return [...steps];
}
