// Limits on the work of reading one unit. Nested loops, modules and references can make a small file expand enormously.
import { InputError } from "../support/errors.js";
import type { Offsets } from "../support/source.js";

export const LIMITS = {
  /** The most values in a JSON text. A Terraform plan of 64 MiB has about four million. */
  jsonValues: 5_000_000,
  /** The most tokens in a YAML text, whose parser takes up to 400 bytes for each. A line of `key: value` has six. */
  yamlTokens: 2_000_000,
  /** The most values that are written in a file of HCL. */
  hclValues: 1_000_000,
  /** The most characters in a file of HCL or a CloudFormation template. CloudFormation takes 1 MB. */
  templateLength: 8_000_000,
  /** The most characters in one policy document, or in JSON or YAML within a string or a template file. IAM takes 20,480. */
  documentLength: 2_000_000,
  /** The most policies in one unit. */
  policies: 50_000,
  /** The most values that may be made or copied while one template or module is evaluated. */
  steps: 2_000_000,
  /** The most values in the result of one expression. */
  nodes: 50_000,
  /** The most instances of one resource, block or module, and the most members that one `Fn::ForEach` makes. */
  instances: 1000,
  /** The most modules or nested templates in one unit. `depth` is how deeply they may nest. */
  children: 500,
  depth: 12,
};

export const OVER_BUDGET = "more to work out than the limits allow";

export function pastLimit(limit: number, things: string): InputError {
  return new InputError(`has more than ${limit.toLocaleString("en-US")} ${things}`);
}

export function checkDocumentLength({ start, end }: Offsets): void {
  if (end - start > LIMITS.documentLength) throw pastLimit(LIMITS.documentLength, "characters in one document");
}

export function checkTemplateLength({ start, end }: Offsets): void {
  if (end - start > LIMITS.templateLength) throw pastLimit(LIMITS.templateLength, "characters");
}

/** A loop's pace is judged only after this many turns and steps. A first turn also pays for the locals that it is first to use. */
const SAMPLE = { turns: 3, steps: 50_000 };

export class Budget {
  private spent = 0;

  constructor(private readonly limit = LIMITS.steps) {}

  get isSpent(): boolean {
    return this.spent > this.limit;
  }

  /** Uses up `amount` steps of the budget. Returns false once the limit is exceeded. */
  spend(amount = 1): boolean {
    return (this.spent += amount) <= this.limit;
  }

  /**
   * Wraps the body of a loop of `count` turns, and charges a step for each. If the turns to come would use up the budget even at the cost of the cheapest so
   * far, it is used up at once. Nested loops would otherwise take many seconds to get there.
   */
  paced<T, U>(count: number, body: (turn: T) => U): (turn: T) => U {
    let [done, cheapest] = [0, Infinity];
    return (turn) => {
      const before = this.spent++;
      const result = body(turn);
      cheapest = Math.min(cheapest, this.spent - before);
      const rest = cheapest * (count - ++done);
      const isJudged = done >= SAMPLE.turns && cheapest * done >= SAMPLE.steps;
      if (isJudged && !this.isSpent && this.spent + rest > this.limit) this.spent += rest;
      return result;
    };
  }
}
