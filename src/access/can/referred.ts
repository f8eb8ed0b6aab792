// The name, ARN or URL that a reference to a bucket, a queue or the like stands for.
import { splitFields } from "../resources/arn.js";
import { partsOf, type Part, type Reference } from "../../policy/text.js";
import { generatedName, logicalIdIn } from "../../reference/roles/generated-names.js";
import type { Meaning } from "../../reference/aws/references.js";
import { NAMINGS, PREFIX_PROPERTIES, type Naming } from "../../reference/resources/names.js";
import { UNKNOWN } from "../../support/masks.js";
import type { Question } from "./question.js";

/** Where a template is deployed, as far as the request shows. */
export interface Site {
  readonly account: string | undefined;
  readonly region: string | undefined;
  readonly stack: string | undefined;
  readonly question: Question;
}

/** `source` is what to call each part that is still unknown. */
export function partsOfMasked(masked: string, source: string): Part[] {
  return masked.split(UNKNOWN).flatMap((text, index) => (index > 0 ? [{ source }, text] : text));
}

/** The request's resource is this one if its name is made of the caller's stack's and this logical id. */
function generatedFor(address: string, { head, isGlobal }: Naming, { stack, question }: Site): string {
  const fold = (text: string): string => (isGlobal ? text.toLowerCase() : text);
  const [name = ""] = splitFields(question.resource ?? "")
    .resource.slice(head.length)
    .split(/[/:]/);
  const start = stack && fold(`${stack}-${logicalIdIn(address) ?? ""}-`);
  const isIt = start && name.startsWith(start) && /^[a-z\d]{12,14}(\.fifo)?$/i.test(name.slice(start.length));
  return isIt && question.hidden.mask(name) === name ? name : fold(generatedName(address, stack));
}

function nameOf(source: string, { address, type, property }: Reference, naming: Naming, site: Site): Part[] {
  const first = (names: readonly string[]): ReturnType<NonNullable<typeof property>> =>
    names.map((name) => property?.(name)).find((text) => text !== undefined);
  const [name, prefix] = [first(naming.properties), first(PREFIX_PROPERTIES)];
  if (name) return partsOf(name);
  if (!property || name === null) return [{ source }];
  if (prefix) return [...partsOf(prefix), { source }];
  const isGenerated = naming.isNamedAfterStack && type?.startsWith("AWS::");
  return partsOfMasked(isGenerated ? generatedFor(address, naming, site) : UNKNOWN, source);
}

export function resourceReferredTo(
  source: string,
  reference: Reference,
  meaning: Meaning,
  site: Site,
): Part[] | undefined {
  const { form, service, resourceType } = meaning;
  const naming = NAMINGS[`${service} ${resourceType}`];
  if (!naming || form === "id") return undefined;
  const name = nameOf(source, reference, naming, site);
  if (form === "name") return name;
  if (form === "url") return service === "sqs" ? ["https://", { source }, "/", ...name] : undefined;
  const { caller, owner, resource } = site.question;
  const isStack = reference.type?.startsWith("AWS::") === true;
  const partition = caller.partition ?? (resource?.startsWith("arn:") ? splitFields(resource).partition : "aws");
  // One Terraform module may have providers for several accounts.
  const account = isStack || owner === site.account ? site.account : undefined;
  const place = [
    site.region ?? { source: isStack ? "${AWS::Region}" : "${(the provider's region)}" },
    ":",
    account ?? { source: isStack ? "${AWS::AccountId}" : "${(the provider's account)}" },
  ];
  return [
    `arn:${partition}:${service}:`,
    ...(naming.isGlobal ? [":"] : place),
    `:${naming.head}`,
    ...name,
    ...(naming.hasSuffix ? ["-", { source }] : []),
    isStack ? (naming.tail ?? "") : "",
  ];
}
