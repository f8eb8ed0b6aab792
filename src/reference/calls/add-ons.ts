// Policies that AWS tells users to write, and to attach beside managed policies that grant the rest of each call.
import type { Citation } from "../aws/citations.js";

export interface AddOn {
  /** Every statement of such a policy requires a tag whose value is this policy variable. */
  readonly tagValue: string;
  /** Completes "it adds to ...". */
  readonly addsTo: string;
  readonly source: Citation;
}

export const ADD_ONS: readonly AddOn[] = [
  {
    tagValue: "${aws:PrincipalTag/eks:eks-cluster-name}",
    addsTo: "the managed policies of an EKS Auto Mode cluster role",
    source: {
      title: "Custom AWS tags for EKS Auto resources",
      url: "https://docs.aws.amazon.com/eks/latest/userguide/auto-cluster-iam-role.html#tag-prop",
    },
  },
];
