// The `policy-size` rule: a policy that is over AWS's size limit, or will be if its unknown names are of ordinary length.
import { isRcp } from "../src/policy/kinds.js";
import type { Policy, PolicyKind } from "../src/policy/model.js";
import { countAsSent, countCharacters, mostCharactersIn } from "../src/policy/size.js";
import { partsOf, type Unknown } from "../src/policy/text.js";
import { memberOf, type Node, type StringNode } from "../src/policy/tree.js";
import { GUIDE } from "../src/reference/aws/citations.js";
import { ASSUMED_LENGTHS, SIZE_LIMITS, type SizeLimit } from "../src/reference/limits.js";
import { collect, groupBy, uniqueBy } from "../src/support/collections.js";
import { UNKNOWN } from "../src/support/masks.js";
import { code, grouped, plural } from "../src/support/phrases.js";
import type { FindingOf, Messages, Rule, RuleOptions, Wording } from "./rule.js";

type Fixed = Exclude<keyof typeof ASSUMED_LENGTHS, "name">;

/** How long a policy's unknown names, such as `${BucketName}`, may be before the policy is over its size limit. */
interface Headroom {
  /** The policy's size in characters if each unknown has its length in `ASSUMED_LENGTHS`. */
  readonly assumed: number;
  /** The unknown name that occurs most often. Undefined if only accounts, partitions and regions are unknown. */
  readonly name: string | undefined;
  readonly times: number;
  /** The most characters that `name` may have, if the other unknowns have their assumed lengths. */
  readonly longest: number;
  /** The most characters that each unknown name may have, if all the names are equally long. */
  readonly longestForAll: number;
}

const ARN_FIELDS: readonly (Fixed | undefined)[] = [undefined, "partition", undefined, "region", "account"];

/** Guesses from a variable's name whether it holds an account id, partition or region. `service_account` is not an account id. */
function kindByName({ source, refersTo }: Unknown): Fixed | undefined {
  if (refersTo?.type === "aws_region") return "region";
  const words = source.replace(/[^a-z]/gi, "").toLowerCase();
  if (/(?<!service)account(id|number)?$/.test(words)) return "account";
  return /partition$/.test(words) ? "partition" : /region(name)?$/.test(words) ? "region" : undefined;
}

/** Lists a string's unknowns. `kind` is set for an unknown that is the whole partition, region or account field of an ARN. */
function usesIn(text: StringNode): { unknown: Unknown; kind: Fixed | undefined }[] {
  const fields = text.masked.startsWith("arn:") ? text.masked.split(":") : [text.masked];
  const kinds = collect(fields, (field, index) =>
    field
      .split(UNKNOWN)
      .slice(1)
      .map(() => ({ kind: field === UNKNOWN ? ARN_FIELDS[index] : undefined })),
  );
  return partsOf(text)
    .filter((part) => typeof part !== "string")
    .map((unknown, index) => ({ unknown, kind: kinds[index]?.kind }));
}

/** Returns undefined if the documents fit within `limit` when each unknown has its assumed length. */
function headroomOf(documents: readonly Node[], withConditionals: boolean, limit: number): Headroom | undefined {
  const texts: StringNode[] = [];
  const known = documents.reduce(
    (sum, document) => sum + countCharacters(document, withConditionals, (text) => texts.push(text)),
    0,
  );
  const unknowns = [...groupBy(collect(texts, usesIn), ({ unknown }) => unknown.source)].map(([source, uses]) => ({
    source,
    times: uses.length,
    kind: uses.find(({ kind }) => kind)?.kind ?? kindByName(uses[0].unknown) ?? ("name" as const),
  }));
  const assumed = unknowns.reduce((sum, { times, kind }) => sum + times * ASSUMED_LENGTHS[kind], known);
  if (assumed <= limit) return undefined;
  const names = unknowns.filter(({ kind }) => kind === "name").sort((a, b) => b.times - a.times);
  const longestFor = (times: number): number =>
    times > 0 ? ASSUMED_LENGTHS.name - Math.ceil((assumed - limit) / times) : 0;
  const times = names[0]?.times ?? 0;
  return {
    assumed,
    name: names[0]?.source,
    times,
    longest: longestFor(times),
    longestForAll: longestFor(names.reduce((sum, each) => sum + each.times, 0)),
  };
}

