// A string in a policy, of which parts may not be known until it is deployed.
import type { TypedAttribute } from "../reference/resources/module-outputs.js";
import { UNKNOWN, withoutUnknown } from "../support/masks.js";
import type { Derivation } from "./derivation.js";

/** A reference to something that a template declares, such as `Queue.Arn`. `meaningOf` says if it is an ARN, name or URL. */
export interface Reference {
  /** The logical id or Terraform address, prefixed with any nested stacks or modules: `module.app.aws_sqs_queue.jobs`. */
  readonly address: string;
  /** `AWS::SQS::Queue` or `aws_sqs_queue`. Undefined for a parameter. */
  readonly type: string | undefined;
  /** The attribute, such as `Arn`. Undefined for a `Ref`, and for a reference to a whole Terraform resource. */
  readonly attribute: string | undefined;
  /** True if the value may be this reference or something else, as in `coalesce(var.arn, aws_iam_role.own.arn)`. */
  readonly isOneOfSeveral?: boolean;
  /** The `"a"` of `aws_sqs_queue.x["a"]`. Set only if `for_each` or `count` is unknown, and then we do not work out the ARN. */
  readonly key?: string;
  /** The resource is made elsewhere, and a data source finds it. */
  readonly isLookup?: boolean;
  /** Returns what the template sets a property of the resource to, given a name such as `QueueName` or `name_prefix`. */
  readonly property?: ((name: string) => Text | undefined) | undefined;
  /** Returns the resource's partition, region or account as the template would write it, such as `${AWS::Region}`. */
  readonly home?: ((field: "partition" | "region" | "account") => Part) | undefined;
}

export interface Unknown {
  /** The unknown part as its author would write it inside a string: `${var.region}`, `%{account}`. */
  readonly source: string;
  /** True for an account id or region supplied by AWS, which is never empty or a wildcard. */
  readonly isIdentifier?: boolean;
  readonly refersTo?: Reference | undefined;
  /** What the value is where its resource is not known, as for a parameter of type `AWS::EC2::VPC::Id`. */
  readonly typedAs?: TypedAttribute | undefined;
  /** For a Terraform module call as a whole, the module's source. */
  readonly moduleSource?: string | undefined;
  /** For a variable or parameter, its default value as plain data. */
  readonly default?: unknown;
  /** The expression that computes the value, such as `lower(var.x)`. Unset if `refersTo` or `source` alone identifies it. */
  readonly derivation?: Derivation | undefined;
  /** True if the value comes from a function or expression that we do not evaluate. */
  readonly isComputed?: boolean | undefined;
}

export interface Text {
  /** The text with each unknown part as its author wrote it: `arn:aws:s3:::${Bucket}/*`. */
  readonly written: string;
  /** The text with each unknown part replaced by the single reserved character `UNKNOWN`. */
  readonly masked: string;
  readonly unknowns: readonly Unknown[];
  /** Set by `resolved`: the text as it was before its references were expanded. */
  readonly unresolved?: Text;
}

export type Part = string | Unknown;

const NO_UNKNOWNS: readonly Unknown[] = [];

export function plainText(text: string): Text {
  return { written: text, masked: withoutUnknown(text), unknowns: NO_UNKNOWNS };
}

export function textOf(parts: readonly Part[]): Text {
  let [written, masked, unknowns] = ["", "", NO_UNKNOWNS];
  for (const part of parts) {
    written += typeof part === "string" ? part : part.source;
    masked += typeof part === "string" ? withoutUnknown(part) : UNKNOWN;
  }
  if (masked.includes(UNKNOWN)) unknowns = parts.filter((part) => typeof part !== "string");
  return { written, masked, unknowns };
}

/** Splits a text into literal strings and unknowns. `start` and `end` select a slice, by offsets into `masked`. */
export function partsOf({ masked, unknowns }: Text, start = 0, end = masked.length): Part[] {
  let next = start > 0 && unknowns.length > 0 ? masked.slice(0, start).split(UNKNOWN).length - 1 : 0;
  const parts: Part[] = [];
  masked
    .slice(start, end)
    .split(UNKNOWN)
    .forEach((literal, index) => {
      const unknown = index > 0 ? unknowns[next++] : undefined;
      if (unknown) parts.push(unknown);
      if (literal !== "") parts.push(literal);
    });
  return parts;
}

type Typed = Omit<Reference, "address"> & { readonly type: string };

/** The reference that an unknown part surely is, or at least its type and attribute. */
export function referenceOf(unknown: Unknown | undefined): Typed | undefined {
  const reference = unknown?.refersTo;
  return reference?.type === undefined || reference.isOneOfSeveral ? unknown?.typedAs : (reference as Typed);
}

export function knownTextOf(text: Text): string {
  return isKnown(text) ? text.masked : text.masked.replaceAll(UNKNOWN, "");
}

export function isKnown(text: Text): boolean {
  return text.unknowns.length === 0;
}

/** Matches an IAM policy variable: `${aws:username}`, `${aws:PrincipalTag/team, 'none'}`, `${*}`, `${?}` or `${$}`. */
export const POLICY_VARIABLE = new RegExp(String.raw`\$\{(?:[*?$]|[\w./${UNKNOWN}-]+:(?!:)[^$\{}]*)\}`, "g");

/** Splits a policy variable into its key and default. A one-character name, as in `${*}`, stands for that character. */
export function parseVariable(variable: string): { name: string; fallback: string | undefined } {
  const [, name = "", fallback] = /^\$\{([^,]*?)\s*(?:,\s*'(.*)'\s*)?\}$/.exec(variable) ?? [];
  return { name, fallback };
}

const WHOLE_POLICY_VARIABLE = new RegExp(`^${POLICY_VARIABLE.source}$`);
const PLACEHOLDER = /[$%]\{[^{}]*\}|\$?\{\{[^{}]*\}\}|<%=[^<>]*%>/g;
const IDENTIFIER = /^\$\{(AWS::(AccountId|Region)|data\.aws_(caller_identity|region)\..*)\}$/;

export function unknownPart(source: string): Unknown {
  return { source, isIdentifier: IDENTIFIER.test(source) };
}

/** Finds what a template engine would fill in: `%{x}`, `{{ x }}`, `<%= x %>`, and any `${x}` that is not an IAM policy variable. */
export function findPlaceholders(text: string): { start: number; end: number }[] {
  return [...text.matchAll(PLACEHOLDER)]
    .filter(([placeholder]) => !WHOLE_POLICY_VARIABLE.test(placeholder))
    .map(({ 0: placeholder, index }) => ({ start: index, end: index + placeholder.length }));
}

/** Turns each template placeholder in the text, such as `{{ bucket }}`, into an unknown part. */
export function maskPlaceholders(text: Text): Text {
  if (!text.masked.includes("{") && !text.masked.includes("<%=")) return text;
  const parts: Part[] = [];
  let done = 0;
  for (const { start, end } of findPlaceholders(text.masked)) {
    parts.push(...partsOf(text, done, start), unknownPart(textOf(partsOf(text, start, end)).written));
    done = end;
  }
  return done === 0 ? text : textOf([...parts, ...partsOf(text, done)]);
}
