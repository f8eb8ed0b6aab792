// Abbreviations that a service accepts in place of an ARN in its own resource policies, such as `execute-api:/*`.

export interface Shorthand {
  /** The text that stands for the start of the resource's own ARN: `execute-api:/` for `arn:...:API_ID/`. */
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
