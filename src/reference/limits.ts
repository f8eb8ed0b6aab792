// The most characters that AWS allows in each kind of policy. Source: the IAM, Organizations, S3 and KMS guides.

export interface SizeLimit {
  readonly characters: number;
  /** What the limit applies to, worded for a message, such as "a managed policy". */
  readonly of: string;
  /** True if the limit is on the total size of all the inline policies of one role, user or group. */
  readonly isShared?: boolean;
  /**
   * How to count white space, which only Organizations policies count towards their limit. Undefined for other policies.
   * A number is the exact length of the text that the template sends. `compact` or `indented` is how the deploying tool writes
   * the JSON. `unknown` is for a bare document: it may be sent as typed, or pasted into the console, which removes white space.
   */
  readonly layout?: number | "compact" | "indented" | "unknown";
}

export const SIZE_LIMITS = {
  managed: { characters: 6144, of: "a managed policy" },
  trust: { characters: 2048, of: "a trust policy" },
  scp: { characters: 10_240, of: "a service control policy", layout: "unknown" },
  rcp: { characters: 5120, of: "a resource control policy", layout: "unknown" },
  role: { characters: 10_240, of: "a role's inline policies", isShared: true },
  group: { characters: 5120, of: "a group's inline policies", isShared: true },
  user: { characters: 2048, of: "a user's inline policies", isShared: true },
  permissionSet: { characters: 10_240, of: "a permission set's inline policy" },
  bucket: { characters: 20_480, of: "a bucket policy" },
  key: { characters: 32_768, of: "a key policy" },
} satisfies Record<string, SizeLimit>;

/** The lengths that the rule `policy-size` assumes for unknown text. A region is taken to be as long as `ap-southeast-2`. */
export const ASSUMED_LENGTHS = { account: 12, partition: 3, region: 14, name: 40 } as const;
