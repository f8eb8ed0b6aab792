import { maskPlaceholders, plainText } from "../../policy/text.js";
import { stringNode, type Member, type Node, type StringNode } from "../../policy/tree.js";
import { MAX_DEPTH, nestedTooDeeply } from "../../support/errors.js";
import type { Source } from "../../support/source.js";

const SPACE = 32;
const COMMA = 44;
const COLON = 58;
const LITERAL = /[^\s,\]}]+/y;

/** Builds the tree of text that `JSON.parse` has accepted. With no checks, it is several times faster than `parseJsonIn`. */
class Builder {
  private at = 0;
  private readonly text: string;

  constructor(private readonly source: Source) {
    this.text = source.text;
  }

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
        span: { source: this.source, start, end: (this.at = start + token.length) },
      };
    }
    if (depth >= MAX_DEPTH) throw nestedTooDeeply();
    if (first === "[") {
      const items: Node[] = [];
      for (let next = this.next(); next !== "]"; next = this.next())
        items.push(next === '"' ? this.string() : this.value(depth + 1));
      return { kind: "array", items, span: { source: this.source, start, end: ++this.at } };
    }
    const members: Member[] = [];
    while (this.next() !== "}") members.push({ key: this.string(), value: this.value(depth + 1) });
    return { kind: "object", members, span: { source: this.source, start, end: ++this.at } };
  }

  /** Skips white space, commas and colons, and returns the first character of the next token. */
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
    const value = JSON.parse(text.slice(start, this.at)) as string;
    return stringNode(maskPlaceholders(plainText(value)), { source: this.source, start, end: this.at });
  }
}

/** The fast path for nearly every file. Undefined when the text is not valid JSON. */
export function parseValidJson(source: Source): Node | undefined {
  try {
    JSON.parse(source.text);
  } catch {
    return undefined;
  }
  return new Builder(source).value(0);
}
