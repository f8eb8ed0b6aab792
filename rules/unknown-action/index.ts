// The `unknown-action` rule: entries of `Action` or `NotAction` that match no real action, and what may have been meant.
import { actionsOf, listedExpansions, spansServices } from "../../src/access/grants/actions.js";
import { unknown, type Answer } from "../../src/access/answer.js";
import { areCovered, areCoveredTogether, type HeldStatement } from "../../src/advice/covered.js";
import { newHazards, withEntries, withPolicies } from "../shared/hazards.js";
import { openedGrant } from "../../src/advice/revival.js";
import type { Deployment } from "../../src/deployment/model.js";
import type { Statement, Value } from "../../src/policy/model.js";
import { isKnown } from "../../src/policy/text.js";
import { isNoneInABranch } from "../../src/policy/tree.js";
import { actionsMatching, isReadOnly, splitAction } from "../../src/reference/aws/actions.js";
import { citeAction, citeTable } from "../../src/reference/aws/citations.js";
import { findConditionKey } from "../../src/reference/aws/condition-keys.js";
import { lookUp, UNLISTED_ACTIONS } from "../../src/reference/corrections.js";
import { referenceDate, servicePrefixes } from "../../src/reference/aws/data.js";
import { mayDoTheWork, type Meaning } from "../../src/reference/names/meaning.js";
import { meaningOf } from "../../src/reference/names/suggestions.js";
import { isWholeReadVerb, synonymsOf } from "../../src/reference/names/synonyms.js";
import { collect, mapSome, type Some } from "../../src/support/collections.js";
import { UNKNOWN } from "../../src/support/masks.js";
import { agree, code, codeList } from "../../src/support/phrases.js";
import { extentOf } from "../../src/support/source.js";
import { hasWildcard, matches } from "../../src/support/wildcard.js";
import { actionsIn, type Item } from "../finding.js";
import { sayHazard } from "../shared/hazard-wording.js";
import { byCause, IN_A_BRANCH } from "../shared/helpers.js";
import type { Inference, StatementRepair } from "../repairs.js";
import type { FindingOf, Messages, Rule, Wording } from "../rule.js";
import { isGrantedWhereNamed, isGranting, isListedBeside, whyNothingIsLost } from "./purpose.js";

interface UnknownEntry {
  readonly entry: Value;
  readonly service: string;
  readonly meaning: Meaning | undefined;
  /** Whether the action that the author meant is already granted, denied or exempted without this entry. */
  readonly isCovered: Answer;
  /** If the entry names an API call whose IAM action depends on the request: which of the possible actions are already granted. */
  readonly partly?: readonly string[];
  /** Why the entry may be harmless: it is real but undocumented, or it is like `s3:Search*` beside a working `s3:Get*`. */
  readonly doubt: string | undefined;
}

interface MessageData {
  readonly service: string;
  readonly meaning: Meaning | undefined;
  readonly cover: "sure" | "on-some-resource" | undefined;
  readonly partly: readonly string[];
  readonly doubt: string | undefined;
  /** The risk of writing the real action in this statement, worded to follow "it would", as in "reach every `bucket`". */
  readonly harm: string | undefined;
  readonly effect: keyof typeof DONE;
}

const DONE = { grants: "granted", denies: "denied", exempts: "exempted" };

/** Advises writing the real action only if that would grant no more than the author meant by the unknown name. */
function helpFor(meaning: Meaning | undefined, harm: string | undefined): string {
  const names = codeList(meaning?.actions ?? []);
  if (harm)
    return `${meaning?.fit === "same" ? `Write ${names}` : `If you mean ${names}, write that`} only in a statement of its own, confined to the resources that need it. In this statement it would ${harm}.`;
  switch (meaning?.fit) {
    case "same":
      return `Write ${names}.`;
    case "likely":
      return `If you mean ${names}, write that. Otherwise remove it.`;
    case "all":
    case "some":
      return "Remove it. If the call is made, name each action that it needs, on only the resources that need it.";
    case "wider":
      if (meaning.kind === "service") return "Remove it, or name each action that you need under the real prefix.";
      return "Remove it. Write that action in its place only if you mean all that it covers.";
    case undefined:
      return "Check the name against the reference, and remove it if it is retired or never existed.";
  }
}

