// Resource types that the reference calls optional for an EC2 action, but that real calls often need permission on.

export interface Needs {
  /** The types that ordinary calls need, so that leaving one out of a policy is likely to break something. */
  readonly common: readonly string[];
  readonly occasional: readonly string[];
}

/** The optional resource types of the EC2 actions where a missing ARN has broken real launches or volume restores. */
export const LAUNCH_NEEDS: ReadonlyMap<string, Needs> = new Map([
  [
    "ec2:RunInstances",
    {
      common: ["snapshot", "capacity-reservation", "volume"],
      occasional: ["placement-group", "launch-template", "spot-instances-request", "license-configuration", "group"],
    },
  ],
  ["ec2:CreateFleet", { common: ["capacity-reservation"], occasional: ["placement-group"] }],
  ["ec2:CreateVolume", { common: ["snapshot"], occasional: [] }],
]);

export const NETWORK_NEEDS: ReadonlyMap<string, Needs> = new Map(
  ["ec2:CreateNetworkInterface", "ec2:CreateVpcEndpoint", "ec2:ModifyVpcEndpoint"].map((id) => [
    id,
    { common: [], occasional: ["security-group"] },
  ]),
);

/** For each optional resource type, when a call needs it. The text completes the message "a call is denied when it ...". */
export const FEATURES: ReadonlyMap<string, string> = new Map([
  ["snapshot", "makes a volume from a snapshot"],
  ["capacity-reservation", "targets a capacity reservation"],
  ["volume", "uses an EBS-backed image"],
  ["placement-group", "names a placement group"],
  ["launch-template", "uses a launch template"],
  ["spot-instances-request", "tags a Spot request"],
  ["license-configuration", "uses a License Manager configuration"],
  ["group", "targets a host or reservation group"],
  ["security-group", "names a security group"],
  ["instance", "involves an instance of this account"],
  ["elastic-ip", "names an Elastic IP address"],
  ["key", "points the alias at a key whose own policy does not allow it"],
  ["subgrp", "uses a subnet group"],
  ["og", "uses an option group"],
  ["pg", "uses a parameter group"],
  ["cluster-pg", "uses a cluster parameter group"],
  ["dbname", "names a database"],
]);
