// The properties outside any policy that decide who has access, such as a bucket's ACL or a route's authorizer.
// Source: each type's page in the references of CloudFormation, SAM and the Terraform AWS provider; "Canned ACL" and "Controlling
// ownership of objects" in the Amazon S3 User Guide; and `Method` in the API Gateway API Reference.

/** Stands for everyone whom any value of a setting lets in. */
export const EVERYONE = "*";

/** Orders a setting's values by whom each lets in. A value that is not listed lets in a party of its own. */
export interface Scale {
  /** By value, in lower case and without hyphens, since CloudFormation's `PublicRead` is Terraform's `public-read`. */
  readonly values?: Readonly<Record<string, readonly string[]>>;
  readonly unset: readonly string[];
  /** True if more values need not let more in, so that a change has no direction. */
  readonly isUnordered?: boolean;
  /** When the setting is access by itself on a new or removed resource: if it lets anyone in, or only if it lets everyone in. */
  readonly countsAlone?: "anyone" | "everyone";
}

/** S3 blocks public access to a new bucket unless told otherwise, but not to an old one. So unset lies between on and off. */
const BLOCK: Scale = { values: { true: [], false: [EVERYONE] }, unset: ["unset"] };
const REQUIREMENT: Scale = { values: { true: [], false: [EVERYONE] }, unset: [EVERYONE] };
const REQUIRED_BY_DEFAULT: Scale = { ...REQUIREMENT, unset: [] };
const OPENING: Scale = { values: { true: [EVERYONE], false: [] }, unset: [], countsAlone: "anyone" };
const LIST: Scale = { unset: [], countsAlone: "anyone" };
/** Any of the values lets a caller in, as any of a route's scopes does. With none, nothing is checked. */
const CHECK: Scale = { values: { none: [EVERYONE], "[]": [EVERYONE] }, unset: [EVERYONE] };
const AUTHORIZATION: Scale = { ...CHECK, countsAlone: "everyone" };
const OTHER: Scale = { unset: [], isUnordered: true };
/** The value takes the place of one that is set elsewhere, as a SAM route's does of its API's. */
const OVERRIDE: Scale = { ...AUTHORIZATION, unset: ["inherited"] };

const ACL: Scale = {
  values: {
    private: [],
    bucketownerread: [],
    bucketownerfullcontrol: [],
    authenticatedread: ["authenticated"],
    publicread: ["authenticated", "readers"],
    publicreadwrite: [EVERYONE],
  },
  unset: [],
  countsAlone: "anyone",
};

/** `BucketOwnerEnforced` turns ACLs off. */
const OWNERSHIP: Scale = {
  values: { bucketownerenforced: [], bucketownerpreferred: ["unset", "acls"], objectwriter: [EVERYONE] },
  unset: ["unset"],
};

export interface AccessSetting {
  readonly types: readonly string[];
  /** The property's path, by CloudFormation's names, of which Terraform's are the snake case. `*` is each entry of a map. */
  readonly path: string;
  readonly scale: Scale;
  /** What the setting decides, to follow "It decides". */
  readonly decides: string;
  /** Rows with one `id` are the same setting, as a bucket's `acl` and that of an `aws_s3_bucket_acl` are. */
  readonly id: string;
  /** For a resource that configures another, the property that names the other, and the other's type. */
  readonly of?: { readonly property: string; readonly type: string } | undefined;
  /** True if the setting limits resources that the template does not have, so that it counts even when its resource is new. */
  readonly isAccountWide?: boolean;
  /** The properties that tell which route the resource, or the entry at `*`, is. The HTTP method comes first. */
  readonly route?: readonly string[];
  /** The `id` of the setting that applies where this one is unset. If no resource has that, unset lets everyone in. */
  readonly inherits?: string;
  /** True if a new open route counts only where other routes are protected. A new function's permission tells of the rest. */
  readonly isOftenOpen?: boolean;
}

type Paths = Readonly<Record<string, Scale>>;

function rows(types: string, decides: string, paths: Paths, more: Partial<AccessSetting> = {}): AccessSetting[] {
  return Object.entries(paths).map(([path, scale]) => ({
    types: types.split(" "),
    path,
    scale,
    decides,
    id: path,
    ...more,
  }));
}

