// Reads denials from plain text: AWS's "is not authorized to perform", a service's own wording, or an SDK's error.
import { targetOf, type Blame } from "../../access/can/question.js";
import { findAction } from "../../reference/aws/actions.js";
import { DENIAL_CODE, LAYER_WORDS, SERVICE_OF_CODE, WORDINGS } from "../../reference/calls/denials.js";
import { prefixOf } from "../../reference/names/api-names.js";
import { REFUSAL_WORDINGS } from "../../reference/needs/refusals.js";
import { InputError } from "../../support/errors.js";
import { code, grouped } from "../../support/phrases.js";
import type { Facts, Collected, Misses } from "../denial.js";
import { mask } from "../redaction.js";
import { factsOfCall, describedCall, serviceNamedIn, tracedCall } from "./calls.js";
import { readRefusal, withResourceAsCaller } from "./refusals.js";
import { objectTransferred, resourceAfter, withoutPunctuation } from "./resource.js";
import { tidy } from "./tidy.js";

export const MAX_MESSAGES = 10_000;

/** A text that is shorter than this, or fails `MAY_BE_DENIAL`, is skipped at once, as most strings of a JSON log are. */
const SHORTEST = 12;
const MAY_BE_DENIAL =
  /auth|den[iy]|permission|assume|forbidden|allows|missing|lack|have|allowed|permitted|ciphertext|cannot access|cannot invoke|bucket policy|topic policy|unable to validate|test message|[\w-]{100}/i;

/** How many characters to read before and after the words "not authorized". An ARN can have up to 2,048. */
const BEFORE = 800;
const AFTER = 3000;

const VERB =
  /\b(?:not|isn't|wasn't) authori[sz]ed(?: to (?:perform|call|access|invoke|use|execute)\b|(?= to ))|\bnot (?:allowed|permitted) to perform\b/gi;
