// Tracks whether Terraform raises an error for an expression, which decides what `try` and `can` give.
// A value that fails keeps what is known of it, so that one bad reference does not hide the rest of a policy.
import { originalOf } from "../../../policy/copies.js";
import type { Derivation } from "../../../policy/derivation.js";
import { derivedFrom } from "../../../policy/derive.js";
import { isKnown } from "../../../policy/text.js";
import { childrenOf } from "../../../policy/tree.js";
import { unique } from "../../../support/collections.js";
import type { Span } from "../../../support/source.js";
import { isCertain, unknownAt, type Value } from "../values.js";
import { ANY, isSurelyText } from "./types.js";

export function failed(value: Value, isSo = true): Value {
  return isSo && !value.fails ? { ...value, fails: true } : value;
}

/** The conditions that must all hold for `value` not to fail, so that `diff` can tell whether `try` may choose differently. */
export function needsOf(value: Value): readonly Derivation[] {
  return (value.mayFail && value.needs) || [derivedFrom("can", value)];
}

function allNeedsOf(value: Value): readonly Derivation[] {
  const hasFailingBranch = value.kind === "choice" && canFail({ ...value, mayFail: false });
  return hasFailingBranch && value.needs ? [...needsOf(value), derivedFrom("can", value)] : needsOf(value);
}

function needing(value: Value, needs: readonly Derivation[]): Value {
  return { ...value, mayFail: true, needs: value.mayFail ? unique([...needsOf(value), ...needs]) : needs };
}

/** Marks `value` as failing in some deployments: those where `need` does not hold, if that is given. */
export function doubted(value: Value, isSo = true, need?: Derivation): Value {
  return isSo ? needing(value, [need ?? derivedFrom("can", value)]) : value;
}

export function failureAt(span: Span): Value {
  return { ...unknownAt(span), fails: true, type: ANY };
}

/** Whether `value` fails in any deployment. A branch with no value is a missing key, which is a failure too. */
export function canFail(value: Value): boolean {
  if (value.fails === true || value.mayFail === true) return true;
  return value.kind === "choice" && originalOf(value).options.some((option) => !option || canFail(option));
}

/** `result`, marked as failing if any of the `inputs` that it is computed from fails. */
export function after(inputs: readonly Value[], result: Value): Value {
  if (!inputs.some(canFail)) return result;
  return inputs.some(({ fails }) => fails)
    ? failed(result)
    : needing(result, inputs.filter(canFail).flatMap(allNeedsOf));
}

/** Whether `value` has a part that may turn out to be `null` or of any type, or may be absent. A function may refuse that. */
export function hasSurprises(value: Value): boolean {
  if (value.kind === "string") return !isKnown(value) && !isSurelyText(value);
  return childrenOf(originalOf(value)).some((child) => !isCertain(child) || hasSurprises(child));
}

/**
 * A value as a reference finds it. `try(local.a, "b")` does not catch an error in `local.a`, since that error stops the
 * whole run. So a doubt is dropped, and a certain failure becomes a doubt, which keeps `try` from choosing.
 */
export function asStored(value: Value): Value {
  if (!canFail(value)) return value;
  const own = { ...value, fails: false, mayFail: value.fails === true, needs: undefined };
  return own.kind === "choice" ? { ...own, options: own.options.map((option) => option && asStored(option)) } : own;
}
