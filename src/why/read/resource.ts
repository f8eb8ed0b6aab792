// Extracts the resource from a denial message. The hard part is finding its end, which is often not marked by a quote.
import type { Facts } from "../denial.js";

const LEAD =
  /^["'`\]]{0,2}\s(?:on|for|with|against)(?:\s(?:the\s)?(?:resources?(?:\(s\))?|KMS Key))?[\s:]{1,3}(?:(role|user|group|policy|instance\sprofile)\s)?\[?(?=\S)/i;

/** Matches the words that AWS and its SDKs put right after the resource, such as "because no" or "status code:". */
const TERMINATOR =
  /\s(?:because\s(?:no|the|public)\b|with\san\sexplicit\sdeny|due\sto\san\sexplicit|\(Service:)|[,;]?\s(?:status\scode|request\s?id):/i;

const MAX_ARN_LENGTH = 2048;

/** Drops trailing punctuation and unmatched closing brackets. Keeps the end of a redaction, as in `role/...` or `<name>`. */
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

/** The first word of `text`. A redaction like `<my bucket>` counts as one word, and an XML tag like `</Message>` ends it. */
function firstWord(text: string): string {
  const [word = ""] = /^(?:<{1,2}(?!\/)[^<>\n]{0,80}>{1,2}|\[[^[\]\n]{0,80}\]|[^\s"`<])*/.exec(text) ?? [];
  return word.replace(/'[,)\]}].*/, "");
}

function unquoted(text: string): string {
  const end = text.search(TERMINATOR);
  const whole = text.slice(0, Math.max(end, 0));
  const word = firstWord(text);
  // If a phrase like "because no" marks where the resource ends, all before it is the resource, even across lines or spaces.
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
  // Read past a stray space, as in `log -group/x`, except for S3, SQS and SNS, whose ARNs may really end after one plain word.
  const [stray] = /^arn:[^:]*:(?!s3:|sqs:|sns:)[^:]*:[^:]*:[^:]*:[a-z-]+ [a-z-]*\/\S+/.exec(line) ?? [];
  if (stray) return stray;
  const isCut = word === line && word.startsWith("arn:") && (word.endsWith("-") || word.split(":").length < 6);
  return isCut ? word + firstWord(next) : word;
}

/** Reads the resource from the `text` that follows the denied action, such as " on resource: arn:aws:s3:::logs". */
export function resourceAfter(text: string): Pick<Facts, "resource" | "type"> {
  const lead = LEAD.exec(text);
  if (!lead) return {};
  const rest = text.slice(lead[0].length, lead[0].length + MAX_ARN_LENGTH + 100);
  const quote = /^["'`]/.exec(rest)?.[0];
  const inner = quote ? rest.slice(1) : rest;
  // SES opens a quotation with a backtick and closes it with an apostrophe, so accept either as the closing quote.
  const closing = quote ? inner.search(quote === '"' ? /"/ : /['`](?![a-z\d])/i) : -1;
  const found = closing > 0 ? inner.slice(0, closing).replaceAll("\n", "") : withoutPunctuation(unquoted(inner));
  const resource = found.slice(0, MAX_ARN_LENGTH);
  if (resource === "*") return { resource };
  // An ARN with fewer than six fields was cut short, and cannot be matched against a policy.
  if (resource.startsWith("arn:")) return resource.split(":").length < 6 ? {} : { resource };
  const type = lead[1]?.toLowerCase().replace(/\s/, "-");
  const isName = (type !== undefined || /resource:/i.test(lead[0])) && /^[\w/][\w+=,.@/:!-]*$/.test(resource);
  return isName && !/^(null|path|name|because|with)$/.test(resource) ? { resource, type } : {};
}

/** The ARN of the denied S3 object, from what `aws s3` prints `before` the error: "upload failed: a.txt to s3://b/a.txt". */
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
