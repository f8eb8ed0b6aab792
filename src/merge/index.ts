// One policy, or a few, that allow exactly what several inputs allow between them.
import { ERROR_MESSAGES } from "../../rules/policy-grammar/errors.js";
import { policyGrammar } from "../../rules/policy-grammar/index.js";
import { limitOfKind } from "../../rules/policy-size/index.js";
import type { RuleOptions } from "../../rules/rule.js";
import { compareAccess } from "../access/compare/compare.js";
import { NO_DEPLOYMENT } from "../deployment/model.js";
import { toFinding, wordingOf } from "../lint/findings.js";
import type { Policy, PolicyKind, Statement } from "../policy/model.js";
import { sizeOfData } from "../policy/size.js";
import type { SizeLimit } from "../reference/limits.js";
import { collect, unique } from "../support/collections.js";
import { InputError } from "../support/errors.js";
import { codeList } from "../support/phrases.js";
import { formatPlace } from "../support/source.js";
import { canApply, clauseOf, documentOf, policyOfText, textOfDocument, withDistinctSids } from "./clauses.js";
import { conflictErrors } from "./conflicts.js";
import type { MergeSource } from "./inputs.js";
import { pack } from "./pack.js";
import { simplify } from "./simplify.js";
import { unknownValueErrors } from "./unknowns.js";

export interface MergeOptions {
  readonly kind: PolicyKind;
  readonly splits: boolean;
  /** Those of `policy-size`. */
  readonly limits: RuleOptions;
}

export interface Merged {
  /** The text of each policy. There is one, unless it was split. */
  readonly parts: readonly { readonly text: string; readonly size: number }[];
  readonly limit: SizeLimit | undefined;
}

/** The merged policy has none of these faults, whatever its inputs had. */
const HARMLESS_FAULTS = new Set([
  "missing-version",
  "forbidden-id",
  "no-statements",
  "sid-characters",
  "duplicate-sid",
  "merged-sid",
  // A value that AWS would refuse is carried over as it is.
  ...Object.keys(ERROR_MESSAGES),
]);

/** A misspelt `Condition` would be lost without a word, and the result would allow more than was meant. */
function grammarErrors(policy: Policy): string[] {
  const context = {
    options: {},
    holders: [],
    holdersOfText: () => [],
    isSelected: () => false,
    deployment: NO_DEPLOYMENT,
  };
  return (policyGrammar.check?.(policy, context) ?? [])
    .filter(({ messageId }) => !HARMLESS_FAULTS.has(messageId))
    .map((found) => toFinding(policyGrammar, found))
    .map((finding) => `${formatPlace(finding.place)}: ${wordingOf(finding).summary}`);
}

/** The actions for which the engine cannot prove that the two are the same. */
function unproved(inputs: readonly Statement[], merged: readonly Statement[]): string[] {
  return collect(compareAccess(inputs, merged).groups, ({ actions, slots, doubts }) =>
    doubts.length === 0 &&
    slots.every(({ keepsOld, addsNothing }) => keepsOld.answer === "yes" && addsNothing.answer === "yes")
      ? undefined
      : actions,
  );
}

export function canBeSplit(kind: PolicyKind): boolean {
  return kind === "identity" || kind === "scp";
}

export function mergeInputs(
  inputs: readonly MergeSource[],
  { kind, splits, limits }: MergeOptions,
): Merged | { errors: string[] } {
  const policies = inputs.map(({ held }) => unique(held.map(({ policy }) => policy)));
  const unknown = unknownValueErrors(inputs);
  const faults = unknown.length > 0 ? unknown : unique(collect(policies.flat(), grammarErrors));
  const statements = policies.map((own) => own.flatMap((policy) => policy.statements));
  const errors = faults.length > 0 ? faults : conflictErrors(statements);
  if (errors.length > 0) return { errors };
  const all = unique(statements.flat());
  const applying = all.map(clauseOf).filter(canApply);
  if (applying.length === 0) throw new InputError("the inputs have no statement, so nothing was merged.");
  const limit = limitOfKind(kind, limits);
  const attempt = (spared: readonly string[]): Merged & { doubted: string[] } => {
    const clauses = withDistinctSids(simplify(applying, spared), kind);
    const packed = splits && limit ? pack(clauses, limit.characters, kind) : [clauses];
    const parts = packed.map((part) => ({ text: textOfDocument(part), size: sizeOfData(documentOf(part)) }));
    return {
      parts,
      limit,
      doubted: unproved(
        all,
        collect(parts, ({ text }) => policyOfText(text, kind).statements),
      ),
    };
  };
  const first = attempt([]);
  // An ARN may mean more for one action than its pattern says, as one without `log-group:` does.
  const { parts, doubted } = first.doubted.length > 0 ? attempt(first.doubted) : first;
  if (doubted.length > 0)
    throw new InputError(
      `the result could not be proved equal to the inputs for ${codeList(doubted)}, so nothing was written.`,
    );
  if (parts.length > 1 && !canBeSplit(kind))
    throw new InputError(
      `the result is over its limit, and only one ${kind} policy can be attached, so nothing was written.`,
    );
  return { parts, limit };
}
