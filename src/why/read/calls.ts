// Works out the denied IAM action when a message names only an API operation, describes the call, or has a stack trace.
import { actionsMatching, findAction } from "../../reference/aws/actions.js";
import { servicePrefixes } from "../../reference/aws/data.js";
import { EVENT_ACTIONS, SERVICE_OF_CODE } from "../../reference/calls/denials.js";
import { operationMeaning, prefixOf } from "../../reference/names/api-names.js";
import { memoize, unique } from "../../support/collections.js";
import { code, codeList } from "../../support/phrases.js";
import { MAX_DENIALS, tooManyDenials, type Facts, type Misses } from "../denial.js";

/** The IAM actions for an operation such as `s3:HeadObject`. `isSure` is false if the request decides which are needed. */
function actionsBehind(id: string): { actions: string[]; isSure: boolean } {
  const own = findAction(EVENT_ACTIONS.get(id) ?? id);
  if (own) return { actions: [own.id], isSure: true };
  const meaning = operationMeaning(id);
  const actions = meaning?.actions.flatMap(actionsMatching).map((action) => action.id) ?? [];
  return { actions, isSure: meaning?.fit !== "some" };
}

function isOperationOf(service: string, operation: string): boolean {
  return actionsBehind(`${service}:${operation}`).actions.length > 0;
}

/** The services that have an operation of this name. For `GetObject` and the like, only `s3`, not variants such as `s3-outposts`. */
const serviceOfOperation = memoize((operation: string): string[] => {
  if (isOperationOf("s3", operation) && /Object|Bucket|Multipart|Part/.test(operation)) return ["s3"];
  return [...servicePrefixes()].filter((service) => isOperationOf(service, operation));
});

/** Matches a service's name in a CLI command (`aws s3 cp`), a Java or Ruby SDK exception, or an endpoint's host. */
const SERVICE_MENTION =
  /\baws ([a-z][a-z\d-]{1,30}) [a-z]|\bService: (?:Amazon ?|AWS ?)?(\w{2,40})|\bAws::(\w{2,40})::|\b([a-z\d-]{2,30})\.[a-z]{2}-[a-z-]{4,20}-\d\.amazonaws\.com/g;

/** The service that `text` mentions and that has this operation. Undefined unless there is exactly one. */
export function serviceNamedIn(text: string, operation: string): string | undefined {
  const named = [...text.matchAll(SERVICE_MENTION)].flatMap(([, ...groups]) => {
    const name = groups.join("");
    return prefixOf(name) ?? prefixOf(name.replace(/v\d$/i, "")) ?? [];
  });
  const [service, ...others] = unique(named).filter((each) => isOperationOf(each, operation));
  return others.length === 0 ? service : undefined;
}

/** One denial for each IAM action that a refused API call needs. If those are unclear, returns none and says why in `misses`. */
export function factsOfCall(
  misses: Misses,
  service: string | undefined,
  operation: string,
  factsFor: (action: string) => Facts,
): Facts[] {
  // Searching every service for an operation is slow, so give up once too many errors in the text have proved unreadable.
  if (!service && misses.size > MAX_DENIALS) throw tooManyDenials();
  const services = service ? [service] : serviceOfOperation(operation);
  const behind = services.map((each) => actionsBehind(`${each}:${operation}`));
  const actions = unique(behind.flatMap((each) => each.actions));
  if (actions.length === 0) {
    misses.set(`it names no action, and the reference has none for the call ${code(operation)}`, "no-action");
    return [];
  }
  if (services.length > 1 || !behind.every(({ isSure }) => isSure)) {
    const choices = codeList(actions, 4, "or");
    misses.set(`it names no action, and the call ${code(operation)} may need ${choices}`, "no-action");
    return [];
  }
  const needs = `${codeList(actions)}, ${actions.length > 1 ? "and any of those" : "though another"}`;
  const note = `The message names the call ${code(operation)} and no action. That call needs ${needs} may be what was denied.`;
  return actions.map(factsFor).map((facts) => ({ ...facts, notes: [note, ...(facts.notes ?? [])] }));
}

/** Maps the stem of an English verb (`creat` for "creating") to the verbs that the action's name may start with. */
const VERBS: Readonly<Record<string, readonly string[] | undefined>> = {
  creat: ["Create"],
  delet: ["Delete"],
  describ: ["Describe"],
  fetch: ["Get", "Describe", "List"],
  get: ["Get", "Describe"],
  list: ["List", "Describe"],
  modify: ["Modify"],
  put: ["Put"],
  query: ["Get", "Describe", "List"],
  read: ["Get", "Describe"],
  retriev: ["Get", "Describe", "List"],
  updat: ["Update"],
};

/** Common abbreviations for EC2 resources, each with the noun that action names use. */
const SHORT_NOUNS: ReadonlyMap<string, string> = new Map([
  ["ami", "Image"],
  ["eni", "NetworkInterface"],
]);

const PHRASE = new RegExp(
  String.raw`\b(${Object.keys(VERBS).join("|")})(?:e|t?ing)? (?:the |an? )?(?:AWS |Amazon )?(?=((?:[a-z][a-z\d]{0,30}\b ?){1,8})(.{0,250}))`,
  "gi",
);

