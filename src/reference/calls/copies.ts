// Actions that copy a resource, such as `ec2:CopySnapshot`. AWS authorises each on both the source and the new copy. The
// reference has a single row for the two, so `scripts/reference/pack.ts` adds a row for the source.
import type { Citation } from "../aws/citations.js";
import type { Action, Target } from "../aws/types.js";

export interface CopyCall {
  readonly type: string;
  /**
   * The prefix of a source's id, such as `snap-`. When EC2 authorises the call, the copy has no id yet and its ARN ends
   * in a literal `*`. So `snapshot/snap-*` matches only the source, and `snapshot/${*}` only the copy. Undefined for
   * other services, where the caller names both resources.
   */
  readonly idPrefix?: string;
  /** True if an AWS managed policy requires a request tag on the copy and none on the source, which shows that this works. */
  readonly hasTaggedForm?: boolean;
  readonly source?: Citation;
}

const DOCS = "https://docs.aws.amazon.com/";

/** The copy actions. Where no `source` is cited, the evidence is the action's row in the reference and its parameters. */
const COPY_CALLS: ReadonlyMap<string, CopyCall> = new Map(
  Object.entries({
    // The evidence for `hasTaggedForm` is the managed policy AmazonRDSCustomServiceRolePolicy.
    "ec2:CopySnapshot": {
      type: "snapshot",
      idPrefix: "snap-",
      hasTaggedForm: true,
      source: {
        title: "Example policies for copying snapshots",
        url: `${DOCS}ebs/latest/userguide/security_iam_id-based-policy-examples.html#iam-copy-snapshot`,
      },
    },
    // The evidence for `hasTaggedForm` is AmazonEBSCSIDriverPolicy. AmazonEBSCSIDriverPolicyV2 tests a source's tag too.
    "ec2:CopyVolumes": { type: "volume", idPrefix: "vol-", hasTaggedForm: true },
    "ec2:CopyImage": {
      type: "image",
      idPrefix: "ami-",
      source: { title: "Permissions to copy an AMI", url: `${DOCS}AWSEC2/latest/UserGuide/copy-ami-permissions.html` },
    },
    "bedrock:CreateModelCopyJob": { type: "custom-model" },
    "cloudhsm:CopyBackupToRegion": { type: "backup" },
    "docdb-elastic:CopyClusterSnapshot": { type: "cluster-snapshot" },
    "elasticache:CopyServerlessCacheSnapshot": { type: "serverlesscachesnapshot" },
    "elasticache:CopySnapshot": { type: "snapshot" },
    "fsx:CopyBackup": { type: "backup" },
    "memorydb:CopySnapshot": { type: "snapshot" },
    "rds:CopyDBClusterParameterGroup": { type: "cluster-pg" },
    "rds:CopyDBClusterSnapshot": { type: "cluster-snapshot" },
    "rds:CopyDBParameterGroup": { type: "pg" },
    "rds:CopyDBSnapshot": { type: "snapshot" },
    "rds:CopyOptionGroup": { type: "og" },
    "redshift:CopyClusterSnapshot": { type: "snapshot" },
    "rekognition:CopyProjectVersion": { type: "projectversion" },
    "sqlworkbench:DuplicateNotebook": { type: "notebook" },
    "workspaces:CopyWorkspaceImage": { type: "workspaceimage" },
  }),
);

export function copyCallOf({ id }: Pick<Action, "id">): CopyCall | undefined {
  return COPY_CALLS.get(id);
}

/** Actions that copy, but for which the reference does not show whether a tag is tested on the source or on the copy. */
const UNCLEAR_COPIES: ReadonlySet<string> = new Set([
  "appstream:CopyImage",
  "backup:CopyIntoBackupVault",
  "dynamodb:RestoreTableToPointInTime",
  "healthlake:RestoreFHIRDatastore",
  "medical-imaging:CopyImageSet",
  "qapps:CopyQApp",
  "rds:CopyCustomDBEngineVersion",
  "rds:CreateDBInstanceReadReplica",
  "rds:RestoreDBClusterToPointInTime",
  "rds:RestoreDBInstanceToPointInTime",
]);

export function isCopy({ id }: Action): boolean {
  return COPY_CALLS.has(id) || UNCLEAR_COPIES.has(id);
}

/** Whether the action copies a resource and no ARN pattern tells source from copy, as in RDS. A tag condition then hits both. */
export function isCopyByName(action: Action): boolean {
  return isCopy(action) && copyCallOf(action)?.idPrefix === undefined;
}

/** The target's ARN template. For an EC2 copy action, `snapshot/snap-*` if it is the source, and `snapshot/${*}` if the copy. */
export function templateOf({ type, copy }: Target): string {
  const template = type.arns[0] ?? "";
  if (copy?.idPrefix === undefined) return template;
  return template.replace(/\$\{\w+\}$/, () => (copy.side === "source" ? `${copy.idPrefix ?? ""}*` : "${*}"));
}

/** A warning that a tag condition may break this copy action, with what to do. Undefined if the action does not copy. */
export function copyAdvice(action: Action): string | undefined {
  if (!isCopy(action)) return undefined;
  const source = action.targets.find(({ copy }) => copy?.side === "source" && copy.idPrefix !== undefined);
  return source
    ? `\`${action.id}\` is also authorised on its source, which carries no request tag: allow \`${templateOf(source).replace(/.*:/, "")}\` in a statement without that condition.`
    : `\`${action.id}\` has a source that exists and a copy that has no tags yet, so a tag condition may stop it: name the two by their ARNs.`;
}

/** The target's name in messages: its resource type, or for a copy "source snapshot" or "new snapshot". */
export function nameOfTarget({ type, copy }: Target): string {
  return copy ? `${copy.side} ${type.name}` : type.name;
}
