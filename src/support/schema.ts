// Runs the JSON Schema validators that ajv generates, and reads their errors.
/** The part of ajv's error objects that we turn into sentences. */
export interface SchemaError {
  keyword: string;
  instancePath: string;
  params: {
    additionalProperty?: string;
    missingProperty?: string;
    allowedValues?: unknown[];
    type?: string | string[];
  };
  parentSchema?: { description?: string; $comment?: string; properties?: Record<string, unknown> };
}

export interface Validator {
  (data: unknown): boolean;
  errors?: SchemaError[] | null;
}

export function schemaErrors(validate: Validator, data: unknown): SchemaError[] {
  // When an `if`/`then` fails, ajv reports the branch's own error and an `if` error that adds nothing, so we drop the latter.
  return validate(data) ? [] : (validate.errors ?? []).filter(({ keyword }) => keyword !== "if");
}

export function pathOf({ instancePath }: SchemaError): string[] {
  return instancePath
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}