const USUAL_LIMITS: Partial<Record<PolicyKind, SizeLimit>> = {
  identity: SIZE_LIMITS.managed,
  boundary: SIZE_LIMITS.managed,
  trust: SIZE_LIMITS.trust,
  scp: SIZE_LIMITS.scp,
};

const MERGE = "merge statements that share resources and conditions";

/** How to shorten each kind of policy. Splitting helps only where the pieces can all be attached, each with its own limit. */
const REMEDIES = {
  splittable: `Split it into several policies, or ${MERGE}.`,
  bare: `Split it into several policies, or ${MERGE}. If it is deployed inline, set this rule's \`limit\`.`,
  inline: `Move some statements to a managed policy, or ${MERGE}.`,
  boundary: `A holder has only one boundary, so use wildcards for related actions, or ${MERGE}.`,
  resource: `A resource has only one policy, so move this account's grants to identity policies, or ${MERGE}.`,
  trust:
    "A role has only one trust policy, so replace a list of principals or subjects with a pattern, as in an `ArnLike` on `aws:PrincipalArn`. If AWS has raised your quota, set this rule's `trustLimit`.",
};

function remedyFor(policy: Policy, { isShared }: SizeLimit): keyof typeof REMEDIES {
  const { kind, sizeLimit, isBare } = policy;
  if (kind === "scp" || isRcp(policy)) return "splittable";
  if (kind !== "identity") return kind;
  if (isShared === true || sizeLimit === SIZE_LIMITS.permissionSet) return "inline";
  return isBare ? "bare" : "splittable";
}

interface Oversize {
  /** The size in characters without the policy's conditional parts. `most` is the size with them. */
  readonly least: number;
  readonly most: number;
  readonly hasUnknowns: boolean;
  /** Whether the size is the total of a holder's inline policies, which share one limit. */
  readonly isSum: boolean;
  readonly limit: SizeLimit;
  readonly remedy: keyof typeof REMEDIES;
  /** The size without white space. Set only for the limits that count white space, which are those of Organizations. */
  readonly minified: number | undefined;
}

function overLimit({ isSum, limit, minified, remedy }: Oversize, size: string, when: string): Wording {
  return {
    summary: `${isSum ? "The inline policies have" : "The policy has"} ${size} characters, and the limit for ${limit.of} is ${grouped(limit.characters)}.`,
    consequence: `AWS refuses it${when}. ${limit.layout === undefined ? "White space is not counted" : "Organizations counts white space, unless the console removes it"}.`,
    help:
      minified !== undefined && minified <= limit.characters
        ? `Send it without white space, which leaves ${grouped(minified)} characters. In Terraform, use \`jsonencode\` or \`minified_json\`.`
        : REMEDIES[remedy],
    citations: [limit.layout === undefined ? GUIDE.quotas : GUIDE.organizationQuotas],
  };
}

type Tight = Headroom & Pick<Oversize, "isSum" | "limit" | "remedy"> & { readonly isConditional: boolean };

function sayLongest({ name, times, longest, longestForAll }: Headroom): string {
  if (name === undefined || longestForAll < 1) return "";
  const written = `${code(name)}, which is written ${times === 1 ? "once" : plural(times, "time")},`;
  if (longest < 1)
    return ` while ${written} and the other names have at most ${plural(longestForAll, "character")} each`;
  return ` while ${written} has at most ${plural(longest, "character")}`;
}

function littleHeadroom(data: Tight): Wording {
  const { assumed, isSum, isConditional, limit } = data;
  const [{ name, account, partition, region }, longest] = [ASSUMED_LENGTHS, sayLongest(data)];
  const subject = `${isConditional ? "With its conditional parts on, the" : "The"} ${isSum ? "inline policies fit" : "policy fits"}`;
  return {
    summary: `${subject} the limit of ${grouped(limit.characters)} characters for ${limit.of} only${longest || " if its unknown values are shorter than usual"}.`,
    consequence: `That is with an account of ${account} characters, a partition of ${partition}, a region of ${region} and other names of ${name}. With every name that long it has ${grouped(assumed)}, and AWS refuses it.`,
    help: `${REMEDIES[data.remedy]}${data.name === undefined ? "" : " If you know the names, give them with `--var`."}`,
    citations: [GUIDE.quotas],
  };
}

