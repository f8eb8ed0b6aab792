// Finds where the resource in a message ends, which neither AWS nor the tools that quote it mark.
import type { Facts } from "../denial.js";

const LEAD =
  /^["'`\]]{0,2}\s(?:on|for|with|against)(?:\s(?:the\s)?(?:resources?(?:\(s\))?|KMS Key))?[\s:]{1,3}(?:(role|user|group|policy|instance\sprofile)\s)?\[?(?=\S)/i;

/** What AWS and its SDKs write after the resource. */
const TERMINATOR =
  /\s(?:because\s(?:no|the|public)\b|with\san\sexplicit\sdeny|due\sto\san\sexplicit|\(Service:)|[,;]?\s(?:status\scode|request\s?id):/i;

const MAX_ARN_LENGTH = 2048;

/** Drops the marks that end a sentence or close a bracket, but not those that belong to a redaction. */
export function withoutPunctuation(text: string): string {
  let end = text.length;
  for (let left = 8; left > 0 && !text.endsWith("...", end); left--) {
    const last = text.charAt(end - 1);
    const opening = { ")": "(", "]": "[", "}": "{", ">": "<" }[last];
    if (!(opening ? !text.slice(0, end).includes(opening) : /[.,;!"'`]/.test(last))) break;
    end--;
  }
  return text.slice(0, end);
}

function isObject(arn: string): boolean {
  return /^arn:[^:]*:s3:::[^/\s]+\//.test(arn);
}

/** The first word. Words in a redaction's brackets are one, and a tag of the XML around the message is none. */
function firstWord(text: string): string {
  const [word = ""] = /^(?:<{1,2}(?!\/)[^<>\n]{0,80}>{1,2}|\[[^[\]\n]{0,80}\]|[^\s"`<])*/.exec(text) ?? [];
  return word.replace(/'[,)\]}].*/, "");
}

function unquoted(text: string): string {
  const end = text.search(TERMINATOR);
  const whole = text.slice(0, Math.max(end, 0));
  const word = firstWord(text);
  // Up to AWS's next words, a line break is only wrapping, and a space can only be in an object's key.
  const isWrapped = !/^(status|request)/i.test(text.slice(end).replace(/^[,;]?\s/, "")) || !whole.includes("\n");
  const joined = whole.replaceAll("\n", "");
  if (end > 0 && isWrapped && firstWord(joined) === joined) return joined;
  if (end > 0 && isWrapped && isObject(word) && !/[.,;:] |"|arn:.*arn:/.test(joined) && whole.split("\n").length < 4)
    return whole.replaceAll("\n", " ");
  const [line = "", next = ""] = text.split("\n", 2);
  if (isObject(word) && !/[.,;:]$|\.\w{1,8}$/.test(word)) {
    const key = /^(?: [^\s:"]{1,200}){0,7}? [^\s:"]{0,200}\.[a-z\d]{1,8}(?=["'.,;)]{0,3}(?: |$))/i.exec(
      line.slice(word.length),
    );
    if (key) return word + key[0];
  }
  // Only in these three services may an ARN end without a type, so elsewhere a space has strayed into the type.
  const [stray] = /^arn:[^:]*:(?!s3:|sqs:|sns:)[^:]*:[^:]*:[^:]*:[a-z-]+ [a-z-]*\/\S+/.exec(line) ?? [];
  if (stray) return stray;
  const isCut = word === line && word.startsWith("arn:") && (word.endsWith("-") || word.split(":").length < 6);
  return isCut ? word + firstWord(next) : word;
}

/** `text` is what follows the action. */
export function resourceAfter(text: string): Pick<Facts, "resource" | "type"> {
  const lead = LEAD.exec(text);
  if (!lead) return {};
  const rest = text.slice(lead[0].length, lead[0].length + MAX_ARN_LENGTH + 100);
  const quote = /^["'`]/.exec(rest)?.[0];
  const inner = quote ? rest.slice(1) : rest;
  // SES opens with a backtick and closes with an apostrophe.
  const closing = quote ? inner.search(quote === '"' ? /"/ : /['`](?![a-z\d])/i) : -1;
  const found = closing > 0 ? inner.slice(0, closing).replaceAll("\n", "") : withoutPunctuation(unquoted(inner));
  const resource = found.slice(0, MAX_ARN_LENGTH);
  if (resource === "*") return { resource };
  // An ARN that was cut short says too little to be matched.
  if (resource.startsWith("arn:")) return resource.split(":").length < 6 ? {} : { resource };
  const type = lead[1]?.toLowerCase().replace(/\s/, "-");
  const isName = (type !== undefined || /resource:/i.test(lead[0])) && /^[\w/][\w+=,.@/:!-]*$/.test(resource);
  return isName && !/^(null|path|name|because|with)$/.test(resource) ? { resource, type } : {};
}

/** The CLI's `s3` commands say what they were moving just before the error. */
export function objectTransferred(before: string, action: string): string | undefined {
  const start = before.lastIndexOf(" failed: ");
  const ends = /(?:upload|download|copy|move|delete)$/.test(before.slice(0, Math.max(start, 0)))
    ? before
        .slice(start + " failed: ".length)
        .trim()
        .split(" to ")
    : [];
  const [from, to = from] = ends.length > 2 ? [] : ends;
  const url = action === "s3:PutObject" ? to : /^s3:(Get|Delete)Object$/.test(action) ? from : undefined;
  return url && /^s3:\/\/[^/ ]+\/[^:]+$/.test(url) ? url.replace("s3://", "arn:aws:s3:::") : undefined;
}