const ACTION =
  /^[\s:]{0,3}(?:(?:the|this|following)\s){0,2}(?:(?:actions?|operation)(?:\(s\))?[\s:]{1,3})?[["'`]{0,2}(?:([\w-]{1,40}):\s?)?(\w{1,100})(?:\n(\w{1,100}))?/;
const ENCODED = /(?:Encoded authorization failure message: ?|^)([\w-]{100,20000})/;

/** Errors that name an API operation and an error code, as the AWS CLI, boto and the Go SDK word them. */
const REFUSALS = [
  /An error occurred \((?<code>[\w.]{1,60})\) when calling the (?<operation>\w{1,100}) operation/g,
  /operation error (?<service>[\w -]{1,60}): (?<operation>\w{1,100}), (?:(?!operation error).){0,400}?\b(?<code>AccessDenied\w{0,9}|UnauthorizedOperation|AuthorizationError|Forbidden)\b/g,
];

/** Phrases that name the denied action without AWS's full sentence, such as "missing permission s3:GetObject". */
const FRAGMENTS = [
  /because no [\w -]{1,40} allows the (?<action>[\w-]{1,40}:\w{1,100}) action/gi,
  /\b(?:missing|lacks?|denied|(?:does not|doesn't|do not|don't) have)\b[^.]{0,80}?[ "'`[](?<action>[a-z][\w-]{0,40}:[A-Z]\w{1,100})/gi,
];

/** Phrases in which a tool names an API operation near the error, such as "PutObject failed: Access Denied". */
const MENTIONED_CALLS = [
  /(?:(?<principal>arn:[^ "']{1,2048}) )?\bcalled (?<operation>[A-Z][a-z]{1,20}[A-Z]\w{1,80})\b[^.]{0,60}?\bAccess ?[Dd]enied/g,
  /\b(?<operation>[A-Z][a-z]{1,20}[A-Z]\w{1,80}) (?:API|operation|call|request|failed)\b[^.]{0,60}?\bAccess ?[Dd]enied/g,
  /\bAccess ?[Dd]enied(?:Exception)?:? (?:when|while|on|for) (?:calling |event )?(?:the )?(?<operation>[A-Z][a-z]{1,20}[A-Z]\w{1,80})\b(?!:)/g,
];

/** Matches the error in "creating S3 Bucket: AccessDenied". The call is guessed from the `DESCRIBED` characters before it. */
const DENIED =
  /(?<=[:(] ?|code )(?:Access ?[Dd]enied|Access to the resource|UnauthorizedOperation|AuthorizationError)/g;
const DESCRIBED = 250;

/** How many characters before a link's refusal to search for the name of the resource that failed. */
const NAMED = 500;

/** How many characters after an error to search for a stack frame that names the API call. */
const TRACED = 6000;

/** Finds the token of an encoded authorization message, joining its lines if a terminal has wrapped it. */
function encodedIn(text: string): string | undefined {
  return ENCODED.exec(text.replace(/\n(?<=[\w-]{40}\n)(?=[\w-]{1,400}(?:\n|$))/g, "").replaceAll("\n", " "))?.[1];
}

const PUBLIC_ACCESS_BLOCK =
  /because public (policies|ACLs|access control lists)|\b(Block|Ignore|Restrict)Public(Policy|Acls|Buckets) (setting|block)/i;
const BLAMED_POLICY =
  /(explicit deny)(?: in (?:an?|the) ([\w -]{1,40}? (?:policy|boundary))(?: transitively through an? ([\w -]{1,40}? policy))?(?::? "?(arn:[^ "']{1,2048}))?)?|because (?:no|the) ([\w -]{1,40}? (?:policy|boundary)) (?:allows|does not allow)/i;

function blameIn(sentence: string): Blame | undefined {
  const words = sentence.replace(/-\n/g, "-").replaceAll("\n", " ");
  if (PUBLIC_ACCESS_BLOCK.test(words)) return { layer: undefined, how: "setting" };
  if (/no resource-based policies allow access/i.test(words)) return { layer: "resource", how: "either" };
  const found = BLAMED_POLICY.exec(words);
  if (!found) return undefined;
  const [, explicit, kind, through, arn, lacking] = found;
  const layer = LAYER_WORDS.find(([, pattern]) => pattern.test(through ?? kind ?? lacking ?? ""))?.[0];
  return { layer, how: explicit ? "explicit" : "implicit", policy: arn && withoutPunctuation(arn) };
}

/** The principal at the end of `text`, which precedes "not authorized". Mends an ARN split by line breaks or stray spaces. */
function principalBefore(text: string, isAssuming = false): string | undefined {
  const lead = text.replace(/\s?(?:is|was|are)?\s?$/, "").replace(/["'`)\]]{1,3}$/, "");
  const start = lead.lastIndexOf("arn:");
  const arn = start < 0 ? "" : lead.slice(start).replace(/\n|(?<=[/:]) | (?=[/:])/g, "");
  const isWhole = !arn.replace(/<[^<>]{0,80}>|\[[^[\]]{0,80}\]/g, "").includes(" ");
  if (/^arn:[^:]*:(iam|sts):/.test(arn) && isWhole) return arn;
  // An IAM user's name has no spaces, so words such as `user/my user name` are a redaction. Mark them as one.
  if (/^arn:[^:]*:iam::[^: ]*:user\/[a-z]+( [a-z]+){1,2}$/.test(arn)) return arn.replace(/[a-z ]+$/, "<$&>");
  const word = lead.slice(Math.max(lead.lastIndexOf(" "), lead.lastIndexOf("\n")) + 1).replace(/^["'`]/, "");
  if (word === "anonymous" || /^[\w.-]+\.amazonaws\.com(\.cn)?$/.test(word)) return word;
  // In "CodeBuild is not authorized", the caller is the service only if it was assuming a role. Otherwise it is an unnamed role.
  return isAssuming && /^Code[A-Z][a-z]+$/.test(word) && prefixOf(word)
    ? `${word.toLowerCase()}.amazonaws.com`
    : undefined;
}

/**
 * Takes the action after "allows the" for the denied one, where that is not the call's own, as when a call needs a second
 * permission for an option. The call's resource is kept unless that action cannot take it.
 */
function withMissingAction(stated: readonly Facts[], after: string): Facts[] {
  const [, typed] =
    /because no [\w -]{1,40} allows the ([\w-]{1,40}: ?[\w ]{1,100}?) action/i.exec(after.replaceAll("\n", " ")) ?? [];
  const [first] = stated;
  const action = typed?.replaceAll(" ", "");
  if (!first || !action || stated.some((each) => each.action.toLowerCase() === action.toLowerCase()))
    return [...stated];
  const known = findAction(action);
  const isKept = !known?.targets.length || !first.resource?.startsWith("arn:");
  const choices = [first.resource, first.resource?.replace(/^(arn:[^:]*:s3:::[^/]+)\/.*/, "$1")];
  const resource = isKept ? first.resource : choices.find((arn) => targetOf(known, arn, mask));
  const note = `The call was ${code(first.action)}, but AWS names ${code(action)} as the missing action.`;
  return [{ ...first, action, resource, callsAction: findAction(first.action)?.id, notes: [note] }];
}

/** The denials in one sentence, given the text `before` and `after` the words "not authorized". */
function readSentence(before: string, after: string, misses: Misses): Facts[] {
  const facts = {
    principal: principalBefore(before, /^[^.]{0,20}assume/i.test(after)),
    blame: blameIn(after),
    call: before,
  };
  const assumed = /^ to assume (?:the |IAM |provided |specified ){0,3}role\b/i.exec(after)?.[0];
  if (assumed) {
    const resource = resourceAfter(` on${after.slice(assumed.length)}`);
    return [{ ...facts, ...resource, action: "sts:AssumeRole" }];
  }
  const [all = "", prefix, head = "", tail] = ACTION.exec(after) ?? [];
  const isCut = tail !== undefined && findAction(`${prefix ?? ""}:${head}${tail}`) !== undefined;
  const rest = after.slice(all.length - (tail === undefined || isCut ? 0 : tail.length + 1));
  const name = isCut ? head + tail : head;
  // Some services list several denied actions in one sentence, separated by commas.
  const [list = ""] = /^(?:["'`]?,\s?["'`]?[\w-]{1,40}:\w{1,100}){1,20}/.exec(rest) ?? [];
  const found = { ...facts, ...resourceAfter(rest.slice(list.length)) };
  const factsFor = (action: string): Facts => ({ ...found, action });
  if (prefix && prefix !== "arn" && name !== "null" && /^[a-z]/i.test(name))
    return [`${prefix}:${name}`, ...(list.match(/[\w-]+:\w+/g) ?? [])].map(factsFor);
  if (prefix || !/^[A-Z][a-z]+[A-Z]/.test(name)) return [];
  return factsOfCall(misses, found.resource?.split(":")[2], name, factsFor);
}

type Placed = readonly [index: number, facts: readonly Facts[]];

function matchesIn(text: string, pattern: RegExp): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  for (const match of text.matchAll(pattern))
    if (matches.push(match) > MAX_MESSAGES) throw new InputError(`holds more than ${grouped(MAX_MESSAGES)} denials`);
  return matches;
}

function readWordings(flat: string, misses: Misses): Placed[] {
  return WORDINGS.flatMap(({ pattern, action: fixed, principal, type, note }) =>
    matchesIn(flat, pattern).map(({ index, groups = {} }): Placed => {
      const { action = fixed ?? "", resource } = groups;
      const facts = {
        principal: groups.principal ?? principal,
        resource: resource && withoutPunctuation(resource),
        type,
        notes: note ? [note] : [],
      };
      if (findAction(action)) return [index, [{ ...facts, action }]];
      const [operation = "", prefix = ""] = action.split(":").reverse();
      const ofCall = factsOfCall(misses, prefixOf(prefix), operation, (id) => ({ ...facts, action: id }));
      return [index, ofCall.map((each) => ({ ...each, notes: [] }))];
    }),
  );
}

/** Reads the refusals of links. The text between two of them may name the resource of either, so each gets only its own side. */
function readLinks(flat: string, misses: Misses): Placed[] {
  const found = REFUSAL_WORDINGS.flatMap((wording) =>
    matchesIn(flat, wording.pattern).map(({ index, 0: words, groups = {} }) => ({
      wording,
      groups,
      index,
      end: index + words.length,
    })),
  ).sort((a, b) => a.index - b.index);
  return found.map(({ wording, groups, index, end }, position): Placed => {
    const before = flat.slice(Math.max(found[position - 1]?.end ?? 0, index - NAMED), index);
    const after = flat.slice(end, Math.min(found[position + 1]?.index ?? flat.length, end + BEFORE));
    return [index, readRefusal(wording, groups, [before, after], misses)];
  });
}

function readSentences(text: string, flat: string, taken: ReadonlySet<number>, misses: Misses): Placed[] {
  const verbs = matchesIn(flat, VERB);
  return verbs.flatMap(({ index, 0: verb }, position): Placed[] => {
    if (taken.has(index)) return [];
    const [start, end] = [verbs[position - 1]?.index ?? 0, verbs[position + 1]?.index ?? text.length];
    const before = text.slice(Math.max(start, index - BEFORE), index);
    const after = text.slice(index + verb.length, Math.min(end, index + AFTER));
    const stated = withMissingAction(readSentence(before, after, misses), after);
    const facts = stated.map((each) => withResourceAsCaller(each, before));
    return facts.length > 0 ? [[index, facts]] : [];
  });
}

/** Reads errors that name an API operation but no IAM action. `stated` has the errors that name an action, which are skipped. */
function readRefusals(flat: string, stated: readonly Placed[], misses: Misses): Placed[] {
  const refusals = REFUSALS.flatMap((pattern) => matchesIn(flat, pattern)).sort((a, b) => a.index - b.index);
  return refusals.flatMap(({ index, groups: { code = "", service, operation = "" } = {} }, position): Placed[] => {
    const end = Math.min(refusals[position + 1]?.index ?? flat.length, index + BEFORE);
    const rest = flat.slice(index, end);
    if (!(DENIAL_CODE.test(code) || code === "403") || rest.includes("Encoded authorization")) return [];
    if (stated.some(([at]) => at >= index && at < end)) return [];
    const verb = rest.search(VERB);
    const facts = { principal: verb < 0 ? undefined : principalBefore(rest.slice(0, verb)), blame: blameIn(rest) };
    // SQS's error has the queue's URL, or just the service's URL, which ends in a slash and names no queue.
    const url = /Access to the resource (https:\/\/[^ ]{1,300}) is denied/.exec(rest)?.[1];
    const before = flat.slice(Math.max(0, index - BEFORE), index);
    const prefix = service ? prefixOf(service) : url ? "sqs" : SERVICE_OF_CODE[code];
    const queue = url?.endsWith("/") ? undefined : url;
    const resourceFor = (action: string): string | undefined => queue ?? objectTransferred(before, action);
    const factsFor = (action: string): Facts => ({ ...facts, action, resource: resourceFor(action) });
    return [[index, factsOfCall(misses, prefix ?? serviceNamedIn(before + rest, operation), operation, factsFor)]];
  });
}

function readFragments(flat: string, misses: Misses): Placed[] {
  const actions = FRAGMENTS.flatMap((pattern) => matchesIn(flat, pattern)).flatMap(
    ({ index, 0: words, groups = {} }) => {
      const action = findAction(groups.action ?? "")?.id;
      return action ? [[index, [{ action, blame: blameIn(words) }]] as const] : [];
    },
  );
  if (actions.length > 0) return actions;
  const calls = MENTIONED_CALLS.flatMap((pattern) => matchesIn(flat, pattern)).map(({ index, groups = {} }): Placed => {
    const { operation = "", principal } = groups;
    const around = flat.slice(Math.max(0, index - BEFORE), index + BEFORE);
    const service = serviceNamedIn(around, operation);
    return [index, factsOfCall(misses, service, operation, (action) => ({ action, principal }))];
  });
  if (calls.length > 0) return calls;
  return matchesIn(flat, DENIED)
    .map(({ index, 0: error }): Placed => {
      const traced = tracedCall(flat.slice(index, index + TRACED));
      if (traced) return [index, factsOfCall(misses, traced.service, traced.operation, (action) => ({ action }))];
      const described = describedCall(flat.slice(Math.max(0, index - DESCRIBED), index), error);
      return [index, described ? [described] : []];
    })
    .filter(([, facts]) => facts.length > 0);
}

export function readMessages(pasted: string, into: Collected): void {
  if (pasted.length < SHORTEST || !MAY_BE_DENIAL.test(pasted)) return;
  const text = tidy(pasted);
  // `flat` has the same offsets as `text`. Patterns search `flat`, and the line breaks in `text` show where a name ends.
  const flat = text.replaceAll("\n", " ");
  const { misses } = into;
  const worded = [...readWordings(flat, misses), ...readLinks(flat, misses)];
  const stated = [...worded, ...readSentences(text, flat, new Set(worded.map(([index]) => index)), misses)];
  const found = [...stated, ...readRefusals(flat, stated, misses)];
  const encoded = found.length > 0 ? undefined : encodedIn(text);
  const placed = found.length > 0 || encoded ? found : readFragments(flat, misses);
  for (const [, facts] of placed.sort(([a], [b]) => a - b)) into.facts.push(...facts);
  if (placed.length > 0) return;
  if (encoded)
    misses.set(
      `the message is still encoded. Decode it, and pass the result: aws sts decode-authorization-message --encoded-message ${encoded}`,
      "encoded",
    );
  else if (/not authori[sz]ed|access ?denied|is denied|unauthorized|forbidden/i.test(flat))
    misses.set(
      "it says that access was denied, but not for which action or call. The call's CloudTrail record does",
      "other",
    );
}