function blocks(types: string, prefix: string, more: Partial<AccessSetting> = {}): AccessSetting[] {
  return ["BlockPublicAcls", "IgnorePublicAcls", "BlockPublicPolicy", "RestrictPublicBuckets"].flatMap((id) =>
    rows(types, "whether public access is blocked", { [prefix + id]: BLOCK }, { ...more, id }),
  );
}

const OF_BUCKET = { of: { property: "Bucket", type: "s3:bucket" } };
const [BY_ACL, ACLS_APPLY] = ["who may read or write, besides what policies allow", "whether ACLs apply"];

const S3 = [
  ...blocks("AWS::S3::Bucket AWS::S3::AccessPoint aws_s3_access_point", "PublicAccessBlockConfiguration."),
  ...blocks("aws_s3_bucket_public_access_block", "", OF_BUCKET),
  ...blocks("aws_s3_account_public_access_block", "", { isAccountWide: true }),
  ...rows("AWS::S3::Bucket", BY_ACL, { AccessControl: ACL }),
  ...rows("aws_s3_bucket aws_s3_object aws_s3_bucket_object aws_s3_object_copy", BY_ACL, { Acl: ACL, Grant: LIST }),
  ...rows("aws_s3_bucket_acl", BY_ACL, { Acl: ACL, "AccessControlPolicy.Grant": LIST }, OF_BUCKET),
  ...rows("AWS::S3::Bucket", ACLS_APPLY, { "OwnershipControls.Rules.ObjectOwnership": OWNERSHIP }),
  ...rows("aws_s3_bucket_ownership_controls", ACLS_APPLY, { "Rule.ObjectOwnership": OWNERSHIP }, OF_BUCKET),
];

/** The type that we give to a route of the Serverless Framework, which no template can refer to. */
export const SERVERLESS_ROUTE = "Serverless::Route";

const [CALL_ROUTE, CALL_API] = ["who may call the route", "who may call the API"];
const ROUTE = { AuthorizerId: CHECK, AuthorizationScopes: CHECK, ApiKeyRequired: REQUIREMENT };
const SAM_WORKLOADS = "AWS::Lambda::Function AWS::StepFunctions::StateMachine";
const SAM_ROUTE = { route: ["Properties.Method", "Properties.Path"] };
const APIS = "AWS::ApiGateway::RestApi AWS::ApiGatewayV2::Api";

const openApi = (body: string): Paths => ({
  [`${body}.security`]: CHECK,
  [`${body}.paths.*.*.security`]: OVERRIDE,
  [`${body}.paths.*.*.x-amazon-apigateway-auth.type`]: CHECK,
  [`${body}.securityDefinitions.*`]: OTHER,
  [`${body}.components.securitySchemes.*`]: OTHER,
});

