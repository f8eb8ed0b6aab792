// Fills in the formats of the table of needs with what a refusal's own text shows.
import { splitFields } from "../../access/resources/arn.js";
import { UNKNOWN } from "../../support/masks.js";
import type { Refusal } from "../denial.js";
import { mask } from "../redaction.js";

type Home = Record<"partition" | "region" | "account", string | undefined>;

/** Where the link is deployed, as far as the ARNs in the message show that. `role` is the ARN of the role that was refused. */
export function homeOf({ source, target, names }: Refusal, role: string | undefined): Home {
  const arns = [source, role, ...names, target].flatMap((arn) =>
    arn?.startsWith("arn:") ? splitFields(mask(arn)) : [],
  );
  const shown = (field: keyof Home): string | undefined =>
    arns.map((fields) => fields[field]).find((value) => /^[\w-]+$/.test(value));
  return { partition: shown("partition"), region: shown("region"), account: shown("account") };
}

/** An ARN from the message, with `*` in place of each redacted part. */
export function asPattern(arn: string): string {
  return mask(arn).replaceAll(UNKNOWN, "*");
}

/** The format with `*` for what the message does not show. Undefined if the format needs a target, and the message names none. */
export function fillFromMessage(format: string, refusal: Refusal, role: string | undefined): string | undefined {
  const { target, source } = refusal;
  if (format.includes("${Arn}") && target === undefined) return undefined;
  const { partition = "aws", region, account } = homeOf(refusal, role);
  const values: Readonly<Record<string, string | undefined>> = {
    Arn: target && asPattern(target),
    UserName: source && splitFields(asPattern(source)).resource.replace(/^[^:/]*[:/]/, ""),
    Partition: partition,
    Region: region,
    Account: account,
  };
  // Only the template shows which prefix comes before the folder of a bucket's logs.
  return format.replace(/^(\$\{Arn\})\/.*/, "$1/*").replace(/\$\{(\w+)\}/g, (_, name: string) => values[name] ?? "*");
}
