// Policies that AWS tells users to attach beside a managed policy. They look incomplete, as the managed one grants the rest.
import type { Citation } from "../aws/citations.js";

export interface AddOn {
  /** How to recognise the add-on policy: each of its statements requires a tag whose value is this policy variable. */
  readonly tagValue: string;
  /** The managed policies that the add-on goes with, worded to complete the message "it adds to ...". */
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
