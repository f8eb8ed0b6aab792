// A derivation is the expression that an unknown value is computed from, such as `lower(var.name)`, as a tree of steps.
// Two values with the same derivation are equal in every deployment, even though we know neither.
import type { Span } from "../support/source.js";

/** One value that a variable or parameter gets from its default, or from a file of values. */
export interface VariableValue {
  /** The name of the file that sets the value, such as `prod.tfvars`. Undefined for the variable's default. */
  readonly file: string | undefined;
  /** The keys that lead to this value inside the variable: `["db", "name"]` for `var.config.db.name`. */
  readonly path: readonly string[];
  readonly value: string;
  /** A list gets two `VariableValue`s, sorted and unsorted, so that a mere reordering can be detected. True for the unsorted. */
  readonly isOrder?: boolean;
  /** True if the entry only records that something is at `path`, which is all that `keys` or `for_each` may read. */
  readonly isKey?: boolean;
  readonly span: Span;
}

/** In a `VariableValue`'s path, stands for every key of a map, as for a default that is written in the map's type. */
export const EVERY_KEY = "*";

export interface Derivation {
  /** This step of the expression: the name of an operator, function or attribute, or the text of a constant. */
  readonly how: string;
  /** The step's operands. They are worked out on demand, because only comparisons need them. */
  readonly from?: (() => readonly Derivation[]) | undefined;
  /** If the step reads an attribute of a resource or module, the address of that resource or module. */
  readonly address?: string | undefined;
  /** True for a Terraform data source. Two with the same arguments find the same thing, so comparisons ignore their names. */
  readonly isLookup?: boolean;
  /** Set if this part of the expression means "the template condition of this name holds", such as `IsProd`. */
  readonly label?: string;
  /** Set if the step is a variable or parameter. Returns the values that its default and nearby files give it. */
  readonly settings?: () => readonly VariableValue[];
  /** True for a parameter whose `settings` only name the place in Parameter Store that holds its value. */
  readonly isStored?: boolean | undefined;
  /**
   * Set if the step imports a value that other units may supply. Returns a step whose `settings` are what each of them would give.
   * It is no part of the expression's identity, and calling it searches the repository.
   */
  readonly producers?: (() => Derivation) | undefined;
  /** All the values that a variable may have, as from `AllowedValues`. May also be set on an `==` step, for the value compared. */
  readonly domain?: readonly string[] | undefined;
  /** True for an attribute lookup, such as `a.x`, that cannot be simplified further, as `{ x = 1 }.x` can be to `1`. */
  readonly isProjected?: boolean;
  readonly value?: string | number | boolean | null;
  /** The text as it was typed, for messages. Set for a resource's property, and for what we know only as source text. */
  readonly typed?: string | undefined;
  /** For Terraform's `count.index`, the list whose length the `count` is. It is no part of the expression's identity. */
  readonly positionIn?: Derivation | undefined;
  /** If the expression is the arguments of one block or resource, the name that messages give to that block. */
  readonly owner?: string | undefined;
  /** Set if the expression is a map of inputs for a module that was not read. Says whether an input may bear on access. */
  readonly isAccessInput?: ((name: string, text: string) => boolean) | undefined;
}

/** The names (`how`) of the operations that comparisons understand. Operators use their own symbols, such as `&&`. */
export const STEPS = {
  index: "index",
  object: "object",
  member: "member",
  choice: "choice",
  when: "when",
  loop: "for",
  hasItems: "has items",
  /** These three stand for one iteration of a loop: its key, its value, and an object of both, like Terraform's `each`. */
  key: "key of",
  item: "item of",
  turn: "turn of",
  /** `{ for ... }[key]`, when we cannot tell which iteration made the item at `key`. */
  picked: "picked",
  /** An attribute of the instance with a given key, of a block whose `for_each` is unknown. */
  instance: "instance",
  /** The contents of a file that we did not read. The step's operands say which file. */
  file: "file",
  environment: "get_env",
} as const;

/** Whether the step gets its value from outside the template: from a file, an environment variable or a macro. */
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

/** The derivation of an expression that we know only as source text. White space and comment lines are ignored. */
export function fromText(text: string): Derivation {
  const typed = text.replace(/^[ \t]*(#|\/\/).*/gm, "");
  return { how: typed.replace(/\s/g, ""), typed };
}

/** The operands of a step. A reference to a resource has none: its `from` is the resource's arguments. */
export function operandsOf({ from, address }: Derivation): readonly Derivation[] {
  return (address === undefined ? from?.() : undefined) ?? [];
}

/** Marks an expression as the arguments of the block or resource `owner`. */
export function owned(owner: string, derivation: () => Derivation): () => Derivation {
  return () => ({ ...derivation(), owner });
}

export function holding(label: string): Derivation {
  return { how: "holds", label };
}

/** The derivation of a value that exists only when all the conditions in `presence` hold. */
export function under(presence: readonly string[] | undefined, derivation: Derivation): Derivation {
  return presence?.length ? operation(STEPS.when, operation("&&", ...presence.map(holding)), derivation) : derivation;
}

/** Every step of a derivation, at any depth, each listed once. */
export function stepsOf(derivation: Derivation): Derivation[] {
  const steps = new Set([derivation]);
  // A data source's `from` returns new objects on each call, so a cycle of data sources has to be detected by address.
  const opened = new Set<string>();
  for (const { from, address, how } of steps) {
    if (address !== undefined && opened.size === opened.add(`${address} ${how}`).size) continue;
    for (const operand of from?.() ?? []) steps.add(operand);
  }
  return [...steps];
}
