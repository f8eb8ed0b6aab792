// Released results that were wrong. A pin stays as its release wrote it, and is read through these.

/** By fingerprint, the severity that the finding should have had. */
const SEVERITIES = new Map([
  // `ec2:DeleteVolum` is beside `ec2:DeleteVolume`, so nothing fails.
  ["a5b923eda780a10143d44b4ef76dc5a9", "info"],
  // IAM accepts an `Id` in an identity policy or a boundary.
  ["0bb7f578fd3716c745222ad87caaca28", "info"],
  ["6d044556c439f6c09392e840660d3e37", "info"],
  ["c2349079c3e1bc373708858c8de30625", "info"],
  ["d0283ced668744a8f485d40b36cab7e0", "info"],
]);

/** A reviver for `JSON.parse`. */
export function corrected(_, value) {
  // One pin lists each finding as "FINGERPRINT SEVERITY".
  const listed = typeof value === "string" ? /^(\w+) (error|warning)$/.exec(value)?.[1] : undefined;
  if (SEVERITIES.has(listed)) return `${listed} ${SEVERITIES.get(listed)}`;
  return SEVERITIES.has(value?.fingerprint) ? { ...value, severity: SEVERITIES.get(value.fingerprint) } : value;
}

/** A released baseline has entries for files that do not parse. They excuse nothing, and their findings still show. */
export const isSyntaxEntry = ({ subject = "" }) => /^Invalid (JSON|YAML|HCL): /.test(subject);