const ROUTES = [
  ...rows(
    "AWS::ApiGateway::Method",
    CALL_ROUTE,
    { AuthorizationType: AUTHORIZATION, ...ROUTE },
    { route: ["HttpMethod"] },
  ),
  ...rows("aws_api_gateway_method", CALL_ROUTE, { Authorization: AUTHORIZATION, ...ROUTE }, { route: ["HttpMethod"] }),
  ...rows(
    "AWS::ApiGatewayV2::Route aws_apigatewayv2_route",
    CALL_ROUTE,
    { AuthorizationType: AUTHORIZATION, ...ROUTE },
    { route: ["RouteKey"] },
  ),
  ...rows(
    SERVERLESS_ROUTE,
    CALL_ROUTE,
    { authorizer: AUTHORIZATION, private: REQUIREMENT, definition: OTHER },
    { route: ["route"], isOftenOpen: true },
  ),
  ...rows(
    SAM_WORKLOADS,
    CALL_ROUTE,
    { "Events.*.Properties.Auth.Authorizer": OVERRIDE },
    { ...SAM_ROUTE, inherits: "Auth.DefaultAuthorizer" },
  ),
  ...rows(
    SAM_WORKLOADS,
    CALL_ROUTE,
    { "Events.*.Properties.Auth.AuthorizationScopes": { ...OVERRIDE, countsAlone: undefined } },
    SAM_ROUTE,
  ),
  ...rows(
    SAM_WORKLOADS,
    CALL_ROUTE,
    { "Events.*.Properties.Auth.ApiKeyRequired": BLOCK },
    { ...SAM_ROUTE, inherits: "Auth.ApiKeyRequired" },
  ),
  ...rows(APIS, CALL_API, {
    "Auth.DefaultAuthorizer": CHECK,
    "Auth.AuthType": CHECK,
    "Auth.AuthArn": CHECK,
    "Auth.ApiKeyRequired": REQUIREMENT,
    "Auth.AddDefaultAuthorizerToCorsPreflight": REQUIRED_BY_DEFAULT,
    "Auth.Authorizers.*": OTHER,
    ...openApi("DefinitionBody"),
  }),
  ...rows(`${APIS} aws_api_gateway_rest_api aws_apigatewayv2_api`, CALL_API, openApi("Body")),
  ...rows("AWS::ApiGateway::Authorizer aws_api_gateway_authorizer", "whom the authorizer lets in", {
    Type: OTHER,
    AuthorizerUri: OTHER,
    ProviderArns: CHECK,
    IdentitySource: OTHER,
    IdentityValidationExpression: CHECK,
  }),
  ...rows("AWS::ApiGatewayV2::Authorizer aws_apigatewayv2_authorizer", "whom the authorizer lets in", {
    AuthorizerType: OTHER,
    AuthorizerUri: OTHER,
    IdentitySource: OTHER,
    IdentitySources: OTHER,
    "JwtConfiguration.Issuer": OTHER,
    "JwtConfiguration.Audience": CHECK,
  }),
  // Terraform's function URL is read as the permission that the provider adds for it.
  ...rows("AWS::Lambda::Url", "who may call the function's URL", { AuthType: CHECK }),
  ...rows("AWS::AppSync::GraphQLApi aws_appsync_graphql_api", CALL_API, {
    AuthenticationType: OTHER,
    AdditionalAuthenticationProviders: { unset: [] },
    AdditionalAuthenticationProvider: { unset: [] },
    UserPoolConfig: OTHER,
    OpenidConnectConfig: OTHER,
    "LambdaAuthorizerConfig.AuthorizerUri": OTHER,
    Auth: OTHER,
  }),
  ...["DefaultActions", "Actions", "DefaultAction", "Action"].flatMap((actions) => {
    const isTerraform = !actions.endsWith("s");
    const types = isTerraform
      ? "aws_lb_listener aws_alb_listener aws_lb_listener_rule aws_alb_listener_rule"
      : "AWS::ElasticLoadBalancingV2::Listener AWS::ElasticLoadBalancingV2::ListenerRule";
    const config = isTerraform ? "" : "Config";
    return rows(types, "who must sign in at the load balancer", {
      [`${actions}.AuthenticateOidc${config}.Issuer`]: CHECK,
      [`${actions}.AuthenticateCognito${config}.UserPoolArn`]: CHECK,
    });
  }),
];

const SHARED_WITH = "with whom the resource is shared";

const OTHERS = [
  ...rows("AWS::Cognito::IdentityPool aws_cognito_identity_pool", "who gets credentials from the pool", {
    AllowUnauthenticatedIdentities: OPENING,
    AllowClassicFlow: { ...OPENING, countsAlone: undefined },
    CognitoIdentityProviders: { unset: [] },
    SupportedLoginProviders: OTHER,
    OpenidConnectProviderArns: { unset: [] },
    SamlProviderArns: { unset: [] },
  }),
  ...rows(
    "AWS::Cognito::IdentityPoolRoleAttachment aws_cognito_identity_pool_roles_attachment",
    "who gets which role",
    {
      RoleMappings: OTHER,
      RoleMapping: OTHER,
    },
  ),
  ...rows("AWS::Cognito::UserPool aws_cognito_user_pool", "whether anyone may sign up", {
    "AdminCreateUserConfig.AllowAdminCreateUserOnly": REQUIREMENT,
  }),
  ...rows("AWS::EKS::Cluster aws_eks_cluster", "who has access to the cluster", {
    "AccessConfig.AuthenticationMode": OTHER,
    "AccessConfig.BootstrapClusterCreatorAdminPermissions": OTHER,
  }),
  ...rows("aws_organizations_organization", "which services may act in every account", {
    AwsServiceAccessPrincipals: LIST,
  }),
  ...rows("AWS::RAM::ResourceShare aws_ram_resource_share", SHARED_WITH, {
    AllowExternalPrincipals: { ...OPENING, unset: ["unset"], countsAlone: undefined },
    Principals: LIST,
    ResourceArns: LIST,
    PermissionArns: OTHER,
  }),
  ...rows("aws_db_snapshot aws_db_cluster_snapshot aws_db_snapshot_copy", SHARED_WITH, { SharedAccounts: LIST }),
  ...rows("aws_ssm_document", SHARED_WITH, { "Permissions.AccountIds": LIST }),
  ...rows("AWS::EC2::VPCEndpointServicePermissions aws_vpc_endpoint_service", "who may connect to the service", {
    AllowedPrincipals: LIST,
  }),
  ...rows(
    "aws_ebs_snapshot_block_public_access aws_ec2_image_block_public_access",
    "whether public sharing is blocked",
    { State: OTHER },
    { isAccountWide: true },
  ),
  ...rows(
    "AWS::OpenSearchServerless::AccessPolicy aws_opensearchserverless_access_policy",
    "who has access to the data",
    { Policy: LIST },
  ),
  ...rows("AWS::CloudFront::Distribution", "whether viewers need a signed URL", {
    "DistributionConfig.DefaultCacheBehavior.TrustedKeyGroups": CHECK,
  }),
  ...rows("aws_cloudfront_distribution", "whether viewers need a signed URL", {
    "DefaultCacheBehavior.TrustedKeyGroups": CHECK,
  }),
  ...rows(
    "AWS::LakeFormation::DataLakeSettings aws_lakeformation_data_lake_settings",
    "who has access to the data lake",
    {
      Admins: LIST,
      ReadOnlyAdmins: LIST,
      CreateDatabaseDefaultPermissions: LIST,
      CreateTableDefaultPermissions: LIST,
      TrustedResourceOwners: LIST,
      AllowExternalDataFiltering: OPENING,
      AllowFullTableExternalDataAccess: OPENING,
      ExternalDataFilteringAllowList: LIST,
    },
  ),
];

