// The HCL tokenizer: a position in the text, with methods that consume tokens and report syntax faults.
import type { Expected, SyntaxCause } from "../../../policy/syntax-faults.js";
import { MAX_DEPTH, nestedTooDeeply } from "../../../support/errors.js";
import { withLineFeeds, type Source, type Span } from "../../../support/source.js";
import { SyntaxFault } from "../fault.js";

const IDENTIFIER = /[\p{ID_Start}_][\p{ID_Continue}-]*/uy;
const SPACE = /[ \t\r\f\v]+/y;
const SPACE_OR_NEWLINE = /\s+/y;
const LINE_COMMENT = /(#|\/\/)[^\r\n]*/y;

/** The printable ASCII characters that start no comment. */
const TOKEN_STARTS = new Set(
  Array.from({ length: 94 }, (_, index) => String.fromCharCode(33 + index)).filter((each) => !"#/".includes(each)),
);

export class Cursor {
  at = 0;
  /** The offset at which the last consumed token ended. */
  end = 0;
  /** The comments seen, keyed by start offset, because looking ahead may pass the same comment twice. */
  readonly comments = new Map<number, Span>();
  /** True within `(...)` and `[...]`, where newlines mean nothing. Elsewhere a newline ends an attribute or object item. */
  private skipsNewlines = false;
  private depth = 0;

  readonly text: string;

  /** `embedded` is a template inside a JSON string: its unescaped text, and the source position of each character. */
  constructor(
    readonly source: Source,
    readonly embedded?: { readonly text: string; readonly place: (index: number) => Span },
  ) {
    this.text = embedded?.text ?? withLineFeeds(source.text);
  }

  /** Consumes and returns a match of the sticky `pattern` right at the cursor, without skipping white space first. */
  match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.text)) return undefined;
    const found = this.text.slice(this.at, pattern.lastIndex);
    this.at = pattern.lastIndex;
    return found;
  }

  /** Skips white space and comments, and returns the offset of the next token. */
  skip(skipsNewlines = this.skipsNewlines): number {
    for (;;) {
      while (this.text[this.at] === " ") this.at++;
      const start = this.at;
      const next = this.text.charAt(start);
      // The parser tries several tokens at each place, so most calls find nothing to skip.
      if (next === "\n" ? !skipsNewlines : TOKEN_STARTS.has(next)) return start;
      if (this.match(skipsNewlines ? SPACE_OR_NEWLINE : SPACE) !== undefined) continue;
      if (this.text.startsWith("/*", start)) {
        const close = this.text.indexOf("*/", start + 2);
        if (close < 0) this.fail({ id: "hcl-unclosed-comment" });
        this.at = close + 2;
      } else if (this.match(LINE_COMMENT) === undefined) {
        return start;
      }
      this.comments.set(start, this.spanFrom(start, this.at));
    }
  }

  sees(token: string): boolean {
    return this.text.startsWith(token, this.skip());
  }

  take(token: string | RegExp): string | undefined {
    this.skip();
    let found: string | undefined;
    if (typeof token !== "string") found = this.match(token);
    else if (this.text.startsWith(token, this.at)) this.at += (found = token).length;
    if (found !== undefined) this.end = this.at;
    return found;
  }

  takeKeyword(keyword: string): boolean {
    IDENTIFIER.lastIndex = this.skip();
    return IDENTIFIER.exec(this.text)?.[0] === keyword && this.take(keyword) !== undefined;
  }

  takeIdentifier(): string | undefined {
    return this.take(IDENTIFIER);
  }

  expect(token: string): void {
    if (!this.take(token)) this.unexpected({ token });
  }

  expectIdentifier(): string {
    return this.takeIdentifier() ?? this.unexpected("name");
  }

  spanFrom(start: number, end = this.end): Span {
    const { source, embedded } = this;
    if (!embedded) return { source, start, end };
    return { source, start: embedded.place(start).start, end: embedded.place(Math.max(start, end - 1)).end };
  }

  nested<T>(parse: () => T, skipsNewlines = this.skipsNewlines): T {
    if (++this.depth > MAX_DEPTH) throw nestedTooDeeply();
    const outer = this.skipsNewlines;
    this.skipsNewlines = skipsNewlines;
    const result = parse();
    this.skipsNewlines = outer;
    this.depth--;
    return result;
  }

  unexpected(wanted: Expected): never {
    return this.fail({ id: "hcl-unexpected", found: this.text.charAt(this.at), wanted });
  }

  fail(cause: SyntaxCause, start = this.at): never {
    throw new SyntaxFault(cause, this.spanFrom(start, Math.min(start + 1, this.text.length)));
  }
}
