// Looks up API operations, which do not always share a name with an IAM action, in AWS's service reference.
// scripts/update-operations.ts writes the table, and records its source and date.
import { memoize } from "../../support/collections.js";
import { load } from "../../support/package.js";
import { splitAction } from "./actions.js";

/** By service, maps needed actions to the calls that need them: `{ s3: { PutObject: "CompleteMultipartUpload UploadPart" } }`. */
type ListsByService = Readonly<Record<string, Readonly<Record<string, string>>>>;

/** The contents of operation-facts.json. Every list in the file is one string, with spaces between the items. */
export interface OperationFacts {
  /** For each action that can send tags, the actions that authorise the tagging, such as `ec2:CreateTags`. */
  readonly tagging: ListsByService;
  /** The actions needed by API operations that have no action of the same name: `UploadPart` needs `PutObject`. */
  readonly behind: ListsByService;
  /** SDK client names by IAM prefix: `rds` has `docdb neptune rds`. Omits a service if all its client names are IAM prefixes. */
  readonly clients: Readonly<Record<string, string>>;
  /** Every word that occurs in an action's name, grouped by first letter. */
  readonly words: Readonly<Record<string, string>>;
}

/** Loads the table on first use, since most runs never need it. */
function facts(): OperationFacts {
  return load("../reference/aws/operation-facts.json") as OperationFacts;
}

interface Row {
  /** The name of the operation or action, capitalised as AWS writes it. */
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

/** The actions that AWS says are needed to send tags with the action `id`. The first is the one to recommend. */
export function listedTaggingActions(id: string): readonly string[] {
  return findTagging(id)?.actions ?? [];
}

/** Finds the actions that authorise an API operation with no action of its own name, such as `s3:HeadObject`. */
export const findOperation = finderIn("behind");

/** The IAM prefix for an SDK client, such as `rds` for `docdb`. `isWhole` is true if the prefix has no other client. */
export function serviceOfClient(client: string): { service: string; isWhole: boolean } | undefined {
  const found = Object.entries(facts().clients).find(([, names]) => names.split(" ").includes(client));
  return found && { service: found[0], isWhole: found[1] === client };
}

/** Whether a lower-cased word is in the name of any service's action. */
export function isActionWord(word: string): boolean {
  return facts().words[word.charAt(0)]?.split(" ").includes(word) ?? false;
}
