// Writes a request with a mark for each value that is not known. A policy that matches the mark matches every value,
// so one evaluation answers for a whole pattern, or for every deployment of a template.
import { Identities } from "../../policy/identities.js";
import { resolved } from "../../policy/references.js";
import { partsOf, plainText, textOf, type Text, type Unknown } from "../../policy/text.js";
import { meaningOf } from "../../reference/aws/references.js";
import { cached } from "../../support/collections.js";
import { markAt } from "../../support/masks.js";

/** The partition that a template is taken to be deployed in. */
export const PARTITION = "aws";

export class Marks {
  private readonly marks = new Map<unknown, string>();
  private readonly identities = new Identities();
  /** For a mark that stands for the name or ARN of one of the unit's resources, that resource's address. */
  private readonly addresses = new Map<string, string>();

  readonly fresh = (): string => cached(this.marks, {}, () => markAt(this.marks.size));

  readonly fill = (unknown: Unknown): string[] =>
    partsOf(resolved(textOf([unknown]), { partition: PARTITION })).map((part) =>
      typeof part === "string" ? part : this.markOf(part),
    );

  spell(value: string | Text): string {
    const parts = partsOf(typeof value === "string" ? plainText(value) : (value.unresolved ?? value));
    return parts.flatMap((part) => (typeof part === "string" ? part : this.fill(part))).join("");
  }

  /** Whether two texts are equal up to the names of two different resources, which cannot be equal. */
  readonly areApart = (a: string, b: string): boolean => {
    const place = (text: string): [number, string][] =>
      [...this.addresses].flatMap(([mark, address]) => (text.includes(mark) ? [[text.indexOf(mark), address]] : []));
    return place(a).some(([at, own]) =>
      place(b).some(([otherAt, other]) => at === otherAt && own !== other && b.startsWith(a.slice(0, at))),
    );
  };

  private markOf(unknown: Unknown): string {
    const mark = cached(this.marks, this.identities.ofUnknown(unknown), () => markAt(this.marks.size));
    const { refersTo } = unknown;
    const isOwn = refersTo?.type !== undefined && !refersTo.isLookup && !refersTo.isOneOfSeveral;
    // An instance's key may be unknown too, so only different declarations count as different resources.
    if (isOwn && (refersTo.attribute === "(name)" || meaningOf(refersTo)?.form === "arn"))
      this.addresses.set(mark, refersTo.address.replace(/\[[^\]]*\]/g, ""));
    return mark;
  }
}