export const ACCESS_SETTINGS: readonly AccessSetting[] = [...S3, ...ROUTES, ...OTHERS];

/** The types of which each resource is one grant, with what the grant gives. */
export const GRANT_TYPES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    "access to a cluster": "AWS::EKS::AccessEntry aws_eks_access_entry aws_eks_access_policy_association",
    "a role to a cluster's pods": "AWS::EKS::PodIdentityAssociation aws_eks_pod_identity_association",
    "access to data in Lake Formation":
      "AWS::LakeFormation::Permissions AWS::LakeFormation::PrincipalPermissions AWS::LakeFormation::TagAssociation aws_lakeformation_permissions aws_lakeformation_resource_lf_tag aws_lakeformation_resource_lf_tags",
    "the use of a key": "aws_kms_grant",
    "access to an account": "AWS::SSO::Assignment aws_ssoadmin_account_assignment",
    "access to an application": "AWS::SSO::ApplicationAssignment aws_ssoadmin_application_assignment",
    "a group's access to a user":
      "AWS::IdentityStore::GroupMembership aws_identitystore_group_membership AWS::Cognito::UserPoolUserToGroupAttachment aws_cognito_user_in_group",
    "access to a shared resource":
      "aws_ram_principal_association aws_ram_resource_association aws_ami_launch_permission aws_snapshot_create_volume_permission aws_redshift_data_share_authorization aws_vpc_endpoint_service_allowed_principal",
    "access to data in S3": "AWS::S3::AccessGrant aws_s3control_access_grant",
    "the administration of a service to an account": "aws_organizations_delegated_administrator",
  }).flatMap(([gives, types]) => types.split(" ").map((type) => [type, gives] as const)),
);

/** Matches the grants that take the place of other access: a pod with no identity of its own gets its node's role. */
export const REPLACES_ACCESS = /pod_?identity/i;

/** Matches the properties of a grant in which each further item gives more. */
export const GRANT_LISTS = /^(permissions(_?with_?grant_?option)?|operations|kubernetes_?groups|access_?policies)$/i;

export const GRANT_SCALES = { list: LIST, other: OTHER };

/** Matches the main settings above, with their values, in a template or a CDK program that is not read. */
export const SETTING_IN_TEXT =
  /\b(?:[bB]lock_?[pP]ublic\w{0,12}|[iI]gnore_?[pP]ublic_?[aA]cls|[rR]estrict_?[pP]ublic_?[bB]uckets|public_?[rR]ead_?[aA]ccess|[aA]ccess_?[cC]ontrol|[oO]bject_?[oO]wnership|[aA]uthorization_?[tT]ype|[aA]llow_?[uU]nauthenticated_?[iI]dentities)["']?[ \t]*[:=][^\n]{0,400}/;
