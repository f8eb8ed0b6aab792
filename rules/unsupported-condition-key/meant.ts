// Works out which condition key the author meant by one that does not exist.
import { targetsOf } from "../../src/access/grants/actions.js";
import { arnPattern } from "../../src/access/resources/arn.js";
import { typedValue } from "../../src/access/resources/typed.js";
import type { Condition, Policy, Statement } from "../../src/policy/model.js";
import { isKnown, plainText } from "../../src/policy/text.js";
import { splitAction } from "../../src/reference/aws/actions.js";
import { conditionKeysOf, GLOBAL_KEYS, tagRoleOf } from "../../src/reference/aws/condition-keys.js";
import { keySupport } from "../../src/reference/aws/key-support.js";
import type { Action } from "../../src/reference/aws/types.js";
import { ENCRYPTION_CONTEXTS } from "../../src/reference/keys/encryption-contexts.js";
import { collect, unique } from "../../src/support/collections.js";
import { code } from "../../src/support/phrases.js";
import { nearestSpellings } from "../../src/support/spelling.js";
import type { RuleFinding } from "../rule.js";

export interface Meant {
  /** The keys that may have been meant. One that ends in `KEY` has a part that the input does not show. */
  readonly keys: readonly string[];
  /** What the key rests on, unless it is only another spelling. */
  readonly basis?: string | undefined;
}

const CONTEXT = "kms:EncryptionContext";

/** The context of the service whose ARNs the condition lists, or else of the one that the statement's `kms:ViaService` names. */
function encryptionContext({ conditions }: Statement, { values }: Condition): Meant {
  const owners = values.map((value) => arnPattern(typedValue(value)).service).filter(Boolean);
  const callers = collect(conditions, (each) => (each.name === "kms:viaservice" ? each.values : undefined));
  const services = unique(owners.length > 0 ? owners : callers.map(({ masked }) => masked.replace(/\..*/, "")));
  const [service = ""] = services;
  const context = services.length === 1 ? ENCRYPTION_CONTEXTS.get(service) : undefined;
  if (!context) return { keys: [`${CONTEXT}:KEY`] };
  const objects =
    service === "s3" ? " S3 sends the bucket's ARN if it has a Bucket Key, and otherwise the object's." : "";
  return {
    keys: [`${CONTEXT}:${context}`],
    basis: `${code(context)} is the encryption context that ${code(service)} sends. Check that the values match it.${objects}`,
  };
}

/** Completes a tag key such as `aws:ResourceTag/` with the tags that the policy tests elsewhere for one of these values. */
function withTag(stem: string, { statements }: Policy, condition: Condition): Meant {
  const alike = collect(statements, ({ conditions }) => conditions).filter(
    ({ name, key, values }) =>
      tagRoleOf(name) !== undefined &&
      /\/./.test(name) &&
      isKnown(key) &&
      values.some(({ written }) => condition.values.some((value) => value.written === written)),
  );
  const tags = unique(alike.map(({ key }) => key.written.replace(/^[^/]*\//, "")));
  return {
    keys: (tags.length > 0 ? tags : ["KEY"]).map((tag) => stem + tag),
    basis: "The policy tests that tag for the same value elsewhere. Check that it is the one that was meant.",
  };
}

export function keysMeant(
  policy: Policy,
  statement: Statement,
  condition: Condition,
  actions: readonly Action[],
): Meant {
  const { key, name } = condition;
  if (/^kms:encryptioncontext:?$/.test(name)) return encryptionContext(statement, condition);
  // A tag's name belongs after a slash, but is often put after a colon.
  const [stem = "", ...tag] = key.written.replace(/^([\w-]+:\w+Tag):/i, "$1/").split("/");
  const services = unique([splitAction(name)[0], ...actions.map(({ service }) => service)]);
  const stems = unique(
    [...GLOBAL_KEYS, ...services.flatMap(conditionKeysOf)].map((known) => known.name.replace(/\/.*/, "/")),
  );
  const bare = (text: string): string => text.replace("/", "");
  const suffix = (text: string): string => bare(splitAction(text.toLowerCase())[1]);
  const exact = stems.filter((known) => bare(known).toLowerCase() === stem.toLowerCase());
  const near = exact.length > 0 ? exact.map(bare) : nearestSpellings(stem, stems.map(bare));
  const similar = stems.filter((known) =>
    near.length > 0 ? near.includes(bare(known)) : suffix(known) === suffix(stem),
  );
  const [only = ""] = similar;
  if (similar.length === 1 && only.endsWith("/") && !tag.join("")) return withTag(only, policy, condition);
  const keys = similar.map((known) => (known.endsWith("/") ? known + (tag.join("/") || "KEY") : known));
  const carried = keys.filter((each) =>
    actions.some((action) =>
      targetsOf(action).some((target) => keySupport(action, target, each.toLowerCase()) !== "no"),
    ),
  );
  const isSpelling = near.length > 0 && keys.length === 1;
  return {
    keys: carried.length > 0 ? carried : keys,
    basis: isSpelling
      ? undefined
      : `The key is the nearest to ${code(key.written)} that these actions have. Check that it was meant.`,
  };
}

/** The repair that writes the key that was meant, if there is just one. */
export function renaming(
  { conditions }: Statement,
  { key, operatorName }: Condition,
  { keys: [name, ...others], basis }: Meant,
): Pick<RuleFinding, "repair" | "inference" | "whyNoRepair"> {
  if (name === undefined || others.length > 0 || /[/:]KEY$/.test(name))
    return { whyNoRepair: { cause: "the policy does not show which key was meant", remedy: "Write that key" } };
  if (conditions.some((each) => each.name === name.toLowerCase() && each.operatorName.written === operatorName.written))
    return {
      whyNoRepair: { cause: `the statement tests ${code(name)} already`, remedy: "Merge the two tests by hand" },
    };
  const repair = {
    kind: "correct-value",
    start: key.span.start,
    written: key.written,
    corrected: plainText(name),
  } as const;
  return basis ? { inference: { repair, basis } } : { repair };
}
