// The calls that copy. Each is authorised on a source that exists and on the copy that it makes, which are of one type.
// The reference has a single row for the two, so `scripts/reference/pack.ts` adds a row for the source.
import type { Citation } from "../aws/citations.js";
import type { Action, Target } from "../aws/types.js";

export interface CopyCall {
  /** The type of both the source and the copy. */
  readonly type: string;
  /**
   * How the id of every source starts. EC2 has not chosen the copy's id when it authorises the call, and puts a literal
   * `*` there. So `snapshot/snap-*` is only ever the source, and `snapshot/${*}` is only ever the copy. Other services
   * have no such prefix, since the caller names both.
   */
  readonly idPrefix?: string;
  /** AWS's own policies require a request tag of the copy and none of the source, so that form is known to work. */
  readonly hasTaggedForm?: boolean;
  readonly source?: Citation;
}

const DOCS = "https://docs.aws.amazon.com/";

/** A row with no `source` rests on its action's row in the reference, whose operation takes a source and makes another. */
const COPY_CALLS: ReadonlyMap<string, CopyCall> = new Map(
  Object.entries({
    // AmazonRDSCustomServiceRolePolicy has the tagged form.
    "ec2:CopySnapshot": {
      type: "snapshot",
      idPrefix: "snap-",
      hasTaggedForm: true,
      source: {
        title: "Example policies for copying snapshots",
        url: `${DOCS}ebs/latest/userguide/security_iam_id-based-policy-examples.html#iam-copy-snapshot`,
      },
    },
    // AmazonEBSCSIDriverPolicy has the tagged form, and AmazonEBSCSIDriverPolicyV2 tests a tag of the source too.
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

/** These copy too, but their rows in the reference do not show which side a tag would be tested on. */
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

/** Whether only their own names tell the source from the copy, so that no tag condition can be put on one side alone. */
export function isCopyByName(action: Action): boolean {
  return isCopy(action) && copyCallOf(action)?.idPrefix === undefined;
}

/** The ARN template of a target. For a side of an EC2 copy, it ends in what a policy writes to name that side alone. */
export function templateOf({ type, copy }: Target): string {
  const template = type.arns[0] ?? "";
  if (copy?.idPrefix === undefined) return template;
  return template.replace(/\$\{\w+\}$/, () => (copy.side === "source" ? `${copy.idPrefix ?? ""}*` : "${*}"));
}

/** What to tell someone who is about to put a tag condition on the action. */
export function copyAdvice(action: Action): string | undefined {
  if (!isCopy(action)) return undefined;
  const source = action.targets.find(({ copy }) => copy?.side === "source" && copy.idPrefix !== undefined);
  return source
    ? `\`${action.id}\` is also authorised on its source, which carries no request tag: allow \`${templateOf(source).replace(/.*:/, "")}\` in a statement without that condition.`
    : `\`${action.id}\` has a source that exists and a copy that has no tags yet, so a tag condition may stop it: name the two by their ARNs.`;
}

/** "source snapshot" or "new snapshot" for a side of a copy, and else the type's name. */
export function nameOfTarget({ type, copy }: Target): string {
  return copy ? `${copy.side} ${type.name}` : type.name;
}
