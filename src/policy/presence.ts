// A presence says under which conditions something is deployed. Readers leave out whatever is never deployed.

/** The labels of the conditions that must all hold, such as `["IsProd", "not HasKey"]`. Empty means always deployed. */
export type Presence = readonly string[];

export const ALWAYS: Presence = [];

export function isConditional({ presence }: { readonly presence?: Presence | undefined }): boolean {
  return presence !== undefined && presence.length > 0;
}

export function both(outer: Presence = ALWAYS, inner: Presence = ALWAYS): Presence {
  return outer.length === 0 ? inner : inner.length === 0 ? outer : [...new Set([...outer, ...inner])];
}

export function sharedBy([first = ALWAYS, ...others]: readonly Presence[]): Presence {
  return first.filter((label) => others.every((other) => other.includes(label)));
}

/** A label without the number, such as " (2)", that tells it from another condition with the same text. */
export function withoutNumber(label: string): string {
  return label.replace(/ \(\d+\)$/, "");
}
