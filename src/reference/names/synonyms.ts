// Guesses the action meant when an author uses another service's verb, such as `Update...` where AWS has `Modify...`.
import { collect } from "../../support/collections.js";
import { hasWildcard } from "../../support/wildcard.js";
import { wordsOf } from "../aws/words.js";
import { actionsMatching, findAction, isReadOnly, splitAction } from "../aws/actions.js";
import { operationMeaning } from "./api-names.js";
import { keepsPromise, type Meaning } from "./meaning.js";
import type { Action } from "../aws/types.js";

/** For each verb, the verbs that other services use for the same thing, closest in meaning first. */
const OTHER_VERBS: Readonly<Record<string, readonly string[]>> = {
  create: ["Put"],
  put: ["Create", "Set", "Update"],
  set: ["Put"],
  update: ["Modify", "Put", "Set"],
  modify: ["Update"],
  delete: ["Remove"],
  remove: ["Delete"],
  get: ["Describe"],
  read: ["Get", "Describe"],
  describe: ["List", "Get"],
  list: ["Describe", "Get"],
  deauthorize: ["Unauthorize"],
};

/** Suggests `kms:Describe*` for `kms:Describe`, and likewise for `List`, provided that the pattern matches only reads. */
function withStar(service: string, verb: string): Meaning[] {
  const pattern = `${service}:${verb === "list" ? "List" : "Describe"}*`;
  const actions = actionsMatching(pattern);
  return actions.length > 0 && actions.every(isReadOnly)
    ? [{ kind: "synonym", actions: [pattern], fit: "likely" }]
    : [];
}

/** The one action with a word more in its middle or at its end, or with another ending to a word, as `ReplicateTags` for `ReplicationTags`. */
function nearlyNamed(written: string): Action | undefined {
  const [service, name] = splitAction(written);
  const stemsOf = (text: string): string[] => wordsOf(text).map((word) => word.slice(0, 8));
  const own = stemsOf(name);
  if (own.length < 2 || hasWildcard(written)) return undefined;
  const near = actionsMatching(`${service}:${own[0] ?? ""}*`).filter((action) => {
    const stems = stemsOf(action.name);
    const inner = stems.slice(1, -1).map((_, index) => stems.toSpliced(index + 1, 1));
    return [stems, ...(own.length > 2 ? inner : [])].some((each) => each.join() === own.join());
  });
  const longer = actionsMatching(`${written}*`).filter(
    (action) => stemsOf(action.name).slice(0, -1).join() === own.join(),
  );
  const [only, ...others] = near.length > 0 ? near : longer;
  return others.length === 0 ? only : undefined;
}

/**
 * The real actions that differ from `written` only by a synonymous verb or by `Batch`, or `TagResource` for a name
 * like `TagBucket`. These are only guesses, since AWS may yet add an action with the name that was written.
 */
export function synonymsOf(written: string): Meaning[] {
  const [service, name] = splitAction(written.toLowerCase());
  if (name === "list" || name === "describe") return withStar(service, name);
  // Swap the verb of a `List...` name only if it is plural: `ListTables` may mean `GetTables`, but `ListObject` is no `GetObject`.
  if (name.startsWith("list") && !name.endsWith("s")) return [];
  const [verb = "", others = []] = Object.entries(OTHER_VERBS).find(([each]) => name.startsWith(each)) ?? [];
  const tagVerb = /^(un)?tag/.exec(name)?.[0];
  const names = tagVerb ? [`${tagVerb}Resource`] : others.map((other) => other + name.slice(verb.length));
  // To put an object is to put a version of it, so `s3:PutObjectVersion` means `s3:PutObject`.
  const plain = name.replace(/^batch|batch$|(?<=^put\w+)version$/, "");
  const single = (plain === name ? undefined : findAction(`${service}:${plain}`)) ?? nearlyNamed(written);
  if (single) return [{ kind: "synonym", actions: [single.id], fit: "likely" }];
  // Try API operations too: `s3:SetBucketEncryption` leads to `PutBucketEncryption`, whose action has another name.
  const behind = (id: string): Action | undefined => {
    const meaning = operationMeaning(id);
    return meaning?.fit === "same" ? findAction(meaning.actions[0]) : undefined;
  };
  return collect(names, (other) => findAction(`${service}:${other}`) ?? behind(`${service}:${other}`)).map(
    (action) => ({
      kind: "synonym",
      actions: [action.id],
      // Suggesting `PutX` for a nonexistent `CreateX` is never `wider`: the service has no action that only creates.
      fit: verb === "create" || keepsPromise(verb, action) ? "likely" : "wider",
    }),
  );
}

/** Whether `written` is a read verb and a star, like `eks:Get*`. Read-only policies list these even if nothing matches. */
export function isWholeReadVerb(written: string): boolean {
  return /^(batchget|describe|get|head|list|lookup|search|view)\*$/.test(splitAction(written.toLowerCase())[1]);
}
