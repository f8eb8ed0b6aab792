// Merges several inputs into one policy, or a few, that allow exactly what the inputs allow between them.
import { ERROR_MESSAGES } from "../../rules/policy-grammar/errors.js";
import { policyGrammar } from "../../rules/policy-grammar/index.js";
import { limitOfKind } from "../../rules/policy-size.js";
import type { RuleOptions } from "../../rules/rule.js";
import { compareAccess, type SlotComparison } from "../access/compare/compare.js";
import { isHeldBy, type Reach } from "../access/compare/reach.js";
import { excludes } from "../access/conditions/exclusion.js";
import { setsOverlap, shapeHolds } from "../access/resources/sets.js";
import { NO_DEPLOYMENT } from "../deployment/model.js";
import { toFinding, wordingOf } from "../lint/findings.js";
import { nameOf } from "../policy/describe.js";
import type { Policy, PolicyKind, Statement } from "../policy/model.js";
import { sizeOfData } from "../policy/size.js";
import type { SizeLimit } from "../reference/limits.js";
import { collect, unique, uniqueBy } from "../support/collections.js";
import { InputError } from "../support/errors.js";
import { code, codeList } from "../support/phrases.js";
import { formatPlace, placeOf } from "../support/source.js";
import { canApply, clauseOf, documentOf, policyOfText, textOfDocument, withDistinctSids } from "./clauses.js";
import { unknownValueErrors, type MergeSource } from "./inputs.js";
import { pack } from "./pack.js";
import { simplify } from "./simplify.js";

interface Conflict {
  readonly deny: Reach;
  readonly allow: Reach;
  readonly action: string;
}

const MAX_SHOWN = 20;

/** Describes the requests that both `allow` and `deny` apply to. The result may include more requests, but never fewer. */
function commonTo(allow: Reach, deny: Reach): Reach {
  return {
    ...allow,
    shape: shapeHolds(allow.shape, deny.shape) ? deny.shape : allow.shape,
    except: [...allow.except, ...deny.except],
    constraints: [...allow.constraints, ...deny.constraints],
  };
}

/** Finds where a `Deny` in one merge input blocks what another allows. `old` is one input; `now` adds the others' denies. */
function conflictsIn({ old, now }: SlotComparison, action: string): Conflict[] {
  const foreign = now.denies.sets.filter((deny) => !isHeldBy(old.denies, deny));
  const takesFrom = (allow: Reach, deny: Reach): boolean =>
    setsOverlap(allow, deny) &&
    !allow.constraints.some((own) => deny.constraints.some((other) => excludes(own, other))) &&
    !isHeldBy(old.sureDenies, commonTo(allow, deny));
  return collect(foreign, (deny) =>
    old.allows.sets.filter((allow) => takesFrom(allow, deny)).map((allow) => ({ deny, allow, action })),
  );
}

function say({ deny, allow, action }: Conflict): string {
  const at = ({ statement }: Reach): string => formatPlace(placeOf(statement.node.span));
  const verb = deny.constraints.length > 0 && allow.constraints.length > 0 ? "may" : "would";
  return `${at(deny)}: the \`Deny\` in ${nameOf(deny.statement)} ${verb} take ${code(action)} from ${nameOf(allow.statement)} at ${at(allow)}.`;
}

/** An error for each `Deny` that may block what another input allows. An empty result proves that no `Deny` does. */
function conflictErrors(inputs: readonly (readonly Statement[])[]): string[] {
  const conflicts = collect(inputs, (own, position) => {
    const denies = collect(inputs, (other, index) =>
      index === position ? undefined : other.filter(({ effect }) => effect === "Deny"),
    );
    const groups = denies.length > 0 ? compareAccess(own, [...own, ...denies]).groups : [];
    return collect(groups, ({ actions: [action = ""], slots }) => collect(slots, (slot) => conflictsIn(slot, action)));
  });
  const lines = uniqueBy(conflicts, (conflict) => say({ ...conflict, action: "" })).map(say);
  const more = lines.length > MAX_SHOWN ? `${lines.length - MAX_SHOWN} more are like these. ` : "";
  const end = `${more}Merged with that \`Deny\`, a policy would allow less than its inputs, so nothing was merged.`;
  return lines.length > 0 ? [...lines.slice(0, MAX_SHOWN), end] : [];
}

export interface MergeOptions {
  readonly kind: PolicyKind;
  readonly splits: boolean;
  /** The options of the `policy-size` rule, which set the size limits. */
  readonly limits: RuleOptions;
}

export interface Merged {
  /** The text and size of each resulting policy. There are several only if the result was split to fit the limit. */
  readonly parts: readonly { readonly text: string; readonly size: number }[];
  readonly limit: SizeLimit | undefined;
}

/** The `policy-grammar` errors that do not stop a merge. The first six, such as a duplicate `Sid`, are gone from the result. */
const HARMLESS_FAULTS = new Set([
  "missing-version",
  "forbidden-id",
  "no-statements",
  "sid-characters",
  "duplicate-sid",
  "merged-sid",
  // These messages are about values that AWS would refuse. Such a value is copied to the result unchanged.
  ...Object.keys(ERROR_MESSAGES),
]);

/** Grammar errors stop a merge: a misspelt `Condition`, say, would be dropped silently, and the result would allow more. */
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

/** The actions for which `merged` cannot be proved to give the same access as `inputs`. */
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
    const merged = collect(parts, ({ text }) => policyOfText(text, kind).statements);
    return { parts, limit, doubted: unproved(all, merged) };
  };
  const first = attempt([]);
  // For some actions an ARN matches more than its pattern suggests, as a Logs ARN without `log-group:` does. If the result cannot
  // be proved equal to the inputs for some actions, merge again without dropping or trimming those actions' statements.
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
