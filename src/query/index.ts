// Answers a query: who is allowed a request, what a holder can do, or which holders there are.
import type { Finding } from "../../rules/finding.js";
import { Access, isSure } from "../access/who/access.js";
import { actorsNamed, policiesNamed, type Actor } from "../access/who/actors.js";
import { Chains, type Reach, type Step } from "../access/who/chains.js";
import { mistakeInKey } from "../access/who/context.js";
import { bestOf, evidenceFor } from "../access/who/evidence.js";
import type { Inventory } from "../access/who/inventory.js";
import {
  actionsOn,
  mismatchOf,
  mistakeInAction,
  mistakeInArn,
  noSuchResource,
  resourcesNamed,
  type Requests,
} from "../access/who/requests.js";
import { actionsMatching } from "../reference/aws/actions.js";
import { collect, hasSome, memoizeWeakly, unique, uniqueBy } from "../support/collections.js";
import { InputError } from "../support/errors.js";
import { code, codeList } from "../support/phrases.js";
import { didYouMean } from "../support/spelling.js";
import type { Tree } from "../tree/tree.js";
import type { LoadedFile } from "../workspace/files.js";
import { inventoryOf, unseenIn } from "../workspace/inventory.js";
import { findingsByHolder } from "./findings.js";
import { grantsByResources, grantsOfHolder, riskiestFirst, type Granted } from "./grants.js";
import { summaryOf, unseenBy } from "./holders.js";
import type { QueryAnswer, QueryReport } from "./report.js";
import { doubtOf, located, shortestNames, shownStatement } from "./shown.js";

export type Question = QueryReport["question"];

function refuse(flag: string, mistakes: readonly (string | undefined)[]): void {
  const mistake = mistakes.find((each) => each !== undefined);
  if (mistake) throw new InputError(`${flag}: ${mistake}`);
}

/** Throws if the question has a mistake that shows without reading any file. */
export function checkQuestion({ actions, resources, context }: Question): void {
  refuse("--action", actions.map(mistakeInAction));
  refuse("--resource", resources.map(mistakeInArn));
  refuse("--context", Object.keys(context).map(mistakeInKey));
}

function requestsOf(question: Question, inventory: Inventory): Requests {
  const named = question.resources.map((written) => resourcesNamed(inventory, written));
  refuse(
    "--resource",
    question.resources.map((written, index) => (named[index]?.length ? undefined : noSuchResource(inventory, written))),
  );
  const resources = named.length > 0 ? named.flat() : [{ pattern: "*" }];
  refuse(
    "--action",
    question.actions.map((written) => mismatchOf(written, resources, question.resources)),
  );
  const isOpen = question.actions.every((written) => written === "*");
  const actions = isOpen ? actionsOn(resources) : unique(collect(question.actions, actionsMatching));
  refuse("--resource", [
    actions.length > 0 ? undefined : `No action in AWS's reference takes ${codeList(question.resources, 4, "or")}.`,
  ]);
  return { actions, resources };
}

/** A pattern that names some holder in the paths leaves out the principals outside them, which have no access of their own. */
function holdersNamed(pattern: string, access: Access): Actor[] {
  const { actors, units, names } = access.inventory;
  const named = [actorsNamed(actors, pattern), actorsNamed(access.everyone, pattern)].find(hasSome);
  const found = named ?? policiesNamed(units, names, pattern);
  const all = unique(actors.map(({ name }) => name));
  const hint = didYouMean(pattern, all) || (all.length > 0 ? ` They have ${codeList(all, 10)}.` : "");
  refuse("--holder", [found.length > 0 ? undefined : `No holder in the paths matches ${code(pattern)}.${hint}`]);
  return found;
}

function start(
  { name, type, span }: Actor,
  steps: readonly Step[],
  isAllowed: boolean,
): Pick<QueryAnswer, "holder" | "type" | "file" | "line" | "decision" | "via"> {
  return {
    holder: name,
    type,
    ...located(span),
    decision: isAllowed ? "allowed" : "depends",
    via: steps.map(({ role }) => role.name),
  };
}

function answerForReach(
  { actor, steps, outcomes, isSure: isAllowed }: Reach,
  question: Question,
  { names }: Inventory,
): QueryAnswer {
  const best = bestOf(outcomes);
  const { statements, causes } = evidenceFor({ steps, outcomes: best });
  const typed = collect(statements, ({ statement }) => statement.actions?.known.map(({ written }) => written));
  return {
    ...start(actor, steps, isAllowed),
    actions: shortestNames(
      collect(best, ({ actions }) => actions),
      [...question.actions, ...typed],
    ),
    resources: unique(collect(best, ({ witnesses }) => witnesses.map(({ pattern }) => names.show(pattern)))),
    statements: statements.map(({ statement, policy }) => shownStatement(statement, policy)),
    causes: causes.map(doubtOf),
  };
}

