// A string in a policy, of which parts may not be known until it is deployed.
import { UNKNOWN, withoutUnknown } from "../support/masks.js";
import type { Derivation } from "./derivation.js";

/** An attribute of something that a template declares. `meaningOf`, in the reference, says what it holds. */
export interface Reference {
  /** A logical id or an address, from the top of the unit. */
  readonly address: string;
  /** `AWS::SQS::Queue` or `aws_sqs_queue`. Undefined for a parameter. */
  readonly type: string | undefined;
  /** Undefined for `Ref`, and for a Terraform resource as a whole. */
  readonly attribute: string | undefined;
  /** A function picks between this and something else, as `coalesce(var.arn, aws_iam_role.own.arn)` does. */
  readonly isOneOfSeveral?: boolean;
  /** The resource is made elsewhere, and a data source finds it. */
  readonly isLookup?: boolean;
  /** What the template sets one of the resource's properties to, by the format's own name for the property. */
  readonly property?: ((name: string) => Text | undefined) | undefined;
  /** Where the resource is deployed, as the unknown part that the template itself would write for that field of an ARN. */
  readonly home?: ((field: "partition" | "region" | "account") => Part) | undefined;
}

export interface Unknown {
  /** As it is written inside a string: `${var.region}`, `%{account}`. */
  readonly source: string;
  /** True for an account id or region supplied by AWS, which is never empty or a wildcard. */
  readonly isIdentifier?: boolean;
  readonly refersTo?: Reference | undefined;
  /** What a variable or parameter is when nobody sets it, as plain data. */
  readonly default?: unknown;
  /** What it is made from, where `refersTo` or its text does not say it all. */
  readonly derivation?: Derivation | undefined;
  /** It is computed in a way that we do not follow. */
  readonly isComputed?: boolean | undefined;
}

export interface Text {
  /** With each unknown part as its author wrote it. */
  readonly written: string;
  /** With each unknown part as one `UNKNOWN`. */
  readonly masked: string;
  readonly unknowns: readonly Unknown[];
  /** The text as it was before `resolved` spelt out its references. */
  readonly unresolved?: Text;
}

export type Part = string | Unknown;

const NO_UNKNOWNS: readonly Unknown[] = [];

export function plainText(text: string): Text {
  return {
    written: text,
    masked: withoutUnknown(text),
    unknowns: NO_UNKNOWNS,
  };
}

export function textOf(parts: readonly Part[]): Text {
  return {
    written: parts.map((part) => (typeof part === "string" ? part : part.source)).join(""),
    masked: parts.map((part) => (typeof part === "string" ? withoutUnknown(part) : UNKNOWN)).join(""),
    unknowns: parts.filter((part) => typeof part !== "string"),
  };
}

/** The parts of `text`, or of a slice of its masked form. */
export function partsOf({ masked, unknowns }: Text, start = 0, end = masked.length): Part[] {
  const skipped = unknowns.length > 0 ? masked.slice(0, start).split(UNKNOWN).length - 1 : 0;
  return masked
    .slice(start, end)
    .split(UNKNOWN)
    .flatMap((literal, index) => [(index > 0 && unknowns[skipped + index - 1]) || "", literal])
    .filter((part) => part !== "");
}

/** Without its unknown parts. */
export function knownTextOf(text: Text): string {
  return isKnown(text) ? text.masked : text.masked.replaceAll(UNKNOWN, "");
}

export function isKnown(text: Text): boolean {
  return text.unknowns.length === 0;
}

/** `${aws:username}`, `${aws:PrincipalTag/team, 'none'}`, and the escapes `${*}`, `${?}` and `${$}`. */
export const POLICY_VARIABLE = new RegExp(String.raw`\$\{(?:[*?$]|[\w./${UNKNOWN}-]+:(?!:)[^$\{}]*)\}`, "g");

/** A name of one character is an escape, and stands for that character. */
export function parseVariable(variable: string): { name: string; fallback: string | undefined } {
  const [, name = "", fallback] = /^\$\{([^,]*?)\s*(?:,\s*'(.*)'\s*)?\}$/.exec(variable) ?? [];
  return { name, fallback };
}

const WHOLE_POLICY_VARIABLE = new RegExp(`^${POLICY_VARIABLE.source}$`);
const PLACEHOLDER = /[$%]\{[^{}]*\}|\$?\{\{[^{}]*\}\}/g;
const IDENTIFIER = /^\$\{(AWS::(AccountId|Region)|data\.aws_(caller_identity|region)\..*)\}$/;

export function unknownPart(source: string): Unknown {
  return { source, isIdentifier: IDENTIFIER.test(source) };
}

/** Where a template engine would fill something in: `%{x}`, `{{ x }}`, and `${x}` unless it is a policy variable. */
export function findPlaceholders(text: string): { start: number; end: number }[] {
  return [...text.matchAll(PLACEHOLDER)]
    .filter(([placeholder]) => !WHOLE_POLICY_VARIABLE.test(placeholder))
    .map(({ 0: placeholder, index }) => ({ start: index, end: index + placeholder.length }));
}

/** Makes an unknown part of each placeholder. */
export function maskPlaceholders(text: Text): Text {
  if (!text.masked.includes("{")) return text;
  const parts: Part[] = [];
  let done = 0;
  for (const { start, end } of findPlaceholders(text.masked)) {
    parts.push(...partsOf(text, done, start), unknownPart(textOf(partsOf(text, start, end)).written));
    done = end;
  }
  return done === 0 ? text : textOf([...parts, ...partsOf(text, done)]);
}
