// Resources that a service lets its own resource policies write without a whole ARN.

export interface Shorthand {
  /** Stands for the ARN of whatever holds the policy, up to the slash that follows its id. */
  readonly prefix: string;
  readonly service: string;
  readonly source: string;
}

const SHORTHANDS: readonly Shorthand[] = [
  {
    prefix: "execute-api:/",
    service: "execute-api",
    source:
      "https://docs.aws.amazon.com/apigateway/latest/developerguide/apigateway-control-access-policy-language-overview.html",
  },
];

export function shorthandIn(resource: string): Shorthand | undefined {
  return SHORTHANDS.find(({ prefix }) => resource.startsWith(prefix));
}
