// Words the edit of a statement: its actions as written, and what changed in its resources, principals and conditions.
import type { Tested } from "../../access/compare/changes.js";
import { actionsHold } from "../../access/grants/actions.js";
import { sayCondition } from "../../diff/deployed-when.js";
import { anyOf, entails, TRUE } from "../../policy/logic.js";
import { sharedBy, withoutNumber } from "../../policy/presence.js";
import { supplierName } from "../../policy/supplied.js";
import { cached, collect, memoizeWeakly, once, unique, without } from "../../support/collections.js";
import { code, codeList, listOf, plural } from "../../support/phrases.js";
import { actionsIn, entryFinder, placeOf, type Edit, type Statement } from "./edits.js";
import { actionList, resourceList, servicesOf } from "./lists.js";

/** How many items of each list a sentence names. */
export interface Limits {
  readonly actions: number;
  readonly values: number;
  readonly terms: number;
}

export const BRIEF: Limits = { actions: 8, values: 3, terms: 2 };
export const UNCUT: Limits = { actions: Infinity, values: Infinity, terms: Infinity };

/** Caches by an edit's list of actions, which may hold every action of AWS, and is shared by like edits of many statements. */
const namerOf = memoizeWeakly((actions: readonly string[]) => ({
  services: once(() => servicesOf(actions)),
  entriesByLists: new Map<string, string[]>(),
}));

/** The entries of `Action` that stand for the edit's actions. Of an old and a new entry for one action, the narrower is named. */
export const entriesOf = memoizeWeakly(({ old, now, actions, change }: Edit): string[] => {
  const isListed = [...now, ...old].every(({ written }) => written && !written.isNotAction);
  const lists = isListed
    ? [now, old].map((own) => collect(own, ({ written }) => written?.actions))
    : [change.shortActions ?? []];
  return cached(namerOf(actions).entriesByLists, JSON.stringify(lists), () => {
    const finders = lists.map(entryFinder);
    const entryFor = (id: string): string =>
      collect(finders, (find) => find(id.trim().toLowerCase())).sort(
        (a, b) => actionsIn(a).size - actionsIn(b).size,
      )[0] ?? id;
    return unique(actions.map(entryFor));
  });
});

/** A `*` may change only a few services, since the statement's resources are theirs or the holder had the others. */
function sayEverything({ actions }: Edit): string {
  const services = namerOf(actions).services() ?? "";
  return `all actions (\`*\`${services.startsWith("`") ? `, in effect of ${services}` : ""})`;
}

function sayActions(edit: Edit, limits: Limits): string {
  const [statement] = [...edit.now, ...edit.old];
  const { isNotAction, actions = [], counterpart } = statement?.written ?? {};
  const entries = entriesOf(edit);
  const isPaired = edit.old.length > 0 && edit.now.length > 0;
  // If only the list of `NotAction` was edited, the actions that changed are those that joined or left it.
  const exempted = isNotAction && counterpart && !isPaired ? without(counterpart.actions, actions) : [];
  if (exempted.length > 0) return actionList(exempted, limits.actions);
  if (isNotAction && entries.length > BRIEF.actions) return `all actions but ${codeList(actions, limits.actions)}`;
  const list = entries.join() === "*" ? sayEverything(edit) : actionList(entries, limits.actions);
  const others = without(isPaired ? [] : (counterpart?.actions ?? []), actions);
  const within = others.filter((other) => entries.some((entry) => actionsHold(entry, other)));
  if (within.length === 0) return list;
  return `${list} (${edit.now.length > 0 ? "was" : "now"} only ${actionList(within, limits.values)})`;
}

/** When the statement is deployed, as clauses. Empty if its forms add up to always. */
function presenceOf({ forms }: Statement): string[] {
  const all = collect(forms, ({ written }) => written);
  if (all.length === 0 || entails(TRUE, anyOf(all.map(({ when }) => when)))) return [];
  return sharedBy(all.map(({ presence }) => presence.map(withoutNumber))).map(sayCondition);
}

function sayTerms(terms: readonly string[], limits: Limits): string {
  const rest = terms.length - limits.terms;
  return (rest > 1 ? [...terms.slice(0, limits.terms), `${plural(rest, "more condition")} hold`] : terms).join(
    ", and ",
  );
}

function principalsOf({ written }: Statement): string[] {
  return written?.principals.map(({ name }) => name) ?? [];
}

/** A value with several references reads better as written than with the module of each. */
const MAX_FULL_NAME = 160;

/** The names of resources or principals, with the module that makes each. */
function fullNamesOf(names: readonly string[], ...statements: readonly Statement[]): string[] {
  const fullNameOf = (name: string): string | undefined =>
    collect(statements, ({ written }) =>
      written && Object.hasOwn(written.fullNames, name) ? written.fullNames[name] : undefined,
    )[0];
  return names.map((name) => [fullNameOf(name) ?? name].find(({ length }) => length <= MAX_FULL_NAME) ?? name);
}

function principalList(names: readonly string[], limit: number): string {
  return names.join() === "*" ? "anyone (`*`)" : codeList(names, limit);
}

