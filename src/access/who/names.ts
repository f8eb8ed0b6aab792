// Spells out the ARNs of several units with one set of placeholders. `var.name` in one unit is not `var.name` in another, while
// an imported `Bucket.Arn` is the producer's bucket. Units are taken to share an account and a region unless they show otherwise.
import { constant, type Derivation } from "../../policy/derivation.js";
import { derivationOfUnknown } from "../../policy/derive.js";
import { Identities } from "../../policy/identities.js";
import {
  partsOf,
  POLICY_VARIABLE,
  textOf,
  type Part,
  type Reference,
  type Text,
  type Unknown,
} from "../../policy/text.js";
import { resourceTypeOf } from "../../reference/aws/references.js";
import { NAMINGS } from "../../reference/resources/arns.js";
import { generatedName, TERRAFORM_NAME_PATTERN } from "../../reference/roles/generated-names.js";
import { cached, collect, memoize, memoizeWeakly, unique } from "../../support/collections.js";
import { markAt, UNKNOWN, widest } from "../../support/masks.js";
import { code, codeList } from "../../support/phrases.js";
import { covers, hasWildcard, overlaps } from "../../support/wildcard.js";
import { Marks, PARTITION } from "../can/marks.js";
import { skipsType, splitFields } from "../resources/arn.js";

/** What the spelling of an ARN needs to know of its unit. */
export interface Origin {
  /** The unit's absolute path. */
  readonly path: string;
  /** The absolute path of the unit that an imported address names before its `#`. */
  readonly producerNamed: (name: string) => string;
}

const ACCOUNT: Unknown = { source: "${account}", isIdentifier: true };
const REGION: Unknown = { source: "${region}", isIdentifier: true };

