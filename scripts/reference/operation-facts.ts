// Extracts tables from AWS's service reference, which lists the IAM actions that may authorise each API operation.
import type { OperationFacts } from "../../src/reference/aws/operations.js";
import { wordsOf } from "../../src/reference/aws/words.js";
import { cached, compareText, groupBy, unique } from "../../src/support/collections.js";

interface Named {
  readonly Name: string;
}

interface Operation extends Named {
  readonly AuthorizedActions?: readonly (Named & { readonly Service: string })[];
  readonly SDK?: readonly Named[];
}

interface ListedAction extends Named {
  readonly Annotations?: { readonly Properties?: { readonly IsTaggingOnly?: boolean } };
}

export interface Service extends Named {
  readonly Actions: readonly ListedAction[];
  readonly Operations?: readonly Operation[];
}

interface Call {
  readonly service: string;
  readonly name: string;
  /** Whether an IAM action has the same name as this API operation. */
  readonly isAction: boolean;
  /** The IAM actions that authorise the operation's own work, as opposed to its tagging or `iam:PassRole`. */
  readonly main: readonly string[];
  /** The IAM actions that authorise the tags that the operation sends, such as `ec2:CreateTags`. */
  readonly tagging: readonly string[];
}

const serviceOf = (id: string): string => id.slice(0, id.indexOf(":"));
const nameOf = (id: string): string => id.slice(id.indexOf(":") + 1);

/** A service's actions that add tags. AWS's flag is not enough: it misses some `TagResource`s, and includes untagging. */
function taggersOf({ Name: service, Actions }: Service): string[] {
  return Actions.filter(
    ({ Name, Annotations }) =>
      Name === "TagResource" ||
      (Annotations?.Properties?.IsTaggingOnly === true && /^(?!Un|Delete|Remove|List).*Tag/.test(Name)),
  ).map(({ Name }) => `${service}:${Name}`);
}

/** The listed action that the operation is named after, or else all candidates: the data does not mark optional actions. */
function mainActions(service: string, name: string, listed: readonly string[]): readonly string[] {
  const own = listed.filter((id) => serviceOf(id) === service);
  const candidates = own.length > 0 ? own : listed;
  const stem = name.replace(/^Batch|(Batch|WithTags|V\d)$/, "");
  const namesake = candidates.find((id) => [name, stem, stem.replace(/s$/, "")].includes(nameOf(id)));
  return namesake ? [namesake] : candidates;
}

function callsOf({ Name: service, Actions, Operations = [] }: Service, taggers: ReadonlySet<string>): Call[] {
  const actions = new Map(Actions.map(({ Name }) => [Name.toLowerCase(), `${service}:${Name}`]));
  // Rank the service's own tagging actions first, and among those `TagResource`, which has replaced the older names.
  const rank = (id: string): number => Number(serviceOf(id) !== service) * 2 + Number(nameOf(id) !== "TagResource");
  return Operations.map(({ Name: name, AuthorizedActions = [] }) => {
    const listed = unique(AuthorizedActions.map((action) => `${action.Service}:${action.Name}`));
    const action = actions.get(name.toLowerCase());
    const isAboutTags = /(?<!With)Tag(s|ging|Resource)$/.test(name);
    const working = listed.filter((id) => id !== "iam:PassRole" && (!taggers.has(id) || isAboutTags));
    const main = action ? [action] : mainActions(service, name, working);
    const tagging = main.some((id) => taggers.has(id)) ? [] : listed.filter((id) => taggers.has(id));
    tagging.sort((a, b) => rank(a) - rank(b));
    return { service, name, isAction: action !== undefined, main, tagging };
  });
}

/** Packs rows as `{ service: { "ActionA ActionB": "Name1 Name2" } }`, so that names with the same actions share a key. */
function tabulate(rows: readonly (readonly [id: string, actions: readonly string[]])[]): OperationFacts["tagging"] {
  const table = new Map<string, Map<string, string[]>>();
  for (const [id, actions] of rows.toSorted(([a], [b]) => compareText(a, b))) {
    const service = serviceOf(id);
    const list = actions.map((action) => (serviceOf(action) === service ? nameOf(action) : action)).join(" ");
    const lists = cached(table, service, () => new Map<string, string[]>());
    cached(lists, list, (): string[] => []).push(nameOf(id));
  }
  return Object.fromEntries(
    [...table].map(([service, lists]) => [
      service,
      Object.fromEntries([...lists].map(([list, names]) => [list, names.join(" ")])),
    ]),
  );
}

/** Each action's tagging actions, taken from the operation of the same name, or else from another that it authorises. */
function taggingOf(calls: readonly Call[]): OperationFacts["tagging"] {
  const known = calls.filter(({ main, tagging }) => main.length === 1 && tagging.length > 0);
  return tabulate(
    [...groupBy(known, ({ main }) => main.join())].map(([id, group]) => [
      id,
      (group.find(({ isAction }) => isAction) ?? group[0]).tagging,
    ]),
  );
}

function clientsOf(services: readonly Service[]): OperationFacts["clients"] {
  const prefixes = new Set(services.map(({ Name }) => Name));
  return Object.fromEntries(
    services.flatMap(({ Name: service, Operations = [] }) => {
      const names = unique(Operations.flatMap(({ SDK = [] }) => SDK.map(({ Name }) => Name))).sort(compareText);
      return names.some((name) => !prefixes.has(name)) ? [[service, names.join(" ")] as const] : [];
    }),
  );
}

function vocabularyOf(services: readonly Service[]): OperationFacts["words"] {
  const words = unique(services.flatMap(({ Actions }) => Actions.flatMap(({ Name }) => wordsOf(Name))));
  const byInitial = groupBy(words.filter((word) => /^[a-z]{2,}$/.test(word)).sort(compareText), (word) =>
    word.charAt(0),
  );
  return Object.fromEntries([...byInitial].map(([initial, group]) => [initial, group.join(" ")]));
}

export function factsOf(services: readonly Service[]): OperationFacts {
  const taggers = new Set(services.flatMap(taggersOf));
  const calls = services.flatMap((service) => callsOf(service, taggers));
  const renamed = calls.filter(({ isAction, main }) => !isAction && main.length > 0);
  return {
    tagging: taggingOf(calls),
    behind: tabulate(renamed.map(({ service, name, main }) => [`${service}:${name}`, main])),
    clients: clientsOf(services),
    words: vocabularyOf(services),
  };
}
