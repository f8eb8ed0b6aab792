// Nearly every file is valid JSON. Once the engine has said so, its tree can be built without any checks,
// several times faster than by a parser that has to explain faults.
import { maskPlaceholders, plainText } from "../policy/text.js";
import { PLAIN_JSON, type Member, type Node, type StringNode } from "../policy/tree.js";
import { memoize } from "../support/collections.js";
import { MAX_DEPTH, nestedTooDeeply } from "../support/errors.js";

const SPACE = 32;
const COMMA = 44;
const COLON = 58;
const LITERAL = /[^\s,\]}]+/y;

/** Policies repeat their strings, and one copy of each makes later lookups by it cheap. */
const textOfToken = memoize((token: string) => maskPlaceholders(plainText(JSON.parse(token) as string)));

class Builder {
  private at = 0;
  hasUnknown = false;

  constructor(private readonly text: string) {}

  value(depth: number): Node {
    const first = this.next();
    if (first === '"') return this.string();
    const start = this.at++;
    if (first !== "{" && first !== "[") {
      LITERAL.lastIndex = start;
      const token = LITERAL.exec(this.text)?.[0] ?? "";
      return {
        kind: "literal",
        value: JSON.parse(token) as number | boolean | null,
        span: { start, end: (this.at = start + token.length) },
      };
    }
    if (depth >= MAX_DEPTH) throw nestedTooDeeply();
    if (first === "[") {
      const items: Node[] = [];
      for (let next = this.next(); next !== "]"; next = this.next())
        items.push(next === '"' ? this.string() : this.value(depth + 1));
      return { kind: "array", items, span: { start, end: ++this.at } };
    }
    const members: Member[] = [];
    while (this.next() !== "}") members.push({ key: this.string(), value: this.value(depth + 1) });
    return { kind: "object", members, span: { start, end: ++this.at } };
  }

  /** The first character of the next token that is not a comma or a colon. */
  private next(): string {
    const { text } = this;
    let { at } = this;
    for (let code = text.charCodeAt(at); code <= SPACE || code === COMMA || code === COLON;)
      code = text.charCodeAt(++at);
    this.at = at;
    return text.charAt(at);
  }

  private string(): StringNode {
    const { text, at: start } = this;
    let close = text.indexOf('"', start + 1);
    if (text[close - 1] === "\\") for (close = start + 1; text[close] !== '"';) close += text[close] === "\\" ? 2 : 1;
    this.at = close + 1;
    const { written, masked, unknowns, meanings } = textOfToken(text.slice(start, this.at));
    if (unknowns.length > 0) this.hasUnknown = true;
    return { kind: "string", written, masked, unknowns, meanings, span: { start, end: this.at } };
  }
}

/** Undefined when the text is not valid JSON. */
export function parseValidJson(text: string): Node | undefined {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return undefined;
  }
  const builder = new Builder(text);
  const root = builder.value(0);
  if (!builder.hasUnknown) PLAIN_JSON.set(root, { text, value });
  return root;
}
