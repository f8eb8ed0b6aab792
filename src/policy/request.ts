/** One authorisation: an action on one resource. */
export interface Request {
  readonly action: string;
  /** Undefined when the message does not say. */
  readonly resource: string | undefined;
  readonly principal?: string | undefined;
  /** By lower-cased key. */
  readonly context: ReadonlyMap<string, readonly string[]>;
  /** Whether a key that `context` lacks is known to be absent, and not merely left out of the message. */
  readonly lacks: (key: string) => boolean;
}

/** True, false, or what the answer depends on. */
export type Truth = boolean | { readonly dependsOn: readonly string[] };

export function depends(reason: string): Truth {
  return { dependsOn: [reason] };
}

export function reasonsOf(truths: readonly Truth[]): string[] {
  return [...new Set(truths.flatMap((truth) => (typeof truth === "boolean" ? [] : truth.dependsOn)))];
}

export function not(truth: Truth): Truth {
  return typeof truth === "boolean" ? !truth : truth;
}

export function all(truths: readonly Truth[]): Truth {
  if (truths.includes(false)) return false;
  return truths.every((truth) => truth === true) || { dependsOn: reasonsOf(truths) };
}

export function any(truths: readonly Truth[]): Truth {
  return not(all(truths.map(not)));
}