/** A sentence on which actions authorise the call, for an unknown name that has no one-for-one replacement. */
function noteOn({ kind, fit, actions }: Meaning): string {
  if (fit === "all") return ` The call is authorised as ${codeList(actions)}.`;
  if (fit === "some") return ` The call is authorised as one or more of ${codeList(actions, 8)}.`;
  if (fit !== "wider") return "";
  if (kind === "synonym")
    return ` The nearest action is ${codeList(actions)}, which may read more than this name says.`;
  return kind === "service"
    ? ` Its actions have the prefix ${code(splitAction(actions[0])[0])}, which they share with others.`
    : ` The call is authorised as ${codeList(actions)}, which covers more than this call.`;
}

function adviceOn(
  { meaning, cover, partly, doubt, harm, effect }: MessageData,
  items: Some<Item>,
): Pick<Wording, "consequence" | "help"> {
  const dead = `${agree(items, "It", "Each")} ${effect} nothing`;
  if (meaning && cover) {
    const { actions } = meaning;
    const real = `the real ${agree(actions, "action", "actions")}, ${codeList(actions)}, ${agree(actions, "is", "are")} already ${DONE[effect]}`;
    return cover === "sure"
      ? { consequence: `${dead}, but ${real}.`, help: "Remove it. The name can go, and nothing changes." }
      : {
          consequence: `${dead}, but ${real}, though perhaps on other resources.`,
          help: "Remove it. The name can go, but check that the real action covers the resources that you mean.",
        };
  }
  if (meaning && partly.length > 0) {
    return {
      consequence: `${dead}, but ${codeList(partly)} ${agree(partly, "is", "are")} already granted.${noteOn(meaning)}`,
      help: "Remove it. The name can go, but check that your calls need none of the others.",
    };
  }
  const unlessNewer = `, unless AWS added it after ${referenceDate()}, the date of the reference data`;
  return {
    consequence: doubt ?? `${dead}${unlessNewer}.${meaning ? noteOn(meaning) : ""}`,
    help: helpFor(meaning, harm),
  };
}

function message(summaryOf: (names: string[]) => string): (data: MessageData, items: Some<Item>) => Wording {
  return (data, items) => {
    const [action] = data.meaning ? actionsMatching(data.meaning.actions[0]) : [];
    return {
      summary: summaryOf(actionsIn(items)),
      ...adviceOn(data, items),
      citations: [action ? citeAction(action) : citeTable(data.service, "actions")],
    };
  };
}

const MESSAGES = {
  malformed: message((names) => `${codeList(names)} is not of the form \`service:Action\`.`),
  "no-such-service": message(
    (names) => `${codeList(names, 2)} ${agree(names, "names", "name")} a service that the reference does not have.`,
  ),
  "api-operation": message((names) => `${codeList(names)} is an API operation, not an IAM action.`),
  "condition-key": (data: MessageData, items: Some<Item>) => ({
    summary: `${codeList(actionsIn(items), 3)} ${agree(items, "is a condition key, not an action", "are condition keys, not actions")}.`,
    consequence: `${agree(items, "It", "Each")} ${data.effect} nothing here, and limits nothing.`,
    help: `Test ${agree(items, "it", "them")} in the \`Condition\` of the actions that you mean to limit, or remove ${agree(items, "it", "them")}.`,
    citations: [citeTable(data.service, "condition keys")],
  }),
  "no-such-action": message(
    (names) => `${codeList(names, 3)} ${agree(names, "matches", "match")} no action in the reference.`,
  ),
} satisfies Messages;