function sayPrincipals(statement: Statement, limit: number): string {
  const list = principalList(fullNamesOf(principalsOf(statement), statement), limit);
  return statement.written?.isNotPrincipal ? `anyone but ${list}` : list;
}

/** A trust policy's statement has no `Resource`. */
export function isTrust({ change }: Edit): boolean {
  return change.policy.endsWith("/trust");
}

/** Empty in a trust policy, and for a `*` that stands for the resource that the policy is on. */
function sayResources(statement: Statement, edit: Edit, limit: number): string {
  const { resources, except, where } = statement;
  if (except) return `on all but ${resourceList(except, limit)}`;
  if (isTrust(edit) || (edit.change.origin?.resource && resources.join() === "*")) return "";
  return `on ${resourceList(fullNamesOf(resources, statement), limit)}${where ? ` ${where}` : ""}`;
}

function words(...parts: readonly (string | false)[]): string {
  return parts.filter(Boolean).join(" ");
}

/** A statement's conditions, and then those under which it is deployed. */
function sayLimits(statement: Statement, limits: Limits): string {
  const terms = statement.terms.map((term) => term.replace(/ as an ARN$/, ""));
  // A statement whose actions alone were edited is deployed when it was before.
  const presence = statement.written?.counterpart ? [] : presenceOf(statement);
  return words(
    terms.length > 0 && `when ${sayTerms(terms, limits)}`,
    presence.length > 0 && `(if ${sayTerms(presence, limits)})`,
  );
}

/** What a statement is on, and whom it is for. */
function sayTarget(statement: Statement, edit: Edit, limits: Limits): string {
  const principals = principalsOf(statement).length > 0 && `for ${sayPrincipals(statement, limits.values)}`;
  return words(sayResources(statement, edit, limits.values), principals);
}

/** All that a statement says apart from its actions. */
function sayReach(statement: Statement, edit: Edit, limits: Limits): string {
  return words(sayTarget(statement, edit, limits), sayLimits(statement, limits));
}

/** Says how a list changed. `say` gives a clause for some of its items, such as "on `a` and `b`". */
function contrastLists(
  before: readonly string[],
  after: readonly string[],
  say: (items: string[]) => string,
): string[] {
  const [gone, come] = [without(before, after), without(after, before)];
  if (gone.length > 0 && come.length > 0) return [`now ${say(come)}, instead of ${say(gone)}`];
  return [
    ...(come.length > 0 ? [`now also ${say(come)}`] : []),
    ...(gone.length > 0 ? [`no longer ${say(gone)}`] : []),
  ];
}

/** The tests that both statements make, with other values. */
export function retestedIn(before: Statement, after: Statement): [Tested, Tested][] {
  return (before.written?.tested ?? []).flatMap((old): [Tested, Tested][] => {
    const now = after.written?.tested.find(({ operator, key }) => operator === old.operator && key === old.key);
    return now && now.values.join() !== old.values.join() ? [[old, now]] : [];
  });
}

function contrastValues([old, now]: [Tested, Tested], limits: Limits): string[] {
  const [gone, come] = [without(old.values, now.values), without(now.values, old.values)];
  const [test, was, is] = [
    `the ${code(now.operator)} condition on ${code(now.key)}`,
    codeList(gone, limits.values),
    codeList(come, limits.values),
  ];
  if (gone.length > 0 && come.length > 0) return [`${test} now has ${is} instead of ${was}`];
  return [
    ...(come.length > 0 ? [`${test} now also has ${is}`] : []),
    ...(gone.length > 0 ? [`${test} no longer has ${was}`] : []),
  ];
}

function contrastTerms(before: Statement, after: Statement, limits: Limits): string[] {
  const retested = retestedIn(before, after);
  const termsOf = ({ terms }: Statement): string[] =>
    without(
      terms,
      retested.flat().map(({ term }) => term),
    );
  const [dropped, added] = [without(termsOf(before), termsOf(after)), without(termsOf(after), termsOf(before))];
  return [
    ...retested.flatMap((pair) => contrastValues(pair, limits)),
    ...(added.length > 0 ? [`now only when ${sayTerms(added, limits)}`] : []),
    ...(dropped.length > 0 ? [`no longer only when ${sayTerms(dropped, limits)}`] : []),
  ];
}

/** How the resources, the principals and the conditions of `before` differ from those of `after`. */
function differencesOf(
  before: Statement,
  after: Statement,
  limits: Limits,
): Record<"resources" | "principals" | "terms", string[]> {
  const on = (items: string[]): string =>
    words(`on ${resourceList(fullNamesOf(items, after, before), limits.values)}`, after.where ?? "");
  const [was, is] = after.written?.isNotPrincipal ? [after, before] : [before, after];
  return {
    resources: [
      ...contrastLists(before.resources, after.resources, on),
      ...contrastLists(after.except ?? [], before.except ?? [], on),
    ],
    principals: contrastLists(
      principalsOf(was),
      principalsOf(is),
      (items) => `for ${principalList(fullNamesOf(items, after, before), limits.values)}`,
    ),
    terms: contrastTerms(before, after, limits),
  };
}

