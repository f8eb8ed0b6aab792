// What AWS's service reference says of API operations. scripts/update-operations.ts writes the table, with its source and date.
import { memoize } from "../../support/collections.js";
import { load } from "../../support/package.js";
import { splitAction } from "./actions.js";

/** By service, and then by a list of actions, the names that the list is for. The service's own prefix is left out. */
type ListsByService = Readonly<Record<string, Readonly<Record<string, string>>>>;

/** Each list is one string, with a space between its items. */
export interface OperationFacts {
  /** The tagging actions of each action whose call can send tags. */
  readonly tagging: ListsByService;
  /** The actions of each operation whose own name is no action. */
  readonly behind: ListsByService;
  /** By service, the SDK's clients for it, where one has a name that is no prefix. */
  readonly clients: Readonly<Record<string, string>>;
  /** By first letter, every word in the name of an action. */
  readonly words: Readonly<Record<string, string>>;
}

/** Most lints never ask, so the table loads on first use. */
function facts(): OperationFacts {
  return load("../reference/aws/operation-facts.json") as OperationFacts;
}

interface Row {
  /** In AWS's own capitals. */
  readonly name: string;
  readonly actions: readonly string[];
}

function finderIn(table: "tagging" | "behind"): (id: string) => Row | undefined {
  const indexOf = memoize((service: string) => {
    const lists = Object.hasOwn(facts()[table], service) ? facts()[table][service] : undefined;
    return new Map(
      Object.entries(lists ?? {}).flatMap(([list, names]) => {
        const actions = list.split(" ").map((name) => (name.includes(":") ? name : `${service}:${name}`));
        return names.split(" ").map((name) => [name.toLowerCase(), { name, actions }] as const);
      }),
    );
  });
  return (id) => {
    const [service, name] = splitAction(id.toLowerCase());
    return indexOf(service).get(name);
  };
}

const findTagging = finderIn("tagging");

/** The actions that authorise the tags which an action's call sends, the one to advise first. */
export function listedTaggingActions(id: string): readonly string[] {
  return findTagging(id)?.actions ?? [];
}

/** An operation whose own name is no action, with the actions that authorise it. */
export const findOperation = finderIn("behind");

/** The prefix of an SDK's client, and whether it is the only client for that prefix. */
export function serviceOfClient(client: string): { service: string; isWhole: boolean } | undefined {
  const found = Object.entries(facts().clients).find(([, names]) => names.split(" ").includes(client));
  return found && { service: found[0], isWhole: found[1] === client };
}

/** Whether a lower-cased word is in the name of any service's action. */
export function isActionWord(word: string): boolean {
  return facts().words[word.charAt(0)]?.split(" ").includes(word) ?? false;
}