export const unknownAction: Rule = {
  id: "unknown-action",
  description: "No such service or action exists, or a wildcard matches none",
  severity: "warning",
  messages: MESSAGES,
  check: (policy, { holders, deployment }) =>
    collect(policy.statements, (statement) => {
      const listed = listedExpansions(statement);
      if (listed.length === statement.actions?.values.length && listed.every(({ actions }) => actions.length > 0))
        return undefined;
      const unknownEntries = (statement.actions?.values ?? [])
        .filter(matchesNothing)
        .map((entry) => diagnose(entry, { holders, policy, statement }));
      // An entry whose intended action we can guess gets its own finding. The other entries share one finding per service.
      return byCause(
        unknownEntries,
        ({ entry, service, meaning, doubt }) => (meaning ? entry : `${service} ${doubt ?? ""}`),
        (group) => report(statement, group, harmOfCorrecting(group[0], { holders, policy, statement }, deployment)),
      );
    }),
};

function matchesNothing(entry: Value): boolean {
  if (actionsOf(entry).length > 0) return false;
  const [prefix] = splitAction(entry.masked.toLowerCase());
  if (!isKnown(entry)) return !prefix.includes(UNKNOWN) && !hasWildcard(prefix) && !servicePrefixes().has(prefix);
  if (!spansServices(entry)) return true;
  return (
    entry.written !== "*" &&
    (!entry.written.includes(":") || ![...servicePrefixes()].some((service) => matches(prefix, service)))
  );
}

/** Which of the actions that the API call may need are already granted. Empty for a `Deny`, which has to stop all of them. */
function grantedAmong({ actions }: Meaning, { written }: Value, held: HeldStatement): string[] {
  if (!isGranting(held.statement)) return [];
  return actions
    .flatMap(actionsMatching)
    .filter((action) => mayDoTheWork(splitAction(written)[1], action) && areCovered(held, [action]) === "yes")
    .map(({ id }) => id);
}

const EMPTY = "An empty name stands for no action, which may be meant.";
const SPARE_VERB =
  "It is harmless: the statement's other wildcards grant reads of this service, under verbs that it does use.";

function isSpareVerb({ written }: Value, service: string, { effect, actions }: Statement): boolean {
  return (
    effect === "Allow" &&
    actions?.isNegated === false &&
    isWholeReadVerb(written) &&
    actions.known.some((other) => isWholeReadVerb(other.written) && actionsOf(other)[0]?.service === service)
  );
}

function diagnose(entry: Value, held: HeldStatement): UnknownEntry {
  const common = { entry, service: splitAction(entry.written.toLowerCase())[0], isCovered: "no" } as const;
  const [doubt] = lookUp(UNLISTED_ACTIONS, entry.written);
  if (doubt) return { ...common, meaning: undefined, doubt };
  if (entry.written === "" && held.policy.kind === "resource") return { ...common, meaning: undefined, doubt: EMPTY };
  if (isSpareVerb(entry, common.service, held.statement)) return { ...common, meaning: undefined, doubt: SPARE_VERB };
  const sure = meaningOf(entry.written);
  const meanings = sure ? [sure] : synonymsOf(entry.written);
  for (const meaning of meanings) {
    if (isListedBeside(entry, held.statement, meaning)) return { ...common, meaning, isCovered: "yes", doubt };
    const actions = meaning.actions.flatMap(actionsMatching);
    const isCovered = meaning.fit === "all" ? areCoveredTogether(held, actions) : areCovered(held, actions);
    if (isCovered !== "no") return { ...common, meaning, isCovered, doubt };
    if (meaning === sure && meaning.fit === "same" && isGrantedWhereNamed(held, actions))
      return { ...common, meaning, isCovered: unknown("resource", "which resources are meant", entry.span), doubt };
  }
  if (sure?.fit === "some") return { ...common, meaning: sure, partly: grantedAmong(sure, entry, held), doubt };
  // Prefer a guess that allows no more than the author meant. Offer a guess that may allow more only if it is read-only.
  const guess =
    meanings.find(({ fit }) => fit === "likely") ??
    meanings.find(({ actions }) => actions.flatMap(actionsMatching).every(isReadOnly));
  if (sure || findConditionKey(entry.masked.toLowerCase())) return { ...common, meaning: sure, doubt };
  return { ...common, meaning: guess, doubt: whyNothingIsLost(entry, held, guess ?? meanings[0]) };
}

