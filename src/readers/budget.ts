// Limits on the work of reading one unit. Nested loops, modules and references can make a small file expand enormously.

export const LIMITS = {
  /** The most values that may be made or copied while one template or module is evaluated. */
  steps: 2_000_000,
  /** The most values in the result of one expression. */
  nodes: 50_000,
  /** The most instances of one resource, block or module. */
  instances: 1000,
  /** The most modules or nested templates in one unit. `depth` is how deeply they may nest. */
  children: 500,
  depth: 12,
};

export const OVER_BUDGET = "more to work out than the limits allow";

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
}
