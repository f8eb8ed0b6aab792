// When something is deployed. What never is, is left out by its reader.

/** The conditions that must all hold, each by the name that its template gives it. Empty for always. */
export type Presence = readonly string[];

export const ALWAYS: Presence = [];

export function isConditional({ presence }: { readonly presence?: Presence | undefined }): boolean {
  return presence !== undefined && presence.length > 0;
}

export function both(outer: Presence = ALWAYS, inner: Presence = ALWAYS): Presence {
  return outer.length === 0 ? inner : inner.length === 0 ? outer : [...new Set([...outer, ...inner])];
}

/** The conditions that each of these presences has. */
export function sharedBy([first = ALWAYS, ...others]: readonly Presence[]): Presence {
  return first.filter((label) => others.every((other) => other.includes(label)));
}
