// Guesses the value that was meant by one that no request has, where there is no exact correction.
import type { Condition, Policy, Value } from "../../src/policy/model.js";
import type { Text } from "../../src/policy/text.js";
import { regionStatus } from "../../src/reference/resources/regions.js";
import { collect, unique } from "../../src/support/collections.js";
import { code } from "../../src/support/phrases.js";
import { edited, withField } from "../invalid-arn/shape-fault.js";
import { detached, type Inference } from "../repairs.js";
import type { Impossibility } from "./impossible-values.js";

export function inferredValue({ span, written }: Value, text: Text, basis: string): Inference {
  return { repair: { kind: "correct-value", start: span.start, written, corrected: detached(text) }, basis };
}

/** The region that the policy writes out, if there is just one. */
function regionOf({ statements }: Policy): string | undefined {
  const values = collect(statements, ({ resources, principals, conditions }) => [
    ...(resources?.values ?? []),
    ...(principals?.values.map(({ value }) => value) ?? []),
    ...collect(conditions, (condition) => condition.values),
  ]);
  const words = unique(collect(values, ({ masked }) => masked.split(/[:.]/)));
  const [region, ...others] = words.filter((word) => regionStatus(word) === "real");
  return others.length === 0 ? region : undefined;
}

const SESSION = /^arn:([^:]*):(?:sts|iam):[^:]*:([^:]*):assumed-role\/([^/]+)(\/[^/]*)?$/;

export function guessAt(
  policy: Policy,
  { operator }: Condition,
  found: Impossibility & { readonly value: Value },
): { text: Text; basis: string } | undefined {
  const { value } = found;
  if (found.cause === "session" && SESSION.test(value.masked))
    return {
      text: edited(value, (masked) => masked.replace(SESSION, "arn:$1:iam::$2:role/$3")),
      basis: "A session's ARN leaves out its role's path. Add the path if the role has one.",
    };
  const isVia = found.cause === "via-service" && /^[a-z\d-]+\.amazonaws\.com$/.test(value.masked);
  if (!isVia && !(found.cause === "shape" && found.fault.cause === "no-such-region")) return undefined;
  const region = regionOf(policy) ?? (operator?.comparison === "Like" || operator?.family === "Arn" ? "*" : undefined);
  if (region === undefined) return undefined;
  return {
    text: isVia
      ? edited(value, (masked) => masked.replace(".", `.${region}.`))
      : withField(value, "region", () => region),
    basis:
      region === "*"
        ? "The value will match every region."
        : `${code(region)} is the one region that the policy names.`,
  };
}