function messageIdOf(group: Some<UnknownEntry>): keyof typeof MESSAGES {
  const [{ entry, service, meaning }] = group;
  if (!meaning && group.every((each) => findConditionKey(each.entry.masked.toLowerCase()))) return "condition-key";
  if (!entry.written.includes(":")) return "malformed";
  if (!servicePrefixes().has(service)) return "no-such-service";
  return meaning?.kind === "operation" ? "api-operation" : "no-such-action";
}

/** What correcting the name would open up: `s3:HeadBucket` on `*` does nothing, but `s3:ListBucket` would list every bucket. */
function harmOfCorrecting(
  { meaning, isCovered }: UnknownEntry,
  { holders, policy, statement }: HeldStatement,
  deployment: Deployment,
): string | undefined {
  if (!isGranting(statement) || isCovered !== "no" || (meaning?.fit !== "same" && meaning?.fit !== "likely"))
    return undefined;
  if (statement.conditions.length === 0 && statement.principals?.values.some(({ value }) => value.written === "*"))
    return "be open to anyone";
  if (policy.kind !== "identity") return undefined;
  const corrected = withEntries(statement, "actions", meaning.actions);
  const statements = policy.statements.map((each) => (each === statement ? corrected : each));
  for (const holder of holders) {
    const after = withPolicies(holder, (each) => (each === policy ? { ...policy, statements } : each));
    const [hazard] = newHazards(holder, after, deployment);
    if (hazard) return sayHazard(hazard);
    for (const action of meaning.actions.flatMap(actionsMatching)) {
      const target = openedGrant(holder.policies, after.policies, action)?.target;
      if (target) return `reach every ${code(target.type.name)}`;
    }
  }
  return undefined;
}

function repairOf(
  { actions }: Statement,
  { entry, meaning, isCovered, doubt }: UnknownEntry,
): { repair?: StatementRepair; inference?: Inference } {
  if (!actions || !meaning || !isKnown(entry) || doubt) return {};
  const [index, [name]] = [actions.values.indexOf(entry), meaning.actions];
  if (isCovered !== "no") return actions.values.length > 1 ? { repair: { kind: "remove-name", entry: index } } : {};
  const repair = { kind: "rename-action", entry: index, name } as const;
  if (meaning.fit === "same") return { repair };
  const basis = `${code(entry.written)} is taken to mean ${code(name)}, the nearest real action. Check that the code needs it.`;
  return meaning.fit === "likely" ? { inference: { repair, basis } } : {};
}

function report(statement: Statement, group: Some<UnknownEntry>, harm: string | undefined): FindingOf<typeof MESSAGES> {
  const [{ entry, service, meaning, isCovered, partly = [], doubt }] = group;
  const effect = statement.actions?.isNegated ? "exempts" : statement.effect === "Deny" ? "denies" : "grants";
  const cover = isCovered === "no" ? undefined : isCovered === "yes" ? "sure" : "on-some-resource";
  return {
    severity: doubt || cover || partly.length > 0 ? "info" : "warning",
    ...(isNoneInABranch(entry) ? IN_A_BRANCH : {}),
    statement,
    span: entry.span,
    messageId: messageIdOf(group),
    data: { service, meaning, cover, partly, doubt, harm, effect },
    items: mapSome(group, (each) => ({
      action: each.entry.written,
      resourceTypes: [],
      extent: extentOf(each.entry.span),
    })),
    ...(harm ? {} : repairOf(statement, group[0])),
  };
}
