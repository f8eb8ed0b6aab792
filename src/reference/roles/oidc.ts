// The token formats of well-known OIDC providers, and which claim a trust policy must test to admit only one customer.
// Sources: the IAM guide's "Identity-provider controls for shared OIDC providers", GitHub's "OpenID Connect reference",
// GitLab's "OpenID Connect (OIDC) Authentication Using ID Tokens", and the EKS guide to roles for service accounts.
import { ONE_BUT_COLON, RUN_BUT_COLON } from "../../support/masks.js";
import type { Citation } from "../aws/citations.js";

export interface Subjects {
  /** The text that starts every default `sub` claim from this provider, such as `repo:`. */
  readonly start: string;
  /** Wildcard patterns for the `sub` claim. Unless the customer has customised the claim, it matches one of these. */
  readonly forms: readonly string[];
  /** The names of the claims from which a customer may build a customised `sub`. */
  readonly customClaims: readonly string[];
  /** Matches the character that ends the owner's name in a `sub`, such as the slash in `repo:OWNER/REPOSITORY`. */
  readonly ownerEnd: RegExp;
  readonly example: string;
}

export interface Provider {
  readonly name: string;
  readonly host: RegExp;
  /** Recognises the provider when `host` does not match: by a name in the template, or a customer's own installation. */
  readonly hint?: RegExp;
  /** Who can get a token from this provider, worded for a message about a trust policy that admits them all. */
  readonly anyone: string;
  /** True if all the provider's customers share one issuer, so that strangers can get its tokens. */
  readonly isShared: boolean;
  /** The claim that a trust policy must test in order to admit only the intended customer or workload. */
  readonly claim: "sub" | "aud";
  readonly subjects?: Subjects;
  readonly source: Citation;
}

const NAME = ONE_BUT_COLON + RUN_BUT_COLON;

export const SHARED_PROVIDERS: Citation = {
  title: "Controls for shared OIDC providers",
  url: "https://docs.aws.amazon.com/IAM/latest/UserGuide/id_roles_providers_oidc_secure-by-default.html",
};

export const PROVIDERS: readonly Provider[] = [
  {
    name: "GitHub",
    host: /^token\.actions\.githubusercontent\.com$/,
    hint: /github|\.ghe\.com/i,
    anyone: "a workflow in anyone's repository",
    isShared: true,
    claim: "sub",
    subjects: {
      start: "repo:",
      forms: ["ref:refs/?*", "environment:?*", "pull_request"].map((context) => `repo:${NAME}/${NAME}:${context}`),
      customClaims: (
        "actor actor_id base_ref enterprise enterprise_id environment_node_id event_name head_ref job_workflow_ref " +
        "job_workflow_sha ref_protected ref_type repository repository_id repository_owner repository_owner_id " +
        "repository_visibility run_attempt run_id run_number runner_environment sha workflow workflow_ref workflow_sha"
      ).split(" "),
      ownerEnd: /[/@:]/,
      example: "repo:OWNER/REPOSITORY:ref:refs/heads/BRANCH",
    },
    source: SHARED_PROVIDERS,
  },
  {
    name: "GitLab",
    host: /^gitlab\.com$/,
    hint: /gitlab/i,
    anyone: "a pipeline in anyone's project",
    isShared: true,
    claim: "sub",
    subjects: {
      start: "project_path:",
      forms: ["branch", "tag"].map((type) => `project_path:${NAME}/${NAME}:ref_type:${type}:ref:?*`),
      customClaims: ["project_id", "namespace_id", "ref_protected", "environment_protected", "deployment_tier"],
      ownerEnd: /[/:]/,
      example: "project_path:GROUP/PROJECT:ref_type:branch:ref:BRANCH",
    },
    source: SHARED_PROVIDERS,
  },
  {
    name: "EKS",
    host: /^oidc[.-]eks\./,
    hint: /(?<![a-z])eks|EKS|Eks|irsa/,
    anyone: "any service account in the cluster",
    isShared: false,
    claim: "sub",
    subjects: {
      start: "system:serviceaccount:",
      forms: [`system:serviceaccount:${NAME}:${NAME}`],
      customClaims: [],
      ownerEnd: /./,
      example: "system:serviceaccount:NAMESPACE:NAME",
    },
    source: {
      title: "Assign IAM roles to Kubernetes service accounts",
      url: "https://docs.aws.amazon.com/eks/latest/userguide/associate-service-account-role.html",
    },
  },
  ...(
    [
      ["HCP Terraform", /^app\.terraform\.io$/, "any organization's run", "sub"],
      ["Buildkite", /^agent\.buildkite\.com$/, "any organization's pipeline", "sub"],
      ["Cognito", /^cognito-identity\.amazonaws\.com$/, "a user of any identity pool", "aud"],
    ] as const
  ).map(([name, host, anyone, claim]) => ({ name, host, anyone, claim, isShared: true, source: SHARED_PROVIDERS })),
];

/** Claims that identify no customer, because whoever requests the token chooses them or strangers have the same values. */
export const COMMON_CLAIMS: ReadonlySet<string> = new Set(
  "aud iss amr ref environment workflow ref_protected pipeline_source runner_environment user_access_level build_branch".split(
    " ",
  ),
);

/** The `aud` claim that every workload requests for AWS, so testing for this value keeps nobody out. */
export const STS_AUDIENCE = "sts.amazonaws.com";

/** EKS Pod Identity sends session tags unless they are turned off, so its roles' trust policies need `sts:TagSession`. */
export const POD_IDENTITY = {
  service: "pods.eks",
  source: {
    title: "The trust policy that EKS Pod Identity needs",
    url: "https://docs.aws.amazon.com/eks/latest/userguide/pod-id-role.html",
  },
} as const;
