import { countCharacters } from "../../src/policy/size.js";
import { partsOf, type Unknown } from "../../src/policy/text.js";
import type { Node, StringNode } from "../../src/policy/tree.js";
import { ASSUMED_LENGTHS } from "../../src/reference/limits.js";
import { collect, groupBy } from "../../src/support/collections.js";
import { UNKNOWN } from "../../src/support/masks.js";

type Fixed = Exclude<keyof typeof ASSUMED_LENGTHS, "name">;

/** How long a policy's unknown names, such as `${BucketName}`, may be before the policy is over its size limit. */
export interface Headroom {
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

/** Guesses from an unknown's name whether it is an account, partition or region. A Kubernetes "service account" is none. */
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
export function headroomOf(documents: readonly Node[], withConditionals: boolean, limit: number): Headroom | undefined {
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
