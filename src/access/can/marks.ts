// Spells out the references and wildcards in a request, so that one evaluation answers for every deployment of a template.
import { withoutKeys } from "../../deployment/resources.js";
import { Identities } from "../../policy/identities.js";
import { resolved } from "../../policy/references.js";
import { partsOf, plainText, textOf, type Text, type Unknown } from "../../policy/text.js";
import { meaningOf } from "../../reference/aws/references.js";
import { API_IDS, arnFormatOf, EXECUTION_ARNS, HAS_ANOTHERS_ARN } from "../../reference/resources/arns.js";
import { cached, memoizeWeakly } from "../../support/collections.js";
import { hasMark, markAt, widest } from "../../support/masks.js";
import { overlaps } from "../../support/wildcard.js";
import { splitFields } from "../resources/arn.js";

export const PARTITION = "aws";

/** Shared by all requests, so that each expression is hashed once. It holds its keys weakly. */
const IDENTITIES = new Identities();

/** The logical id or address of the unit's own resource whose ARN, generated name or API id `unknown` is. */
function ownerOf({ refersTo }: Unknown): string | undefined {
  if (refersTo?.type === undefined || refersTo.isLookup || refersTo.isOneOfSeveral) return undefined;
  if (HAS_ANOTHERS_ARN.test(refersTo.type)) return undefined;
  const isIdentifier =
    /^(\(name\)|arn)$/i.test(refersTo.attribute ?? "") ||
    meaningOf(refersTo)?.form === "arn" ||
    API_IDS.test(`${refersTo.type}.${refersTo.attribute ?? ""}`);
  // Give `queue[each.key]` as `queue`. Indexes may be unknown, so `areApart` must not take two instances to be different.
  return isIdentifier ? withoutKeys(refersTo.address) : undefined;
}

const spelledOut = memoizeWeakly((unknown: Unknown) => partsOf(resolved(textOf([unknown]), { partition: PARTITION })));

/** The type with which an ARN's resource field starts: `job-queue` in `job-queue/nightly`. */
function typeAtStartOf(field: string): string | undefined {
  return /^([a-z-]+)[/:]/.exec(field)?.[1];
}

/** What is left of a pattern and a text after the start that they share. A placeholder there has one value in both. */
function afterSharedStart(pattern: string, text: string): [string, string] {
  let shared = "";
  for (const [piece] of pattern.matchAll(/[\ue100-\ue8ff].|./gs)) {
    if (/[*?$\uffff]/.test(piece) || !text.startsWith(piece, shared.length)) break;
    shared += piece;
  }
  return [pattern.slice(shared.length), text.slice(shared.length)];
}

/**
 * Hands out "marks": placeholders for the unknown values and wildcards in a request. A policy that matches a placeholder
 * matches any value in its place, so one evaluation answers for a whole pattern, or for every deployment of a template.
 */
export class Marks {
  private readonly marks = new Map<unknown, string>();
  /** For each placeholder that stands for a resource's name or ARN, the resource's logical id or Terraform address. */
  private readonly addresses = new Map<string, string>();
  /** The same for each whole ARN that a reference gave, since one whose name is typed has no placeholder of its own. */
  private readonly owners = new Map<string, string>();
  /** For each placeholder that stands for the whole resource field of an ARN, the type with which that field starts. */
  private readonly types = new Map<string, string | undefined>();

  /** The unknown that each placeholder stands for. A wildcard's placeholder has none. */
  readonly unknowns = new Map<string, Unknown>();

  readonly fresh = (): string => cached(this.marks, {}, () => markAt(this.marks.size));

  readonly fill = (unknown: Unknown): string[] => {
    const parts = spelledOut(unknown).flatMap((part) => (typeof part === "string" ? part : this.outlineOf(part)));
    const address = ownerOf(unknown);
    if (address !== undefined) this.owners.set(parts.join(""), address);
    return parts;
  };

  spell(value: string | Text): string {
    const parts = partsOf(typeof value === "string" ? plainText(value) : (value.unresolved ?? value));
    return parts.flatMap((part) => (typeof part === "string" ? part : this.fill(part))).join("");
  }

  /** Whether a policy's value cannot match a request's, though both have placeholders: `${A}/*` and `${B}/x`, or `${A}` and `${A}/x`. */
  readonly areApart = (pattern: string, text: string): boolean => {
    const [one, another] = [this.owners.get(pattern), this.owners.get(text)];
    if (one !== undefined && another !== undefined && one !== another) return true;
    const areArns = [pattern, text].every((each) => each.startsWith("arn:") && each.split(":").length > 5);
    const fields = areArns ? [pattern, text].map((arn) => splitFields(arn).resource) : [];
    if (this.areOfTwoTypes(fields)) return true;
    const [a, b] = afterSharedStart(fields[0] ?? pattern, fields[1] ?? text);
    const [own, other] = [a, b].map((rest) => this.addresses.get(rest.slice(0, markAt(0).length)));
    if (own !== undefined && other !== undefined && own !== other) return true;
    // After a placeholder that both share, such as a bucket's name, the rest decides: `${A}/logs/*` cannot match `${A}/data/x`.
    const isAligned = (a === "") !== (b === "") || hasMark(splitFields(pattern).resource.slice(0, -a.length));
    return areArns && isAligned && !a.includes("${") && !overlaps(widest(a), widest(b));
  };

  /** Whether one resource field is a placeholder for another type than the other has: a job queue's, and `job-definition/x`. */
  private areOfTwoTypes(fields: readonly string[]): boolean {
    if (!fields.some((field) => this.types.has(field))) return false;
    const [one, another] = fields.map((field) => this.types.get(field) ?? typeAtStartOf(field));
    return one !== undefined && another !== undefined && one !== another;
  }

  /** A placeholder for the unknown. An ARN that cannot be spelt out still shows its service, and a table's stream its table. */
  private outlineOf(unknown: Unknown): string[] {
    const { refersTo } = unknown;
    const mark = this.markOf(unknown);
    if (refersTo?.type === undefined || refersTo.isOneOfSeveral) return [mark];
    if (EXECUTION_ARNS.test(`${refersTo.type}.${refersTo.attribute ?? ""}`)) {
      const id = this.markOf({ source: unknown.source, refersTo: { ...refersTo, attribute: "id" } });
      return [this.arnEndingIn("execute-api", id)];
    }
    const format = arnFormatOf({ ...refersTo, type: refersTo.type });
    if (format === undefined) return [mark];
    const attribute = refersTo.type.includes("::") ? "Arn" : "arn";
    if (format.endsWith("${StreamLabel}"))
      return [...this.fill({ source: unknown.source, refersTo: { ...refersTo, attribute } }), "/stream/", mark];
    const { service, resource } = splitFields(format);
    this.types.set(mark, typeAtStartOf(resource));
    return [this.arnEndingIn(service, mark)];
  }

  private arnEndingIn(service: string, mark: string): string {
    const [region, account] = ["region", "account"].map((field) =>
      cached(this.marks, field + mark, () => markAt(this.marks.size)),
    );
    return `arn:${PARTITION}:${service}:${region}:${account}:${mark}`;
  }

  private markOf(unknown: Unknown): string {
    const mark = cached(this.marks, IDENTITIES.ofUnknown(unknown), () => markAt(this.marks.size));
    const address = ownerOf(unknown);
    if (address !== undefined) this.addresses.set(mark, address);
    this.unknowns.set(mark, unknown);
    return mark;
  }
}