function answerForGrant(actor: Actor, steps: readonly Step[], granted: Granted): QueryAnswer {
  const { statement, policy, actions, outcomes } = granted;
  const shown = shownStatement(statement, policy);
  const evidence = evidenceFor({ steps, outcomes });
  const limits = evidenceFor({ steps: [], outcomes }).statements.filter((each) => each.statement.effect === "Deny");
  return {
    ...start(actor, steps, granted.isSure && steps.every(({ outcome }) => isSure(outcome))),
    actions: shortestNames(actions, shown.actions ?? []),
    resources: shown.resources ?? ["*"],
    statements: [shown, ...limits.map((each) => shownStatement(each.statement, each.policy))],
    causes: evidence.causes.map(doubtOf),
  };
}

/** One answer for all that a holder's own policies grant. Undefined if they surely grant nothing. */
function answerForHolder(actor: Actor, grants: readonly Granted[]): QueryAnswer | undefined {
  const statements = grants.map(({ statement, policy }) => shownStatement(statement, policy));
  const isAllowed = grants.some(({ outcomes }) => outcomes.some(isSure));
  const doubts = isAllowed
    ? []
    : [
        ...collect(grants, ({ outcomes }) => evidenceFor({ steps: [], outcomes }).causes).map(doubtOf),
        ...unseenBy(actor),
      ];
  if (grants.length + doubts.length === 0) return undefined;
  return {
    ...start(actor, [], isAllowed),
    actions: shortestNames(
      unique(collect(grants, ({ actions }) => actions)),
      collect(statements, ({ actions }) => actions),
    ),
    resources: unique(collect(statements, ({ resources = ["*"] }) => resources)),
    statements,
    causes: uniqueBy(doubts, ({ reason }) => reason),
  };
}

/** With a lint's `findings`, each holder in the answers is summed up with its own, whatever the question. */
export function runQuery(
  question: Question,
  files: readonly LoadedFile[],
  tree: Tree,
  findings?: readonly Finding[],
): QueryReport {
  const { inventory, units } = inventoryOf(files, tree);
  const access = new Access(inventory, question.context);
  const chains = new Chains(access);
  const wanted =
    question.holders.length > 0
      ? unique(collect(question.holders, (pattern) => holdersNamed(pattern, access)))
      : access.everyone;
  const grantsOf = memoizeWeakly((actor: Actor) => riskiestFirst(grantsOfHolder(access, actor)));
  const findingsOf = findings && findingsByHolder(findings);
  const summaries = (actors: readonly Actor[]): QueryReport["holders"] =>
    collect(unique(actors), (actor) => {
      const summary = summaryOf(actor, grantsOf(actor), access, chains);
      return summary && { ...summary, findings: findingsOf?.(actor) };
    });
  const report = {
    version: 1,
    question,
    asked: wanted.filter(({ holders }) => holders).length,
    organizationPolicies: inventory.organization.map(({ name, document }) => ({ name, ...located(document.span) })),
    unseen: unseenIn(units).map(doubtOf),
  } as const;
  if (question.actions.length + question.resources.length > 0) {
    const reaches = [...chains.reaching(requestsOf(question, inventory), wanted).values()];
    reaches.sort((a, b) => Number(b.isSure) - Number(a.isSure) || a.steps.length - b.steps.length);
    const involved = collect(reaches, ({ actor, steps }) => [actor, ...steps.map(({ role }) => role)]);
    return {
      ...report,
      answers: reaches.map((reach) => answerForReach(reach, question, inventory)),
      holders: findings && summaries(involved),
    };
  }
  if (question.holders.length === 0)
    return {
      ...report,
      answers: collect(inventory.actors, (actor) => answerForHolder(actor, grantsOf(actor))),
      holders: summaries(wanted),
    };
  const answers = collect(wanted, (actor) => {
    // A role whose trust policy has a principal that is not known may be open to any holder, which says nothing of this one.
    const ways = [[actor, []] as const, ...chains.waysFrom(actor, true)];
    const parts = collect(ways, ([role, steps]) =>
      [...grantsOf(role), ...grantsByResources(access, role)].map((granted) => ({ ...granted, steps })),
    );
    return riskiestFirst(parts).map((part) => answerForGrant(actor, part.steps, part));
  });
  return { ...report, answers, holders: summaries(wanted) };
}