/** With other edits, a new condition of deployment says when those apply, as for the branch of an `Fn::If`. */
function contrastPresence(
  gone: readonly string[],
  come: readonly string[],
  hasEdits: boolean,
  limits: Limits,
): string[] {
  const [was, is] = [sayTerms(gone, limits), sayTerms(come, limits)];
  if (is) return [`${hasEdits ? "this holds" : "now deployed only"} if ${is}${was && `, instead of if ${was}`}`];
  return was ? [`${hasEdits ? "it was so if" : "now deployed whether or not"} ${was}`] : [];
}

/** Says how `before` became `after`. What stayed the same is named in a few words, and conditions that stayed are left out. */
function contrast(before: Statement, after: Statement, edit: Edit, limits: Limits): string | undefined {
  const isAlike =
    !before.except === !after.except &&
    before.where === after.where &&
    before.written?.isNotPrincipal === after.written?.isNotPrincipal;
  if (!isAlike) return undefined;
  const { resources, principals, terms } = differencesOf(before, after, limits);
  const [gone, come] = [without(presenceOf(before), presenceOf(after)), without(presenceOf(after), presenceOf(before))];
  const edits = [...resources, ...principals, ...terms];
  const differences = [...edits, ...contrastPresence(gone, come, edits.length > 0, limits)];
  if (differences.length === 0) return undefined;
  const few = limits === UNCUT ? Infinity : 1;
  const same = words(
    resources.length === 0 && sayResources(after, edit, few),
    principals.length === 0 && principalsOf(after).length > 0 && `for ${sayPrincipals(after, few)}`,
  );
  return `${same && ` ${same}`}: ${differences.join("; ")}`;
}

/** Leaves out a conditional statement's branch that says just what the other version does, since the edit is in the other branch. */
function editedForms(own: readonly Statement[], [other, ...more]: readonly Statement[]): readonly Statement[] {
  if (!other || more.length > 0 || unique(own.map(placeOf)).length > 1) return own;
  const edited = own.filter((each) => Object.values(differencesOf(other, each, BRIEF)).flat().length > 0);
  return edited.length > 0 ? edited : own;
}

function sayReplaced(edit: Edit, subject: string, limits: Limits): string {
  const [old, now] = [editedForms(edit.old, edit.now), editedForms(edit.now, edit.old)];
  const [[before], [after]] = [old, now];
  const differences =
    before && after && old.length + now.length === 2 ? contrast(before, after, edit, limits) : undefined;
  if (differences) return subject + differences;
  const [shared, ...others] = unique([...old, ...now].map((each) => sayTarget(each, edit, limits)));
  const [onlyIf, ifNow] = [old, now].map((own) => unique(own.map((each) => sayLimits(each, limits) || "always")));
  if (others.length === 0 && onlyIf?.join() !== ifNow?.join())
    return `${words(subject, shared ?? "")}: now ${listOf(ifNow ?? [], limits.values, "or")}, instead of ${listOf(onlyIf ?? [], limits.values, "or")}`;
  const [was, is] = [old, now].map((own) => unique(own.map((each) => sayReach(each, edit, limits))).join(", and "));
  return was === is
    ? `${words(subject, is ?? "")}: deployed in other cases than before`
    : `${subject}: now ${is ?? ""}, instead of ${was ?? ""}`;
}

function sayEditAlone(edit: Edit, limits: Limits): string {
  const { old, now, effect, kind } = edit;
  const actions = sayActions(edit, limits);
  const [statement, isAdded] = [now[0] ?? old[0], now.length > 0];
  if (!statement) return actions;
  if (isAdded && old.length > 0)
    return sayReplaced(edit, effect === "Deny" ? `the \`Deny\` of ${actions}` : actions, limits);
  const reach = sayReach(statement, edit, limits);
  if (effect === "Deny") return words(isAdded ? "now denies" : "no longer denies", actions, reach);
  if (principalsOf(statement).length > 0) {
    // Here it is the principal that gains or loses, and not the holder of the policy.
    const deed = isTrust(edit) && /sts:AssumeRole/i.test(actions) ? `assume it (${actions})` : `call ${actions}`;
    const who = `${isAdded ? "lets" : "no longer lets"} ${sayPrincipals(statement, limits.values)}`;
    return words(who, deed, sayResources(statement, edit, limits.values), sayLimits(statement, limits));
  }
  return kind === "gained" || kind === "lost"
    ? words(actions, reach)
    : `${actions}: ${isAdded ? "now also" : "no longer"} ${reach}`;
}

/** One edit as a clause, such as "`s3:GetObject`: now also on `arn:aws:s3:::logs/*`". */
export function sayEdit(edit: Edit, limits: Limits): string {
  const suppliers = collect(edit.now.length > 0 ? edit.now : edit.old, ({ supplier }) => supplier).filter(
    ({ kind }) => kind !== "service",
  );
  const through = suppliers.length > 0 ? `, through ${listOf(unique(suppliers.map(supplierName)), limits.values)}` : "";
  return sayEditAlone(edit, limits) + through + (edit.change.kept ?? []).map((kept) => ` (${kept})`).join("");
}
