// Services use different verbs for the same thing, and an author often writes another service's.
import { collect } from "../../support/collections.js";
import { actionsMatching, findAction, isReadOnly, splitAction } from "../aws/actions.js";
import { operationMeaning } from "./api-names.js";
import { keepsPromise, type Meaning } from "./meaning.js";
import type { Action } from "../aws/types.js";

/** For each verb, what the reference's services call the same thing, the closest first. */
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

/** `kms:Describe` has lost its star. That is offered only where it would add nothing but reads. */
function withStar(service: string, verb: string): Meaning[] {
  const pattern = `${service}:${verb === "list" ? "List" : "Describe"}*`;
  const actions = actionsMatching(pattern);
  return actions.length > 0 && actions.every(isReadOnly)
    ? [{ kind: "synonym", actions: [pattern], fit: "likely" }]
    : [];
}

/**
 * The actions that differ from a name only by such a verb or a closing `Batch`, or that tag any resource where it tags one type. These are
 * guesses, since AWS may add the name itself.
 */
export function synonymsOf(written: string): Meaning[] {
  const [service, name] = splitAction(written.toLowerCase());
  if (name === "list" || name === "describe") return withStar(service, name);
  // `GetTables` lists tables, but `GetObject` does not list an object.
  if (name.startsWith("list") && !name.endsWith("s")) return [];
  const [verb = "", others = []] = Object.entries(OTHER_VERBS).find(([each]) => name.startsWith(each)) ?? [];
  const tagVerb = /^(un)?tag/.exec(name)?.[0];
  const names = tagVerb ? [`${tagVerb}Resource`] : others.map((other) => other + name.slice(verb.length));
  const single = name.endsWith("batch") ? findAction(`${service}:${name.slice(0, -"batch".length)}`) : undefined;
  if (single) return [{ kind: "synonym", actions: [single.id], fit: "likely" }];
  // `s3:SetBucketEncryption` is one verb from an operation, whose action has yet another name.
  const behind = (id: string): Action | undefined => {
    const meaning = operationMeaning(id);
    return meaning?.fit === "same" ? findAction(meaning.actions[0]) : undefined;
  };
  return collect(names, (other) => findAction(`${service}:${other}`) ?? behind(`${service}:${other}`)).map(
    (action) => ({
      kind: "synonym",
      actions: [action.id],
      // A service with no `Create` of a thing has only `Put` to make it with.
      fit: verb === "create" || keepsPromise(verb, action) ? "likely" : "wider",
    }),
  );
}

/** `eks:Get*` and its like. Read-only policies list every such verb for every service, whether or not it has any. */
export function isWholeReadVerb(written: string): boolean {
  return /^(batchget|describe|get|head|list|lookup|search|view)\*$/.test(splitAction(written.toLowerCase())[1]);
}