/** The unknowns that every unit shares, by how a template writes them. A provider with an alias gives other text. */
const SHARED: readonly (readonly [RegExp, Part])[] = [
  [/[{#](AWS::AccountId|aws:accountId|\(the provider's account\))\}$/, ACCOUNT],
  [/[{#](AWS::Region|aws:region|\(the provider's region\))\}$/, REGION],
  [/[{#](AWS::Partition|aws:partition|data\.aws_partition\.[\w-]+\.(partition|id))\}$/, PARTITION],
];

/** The data sources that give a provider's account or region, which is also that of the provider's resources. */
const PROVIDER_FIELDS: readonly (readonly [RegExp, "account" | "region"])[] = [
  [/^aws_caller_identity\.(account_id|id)$/, "account"],
  [/^aws_region\.(name|id|region)$/, "region"],
];

const ANY_SUFFIX = "??????";
const MARK = /[\ue100-\ue8ff][\ue900-\uf8ff]/g;

const afterUnit = (address: string): string => address.replace(/^[^"[]*#/, "");

/** Hashes an imported expression as its producer's own reading does. */
const IDENTITIES = new Identities(undefined, { rename: afterUnit });

/** The pattern that a name fits if the deployment tool makes it up. Undefined if it may be any text. */
function patternOfName({ refersTo }: Unknown): string | undefined {
  if (refersTo?.attribute !== "(name)" || refersTo.type === undefined) return undefined;
  const naming = NAMINGS[resourceTypeOf(refersTo.type)];
  if (!refersTo.type.includes("::")) return naming?.properties.length ? TERRAFORM_NAME_PATTERN : undefined;
  const name = (naming?.isNamedAfterStack ?? naming?.hasPath) ? generatedName(afterUnit(refersTo.address)) : UNKNOWN;
  return widest(naming?.isLowerCase ? name.toLowerCase() : name);
}

export class Names {
  private readonly marks = new Marks();
  private readonly numbers = new Map<string, number>();
  private readonly wildcards: string[] = [];
  /** The placeholder for the account of every unit that does not show its own. */
  readonly account = this.marks.fill(ACCOUNT).join("");
  readonly fresh = this.marks.fresh;

  private readonly unnamedMarks = new Set<string>();

  /** A placeholder in the name of an identity that is none of those which the paths make, such as a group's member. */
  unnamed(): string {
    const mark = this.fresh();
    this.unnamedMarks.add(mark);
    return mark;
  }

  /** Fills in one unit's unknowns. */
  readonly fillIn = memoizeWeakly((origin: Origin) =>
    memoizeWeakly((unknown: Unknown): string[] => {
      const part = this.placed(unknown, origin);
      return typeof part === "string" ? [part] : this.marks.fill(part);
    }),
  );

  spell(value: Text, origin: Origin): string {
    const fill = this.fillIn(origin);
    return collect(partsOf(value.unresolved ?? value), (part) => (typeof part === "string" ? part : fill(part))).join(
      "",
    );
  }

  /** Puts a placeholder in the place of each run of wildcards, so that one evaluation answers for the whole pattern. */
  withoutWildcards(pattern: string): string {
    let count = 0;
    return pattern.replace(/[*?]+/g, () => (this.wildcards[count++] ??= this.fresh()));
  }

  /** The text for people: each placeholder as the template would write it, or as `*`. */
  show(text: string): string {
    return text.replace(MARK, (mark) => this.sourceOf(mark) ?? "*");
  }

  readonly areApart = (pattern: string, text: string): boolean => this.apartFrom(pattern)(text);

  private readonly apartFrom = memoize((pattern: string) => memoize((text: string) => this.differ(pattern, text)));

  private differ(pattern: string, text: string): boolean {
    if (this.marks.areApart(pattern, text)) return true;
    // A bucket's name has no slash, whatever `${module.logs.arn}` stands for in `${module.logs.arn}/*`.
    const isBucket = /^arn:[^:]*:s3:::[^/]*$/.test(text) && !text.match(MARK)?.some((mark) => this.sourceOf(mark));
    if (isBucket && pattern.replace(POLICY_VARIABLE, "").includes("/")) return true;
    const isUnnamed = text.match(MARK)?.some((mark) => this.unnamedMarks.has(mark)) ?? false;
    const namesOne = !hasWildcard(pattern) && !pattern.includes("AWSReservedSSO_") && /:(role|user)\//.test(pattern);
    if (isUnnamed && namesOne && (text.includes(":user/") || this.attributesIn(pattern).includes("(name)")))
      return true;
    const [own, other] = [this.outlineOf(pattern), this.outlineOf(text)];
    if (own === undefined || other === undefined) return false;
    return !overlaps(own.name, other.name) || !overlaps(own.bucket, other.bucket);
  }

  /** Whether `NAME-??????` matches a secret. A `?` does not match a placeholder, but the one for a secret's suffix is six characters. */
  readonly areAlike = (pattern: string, text: string): boolean =>
    pattern.endsWith(ANY_SUFFIX) &&
    this.attributesIn(text.slice(-markAt(0).length)).includes("(suffix)") &&
    covers(pattern.slice(0, -ANY_SUFFIX.length), text.slice(0, -markAt(0).length));

  private attributesIn(text: string): string[] {
    return collect(text.match(MARK) ?? [], (mark) => this.marks.unknowns.get(mark)?.refersTo?.attribute);
  }

  readonly doubtAbout = (written: string, filled: string, actual: string): string => {
    const sourcesIn = (text: string): string[] => collect(text.match(MARK) ?? [], (mark) => this.sourceOf(mark));
    const [own, asked] = [sourcesIn(filled), sourcesIn(actual)];
    const open = unique([...own, ...asked].filter((source) => own.includes(source) !== asked.includes(source)));
    if (open.length > 0 && open.every((source) => source === ACCOUNT.source || source === REGION.source))
      return `the ${open.map((source) => source.slice(2, -1)).join(" and ")} of the deployment, which ${code(written)} must match`;
    const unknowns = open.filter(
      (source) => own.includes(source) && source !== ACCOUNT.source && source !== REGION.source,
    );
    return unknowns.length > 0
      ? `the value of ${codeList(unknowns)}`
      : `whether ${code(written)} matches ${code(this.show(actual))}`;
  };

  private sourceOf(mark: string): string | undefined {
    return this.marks.unknowns.get(mark)?.source.replace(/^\$\{\d+#/, "${");
  }

  /** An ARN's last field as a pattern, with what is known of the names that a tool makes up. `bucket` is the part before a slash. */
  private readonly outlineOf = memoize((arn: string): { name: string; bucket: string } | undefined => {
    const fields = splitFields(arn.replace(POLICY_VARIABLE, "*"));
    if (!arn.startsWith("arn:") || arn.split(":").length < 6 || skipsType(fields)) return undefined;
    const outline = (text: string): string =>
      widest(text.replace(MARK, (mark) => patternOfName(this.marks.unknowns.get(mark) ?? ACCOUNT) ?? markAt(0)));
    const [head = ""] = fields.resource.split("/");
    // A `*` that the user typed may go on past the bucket's name, as in `*-logs/*`. An unknown part of a name does not.
    const bucket = fields.service === "s3" && fields.account === "" ? outline(head.replace(/[*?].*/s, "*")) : "*";
    return { name: outline(fields.resource), bucket };
  });

  /** The unknown with its unit's number before its address, and with a derivation that no other unit's unknown has. */
  private placed(part: Part, origin: Origin): Part {
    if (typeof part === "string") return part;
    const { refersTo, source } = part;
    const field = PROVIDER_FIELDS.find(([test]) =>
      test.test(`${refersTo?.type ?? ""}.${refersTo?.attribute ?? ""}`),
    )?.[1];
    if (field && refersTo?.home) return this.placed(refersTo.home(field), origin);
    const shared = SHARED.find(([test]) => test.test(source))?.[1];
    if (shared !== undefined) return shared;
    const own = derivationOfUnknown(part);
    const [inner, producer]: [Derivation | undefined, string | undefined] = own.how.endsWith("#")
      ? [own.from?.()[0], own.how.slice(0, -1)]
      : [own, undefined];
    const from = (): Derivation[] => [constant(IDENTITIES.of(inner ?? own))];
    return {
      ...part,
      refersTo: refersTo && this.placedReference(refersTo, origin),
      derivation: { how: `unit ${this.numberOf(producer, origin)}`, from },
    };
  }

  private placedReference(reference: Reference, origin: Origin): Reference {
    const { address, property, home } = reference;
    const own = afterUnit(address);
    const producer = own === address ? undefined : address.slice(0, -own.length - 1);
    const placedText = (text: Text | undefined): Text | undefined =>
      text && textOf(partsOf(text).map((part) => this.placed(part, origin)));
    return {
      ...reference,
      address: `${this.numberOf(producer, origin)}#${own}`,
      property: property && ((name) => placedText(property(name))),
      home: home && ((field) => this.placed(home(field), origin)),
    };
  }

  private numberOf(producer: string | undefined, { path, producerNamed }: Origin): number {
    return cached(this.numbers, producer === undefined ? path : producerNamed(producer), () => this.numbers.size);
  }
}