/** Matches the words after the noun in a phrase, such as " for account 123" in "listing IAM roles for account 123". */
const LINK = / (?:with|for|from|in|on|failed|because)\b.*/i;

/** Turns "create" and "S3 Bucket" into `s3:CreateBucket`. `implied` is the service to use if `words` do not start with one. */
function actionsIn(verbs: readonly string[], words: readonly string[], implied: string | undefined): string[] {
  const named = [3, 2, 1, 0].flatMap((length) => {
    const service = length === 0 ? implied : length < words.length && prefixOf(words.slice(0, length).join(" "));
    const typed = words.slice(length).join("");
    const noun = SHORT_NOUNS.get(typed.toLowerCase().replace(/s$/, "")) ?? typed;
    // Try the plural too, since "reading EC2 Instance" is done with `ec2:DescribeInstances`.
    const names = verbs.flatMap((verb) => (verb === "Describe" ? [verb + noun, `${verb}${noun}s`] : verb + noun));
    return service ? names.flatMap((name) => findAction(`${service}:${name}`)?.id ?? []) : [];
  });
  return unique(named);
}

interface Guess {
  readonly words: string;
  readonly actions: readonly string[];
}

/** Guesses the action from the last phrase like "creating S3 Bucket" before the error. Earlier phrases are only context. */
function byPhrase(before: string, error: string): Guess | undefined {
  const [lead, verb = "", phrase = "", rest = ""] = [...before.matchAll(PHRASE)].at(-1) ?? [];
  // Give up if the noun goes on after the name: "reading S3 Bucket (logs) policy" is not a call on the bucket itself.
  if (!lead || (!LINK.test(phrase) && !/^(\([^()]*\)|"[^"]*")?[:,]/.test(rest))) return undefined;
  const noun = phrase.replace(LINK, "").trim();
  const actions = actionsIn(VERBS[verb.toLowerCase()] ?? [], noun.split(" "), SERVICE_OF_CODE[error]);
  return { words: lead + noun, actions };
}

/** Guesses the action from a CloudFormation event like `AWS::S3::Bucket CREATE_FAILED`. Skips updates, which could be any call. */
function byEvent(before: string): Guess | undefined {
  const [type, service = "", noun = ""] = [...before.matchAll(/AWS::(\w+)::(\w+)/g)].at(-1) ?? [];
  const [, failed, typed] = [...before.matchAll(/([A-Z]{6})_FAILED|Event Type: (\w+)/g)].at(-1) ?? [];
  const verb = (failed ?? typed ?? "").toLowerCase();
  if (!type || (verb !== "create" && verb !== "delete")) return undefined;
  return { words: `${verb} ${type}`, actions: actionsIn([verb], [service, noun], undefined) };
}

/** Guesses the action from its name written as words: "SQS receive message failed" gives `sqs:ReceiveMessage`. */
function byNameInWords(before: string): Guess | undefined {
  const [, service = "", words] = /\b(\w{2,30}) ([a-z]{2,20}(?: [a-z]{2,20}){1,3}) failed: $/.exec(before) ?? [];
  const action = words && findAction(`${prefixOf(service) ?? ""}:${words.replaceAll(" ", "")}`);
  return action ? { words: `${service} ${words}`, actions: [action.id] } : undefined;
}

function byUpload(before: string): Guess | undefined {
  const isUpload = /\bupload(?:ing)? [^:]*\bto (?:the )?(?:S3 )?bucket[^:]*: $/i.test(before);
  return isUpload ? { words: "upload", actions: ["s3:PutObject"] } : undefined;
}

/** The denied action, if the text `before` the error describes exactly one. `error` is a code such as `AccessDenied`. */
export function describedCall(before: string, error: string): Facts | undefined {
  const guess = [byUpload(before), byNameInWords(before), byPhrase(before, error), byEvent(before)].find(
    (each) => each?.actions.length,
  );
  const [action, ...others] = guess?.actions ?? [];
  if (!guess || !action || others.length > 0) return undefined;
  const note = `The message names no action. ${code(guess.words)} is taken to be ${code(action)}, though another may be what was denied.`;
  return { action, notes: [note] };
}

/** Matches a stack frame of the AWS SDK for Java, version 1 or 2, such as `.services.s3.AmazonS3Client.putObject(`. */
const FRAME = /\.services\.([a-z\d]{2,40})\.\w{1,60}Client\.([a-z]\w{1,80})\(/g;

/** The API operation in the Java stack trace `after` an error: the innermost client method that is named after one. */
export function tracedCall(after: string): { service: string; operation: string } | undefined {
  for (const [, name = "", method = ""] of after.matchAll(FRAME)) {
    const service = prefixOf(name) ?? prefixOf(name.replace(/v\d$/, ""));
    const operation = method.charAt(0).toUpperCase() + method.slice(1);
    if (service && isOperationOf(service, operation)) return { service, operation };
  }
  return undefined;
}
