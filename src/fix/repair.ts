// One finding's repair: planned, written, and checked.
import { atomsOf, narrowTo } from "../lint/atoms.js";
import type { Detection } from "../lint/detection.js";
import type { Settings } from "../lint/settings.js";
import type { Store } from "../workspace/store.js";
import { narrowsValues } from "../access/guards.js";
import type { Policy, Value } from "../policy/model.js";
import { missingValues, type FixValues } from "../../rules/repairs.js";
import { isKnown } from "../policy/text.js";
import { tagRoleOf } from "../reference/condition-keys.js";
import { groupBy, unique } from "../support/collections.js";
import { code, codeList } from "../support/phrases.js";
import { draftOf, type Draft } from "./draft.js";
import { Unfixable } from "./edit.js";
import { planTags } from "./plan-tags.js";
import { planRepair, type Plan } from "./plan.js";
import { rewrite } from "./rewrite.js";
import { verify } from "./verify.js";

export interface Workshop {
  readonly settings: Settings;
  readonly store: Store;
  readonly values: FixValues;
}

export interface Repaired {
  readonly draft: Draft;
  /** The finding, or the part of it that was repaired. */
  readonly detection: Detection;
  readonly cautions: readonly string[];
}

const FLAGS = { passedToService: "--passed-to-service NAME", viaService: "--via-service NAME", tag: "--tag KEY=VALUE" };

function valuesInUse({ statements }: Policy, wanted: keyof FixValues): string[] {
  return unique(
    statements
      .flatMap(({ conditions }) => conditions)
      .filter(narrowsValues)
      .flatMap(({ name, key, values }) => {
        const written = values.filter(isKnown).map((value) => value.written);
        if (wanted !== "tag") return name.endsWith(`:${wanted.toLowerCase()}`) ? written : [];
        return tagRoleOf(name) && name.includes("/") && isKnown(key)
          ? written.map((value) => `${key.written.replace(/^[^/]*\//, "")}=${value}`)
          : [];
      }),
  );
}

/** The reason, where something could not be done. */
function orReason<T>(work: () => T): T | string {
  try {
    return work();
  } catch (error) {
    if (error instanceof Unfixable) return error.message;
    throw error;
  }
}

/** Gives the reason when the finding must be left. Of a tag finding, it repairs the actions that it safely can. */
export function repair(draft: Draft, detection: Detection, { settings, store, values }: Workshop): Repaired | string {
  const { repair: wanted, policy, statement } = detection;
  if (!wanted || !policy || !statement) return "it has no safe automatic repair";
  const [missing] = missingValues(wanted, values);
  if (missing) {
    const inUse = valuesInUse(policy, missing);
    return `it needs ${code(FLAGS[missing])}${inUse.length > 0 ? `. The policy already uses ${codeList(inUse, 3)}` : ""}`;
  }
  const carryOut = (plan: Plan, target: Detection): Repaired => {
    const after = draftOf(draft.file, rewrite(policy, plan.rewrites), settings, store);
    verify(draft, after, target, plan);
    return { draft: after, detection: target, cautions: plan.cautions ?? [] };
  };
  if (wanted.kind !== "tag-condition")
    return orReason(() => carryOut(planRepair(policy, statement, wanted, values), detection));

  const plan = (entries: readonly Value[]): Plan => planTags(policy, statement, entries, values.tag ?? {});
  const attempt = (entries: readonly Value[]): Repaired | string => {
    const names = entries.map(({ written }) => written.toLowerCase());
    return orReason(() =>
      carryOut(
        plan(entries),
        narrowTo(
          detection,
          atomsOf(detection).filter(({ action }) => names.includes(action)),
        ) ?? detection,
      ),
    );
  };
  const reasons = new Map<Value, string>();
  const sift = (entries: readonly Value[], test: (entry: Value) => unknown): Value[] =>
    entries.filter((entry) => {
      const result = test(entry);
      if (typeof result === "string") reasons.set(entry, result);
      return typeof result !== "string";
    });
  const plannable = sift(wanted.entries, (entry) => orReason(() => plan([entry])));
  const together = plannable.length > 0 ? attempt(plannable) : "";
  if (typeof together !== "string") return together;
  const safe = sift(plannable, (entry) =>
    plannable.length > 1 && !together.includes("size limit") ? attempt([entry]) : together,
  );
  const result = safe.length > 0 ? attempt(safe) : "";
  if (typeof result !== "string") return result;
  sift(safe, () => result);
  const byReason = [...groupBy(wanted.entries, (entry) => reasons.get(entry) ?? "")];
  return byReason
    .map(([reason, entries]) =>
      byReason.length > 1
        ? `for ${codeList(
            entries.map(({ written }) => written),
            2,
          )}, ${reason}`
        : reason,
    )
    .join("; ");
}