const MESSAGES = {
  "little-headroom": littleHeadroom,
  "over-limit": (data: Oversize) =>
    overLimit(data, `${data.least < data.most || data.hasUnknowns ? "at least " : ""}${grouped(data.least)}`, ""),
  "may-be-over-limit": (data: Oversize) =>
    overLimit(data, `up to ${grouped(data.most)}`, " if enough of its conditional parts are on"),
  "over-limit-as-typed": (data: Oversize) => overLimit(data, grouped(data.most), " if the file is sent as it is"),
} satisfies Messages;

export const policySize: Rule = {
  id: "policy-size",
  description: "The policy is over the size limit of its kind, or fits only while its names are short",
  severity: "warning",
  options: ["limit", "trustLimit"],
  messages: MESSAGES,
  check(policy, { options, holders }): FindingOf<typeof MESSAGES>[] {
    const limit = limitOf(
      isRcp(policy)
        ? { kind: policy.kind, sizeLimit: policy.sizeLimit === undefined ? SIZE_LIMITS.rcp : policy.sizeLimit }
        : policy,
      options,
    );
    const inline = holders[0]?.attachments.flatMap(({ policies }) =>
      policies.filter((each) => each.sizeLimit?.isShared),
    );
    const sharers = limit?.isShared && inline?.includes(policy) ? uniqueBy(inline, ({ name }) => name) : [policy];
    // Inline policies that share a limit get one finding, on the last of them.
    if (!limit || sharers.at(-1) !== policy) return [];
    const documents = sharers.map(({ document, deployed }) => deployed ?? document);
    const { layout } = limit;
    if (layout === undefined && documents.reduce((sum, each) => sum + mostCharactersIn(each), 0) <= limit.characters)
      return [];
    const count = (withConditionals: boolean, as = layout): number =>
      documents.reduce(
        (sum, each) =>
          sum + (as === undefined ? countCharacters(each, withConditionals) : countAsSent(each, withConditionals, as)),
        0,
      );
    const { start, end } = policy.document.span;
    const asTyped = layout === "unknown" && policy.isBare && policy.syntax.format === "json" ? end - start : 0;
    const most = Math.max(count(true), asTyped);
    const hasUnknowns = sharers.some(({ unresolved, deployed }) => unresolved.length > 0 || deployed);
    const tight = hasUnknowns ? headroomOf(documents, true, limit.characters) : undefined;
    if (most <= limit.characters && !tight) return [];
    const [least, remedy] = [count(false), remedyFor(policy, limit)];
    const isCertain = least > limit.characters;
    const span = memberOf(policy.document, "Statement")?.key.span ?? policy.document.span;
    const always = tight && !isCertain ? headroomOf(documents, false, limit.characters) : undefined;
    const headroom = always ?? (most <= limit.characters ? tight : undefined);
    if (headroom) {
      const data = { ...headroom, isSum: documents.length > 1, isConditional: !always, limit, remedy };
      // `subject` sets this fingerprint apart from `over-limit`'s, so a baseline that accepts this finding does not hide that one.
      return [{ severity: always ? "warning" : "info", span, messageId: "little-headroom", subject: "headroom", data }];
    }
    return [
      {
        severity: isCertain ? "warning" : "info",
        span,
        messageId: isCertain ? "over-limit" : most === asTyped ? "over-limit-as-typed" : "may-be-over-limit",
        data: {
          least,
          most,
          hasUnknowns: policy.unresolved.length > 0,
          isSum: documents.length > 1,
          limit,
          remedy,
          minified: layout === undefined ? undefined : count(true, "compact"),
        },
      },
    ];
  },
};

function limitOf({ kind, sizeLimit }: Pick<Policy, "kind" | "sizeLimit">, options: RuleOptions): SizeLimit | undefined {
  const usual = sizeLimit === undefined ? USUAL_LIMITS[kind] : (sizeLimit ?? undefined);
  const characters = kind === "trust" ? options.trustLimit : options.limit;
  return characters && usual ? { ...usual, characters, of: "this project" } : usual;
}

/** The size limit for a policy of this kind when nothing says what the policy is attached to. */
export function limitOfKind(kind: PolicyKind, options: RuleOptions): SizeLimit | undefined {
  return limitOf({ kind, sizeLimit: undefined }, options);
}
