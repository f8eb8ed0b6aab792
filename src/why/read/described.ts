// Guesses the denied call from a tool's own words, such as Terraform's "creating S3 Bucket (logs)", or from a stack trace.
import { findAction } from "../../reference/aws/actions.js";
import { SERVICE_OF_CODE } from "../../reference/calls/denials.js";
import { unique } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import { prefixOf } from "../../reference/names/api-names.js";
import { isOperationOf } from "./calls.js";
import type { Facts } from "../denial.js";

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

/** The actions named by one of `verbs` plus all of `words`, which start with the service's name unless it is `implied`. */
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

/** Guesses the action from a CloudFormation event like `AWS::S3::Bucket CREATE_FAILED`. An update could be many calls. */
function byEvent(before: string): Guess | undefined {
  const [type, service = "", noun = ""] = [...before.matchAll(/AWS::(\w+)::(\w+)/g)].at(-1) ?? [];
  const [, failed, typed] = [...before.matchAll(/([A-Z]{6})_FAILED|Event Type: (\w+)/g)].at(-1) ?? [];
  const verb = (failed ?? typed ?? "").toLowerCase();
  if (!type || (verb !== "create" && verb !== "delete")) return undefined;
  return { words: `${verb} ${type}`, actions: actionsIn([verb], [service, noun], undefined) };
}

/** Guesses the action from its name written as words: "SQS receive message failed" gives `sqs:ReceiveMessage`. */
function bySpelling(before: string): Guess | undefined {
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
  const guess = [byUpload(before), bySpelling(before), byPhrase(before, error), byEvent(before)].find(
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
