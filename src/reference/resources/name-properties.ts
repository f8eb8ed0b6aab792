// The properties that name a resource of any type, for the types whose ARN we cannot work out from the name.
// Source: the identifiers in CloudFormation's resource schemas, and the Terraform AWS provider's import ids.

/** Matches the types that have a name only for show: their ARN ends in an id that a new name leaves as it is. */
const KNOWN_BY_ID =
  /^(AWS::(ApiGateway(V2)?::(Rest)?Api|AppSync::GraphQLApi|Cognito::(User|Identity)Pool|CloudFront::\w+)|aws_(api_gateway_rest_api|apigatewayv2_api|appsync_graphql_api|cognito_(user|identity)_pool|cloudfront_(origin_\w+|distribution)|organizations_\w+))$/;

/** Names that the pattern in `nameMatcherOf` misses, in lower case and without underscores. */
const OTHER_NAMES: readonly (readonly [type: RegExp, property: RegExp])[] = [
  [/task_?definition$/i, /^family$/],
  [/^aws_s3_(directory_)?bucket$/, /^bucket(prefix)?$/],
  [/^(AWS::RDS::|aws_(db|rds|docdb|neptune)_)/, /^(db)?(cluster|instance)?identifier(prefix)?$/],
  [/^aws_elasticache_/, /^(cluster|replicationgroup|user)id$/],
  [/oidcprovider$|openid_connect_provider$/i, /^url$/],
];

/** Returns a test for whether a top-level property names a resource of this type: `name`, or `ClusterName` for a cluster. */
export function nameMatcherOf(type: string): (property: string) => boolean {
  const plain = (text: string): string => text.replace(/[_:]/g, "").toLowerCase();
  const others = OTHER_NAMES.filter(([types]) => types.test(type));
  if (KNOWN_BY_ID.test(type) || !/^(AWS::|aws)/.test(type)) return () => false;
  return (property) => {
    const noun = /^(.*?)(name(prefix)?|identifier)$|^(.+)id$/.exec(plain(property));
    const isOwn = noun !== null && plain(type).includes(noun[1] ?? "\n");
    const isOwnId = noun?.[4] !== undefined && plain(type).endsWith(noun[4]);
    return isOwn || isOwnId || others.some(([, names]) => names.test(plain(property)));
  };
}
