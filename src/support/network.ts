// Describes network errors in plain words, from the error codes that Node gives them.

const FAULTS: readonly (readonly [code: RegExp, name: string])[] = [
  [/^(ECONNRESET|ECONNABORTED|EPIPE|UND_ERR_SOCKET)$/, "the connection was reset"],
  [/^ECONNREFUSED$/, "the connection was refused"],
  [/^(ENOTFOUND|EAI_\w+)$/, "the DNS lookup failed"],
  [/^E(HOST|NET)(UNREACH|DOWN)$/, "there is no route to the host"],
  [/^(ETIMEDOUT|UND_ERR_\w+_TIMEOUT)$/, "the connection timed out"],
  [/^(EPROTO|INVALID_CA|ERR_(SSL|TLS)_\w+|UNABLE_TO_VERIFY_\w+)$|CERT/, "the TLS handshake failed"],
];

/** Describes any network error in `error` or its causes. Goes by `code`, since the AWS SDK calls a reset connection a timeout. */
export function networkFaultOf(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  const { code = "", hostname } = error as { code?: string; hostname?: string };
  const name = FAULTS.find(([pattern]) => pattern.test(code))?.[1];
  return name ? `${name} (${code}${hostname ? ` for ${hostname}` : ""})` : networkFaultOf(error.cause);
}
