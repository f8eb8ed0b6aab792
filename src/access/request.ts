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
