// Reads the templates in a CDK test's snapshot file. CDK source is a program, so it is only reported as unread.
import path from "node:path";
import type { Member, Node, StringNode } from "../../policy/tree.js";
import { MAX_DEPTH, nestedTooDeeply } from "../../support/errors.js";
import { textAt, wholeOf, withLineFeeds, type Source, type Span } from "../../support/source.js";
import * as lazy from "../cloudformation/lazy.js";
import { fileNameOf } from "../data-file.js";
import { addDocument, isDocument, mentionsPolicy } from "../documents.js";
import { formatOf } from "../formats.js";
import type { Collector, Reader, Unit } from "../reader.js";
import { attempt, SyntaxFault } from "../syntax/fault.js";
import { embeddedYaml } from "../syntax/lazy.js";
import {
  fixedSegment,
  fuseSegments,
  joinSegments,
  segmentsOf,
  splitSegment,
  stretchesOf,
  unknownString,
  verbatimSegment,
} from "../syntax/segments.js";
import { addFound, findWrapped } from "../wrapped/index.js";

interface Snapshot {
  readonly title: string;
  readonly span: Span;
  /** The snapshot's value. Undefined if the snapshot is not plain data. */
  readonly value: Node | undefined;
}

const OPENING = /(?:[A-Z]\w* )?[[{]/y;
const KEY = /"(?:[^"\r\n]|"(?!: ))*": /y;
const SPACE = /[\s,]*/y;
/** Matches a quote that may end a string. Captures the next line's indentation and first character. */
const CLOSING = /",[ \t]*\r?\n(?:[ \t]*\r?\n)*([ \t]*)(\S)/g;

/** Parses one Jest or Vitest snapshot. It looks like JSON, but quotes and line breaks in strings are not escaped. */
class Parser {
  private at: number;

  constructor(
    private readonly whole: Span,
    private readonly text: string,
  ) {
    this.at = whole.start;
  }

  /** Parses the next value. `outer` is the indentation of the line on which the enclosing list or object opens. */
  value(depth: number, outer?: string): Node | undefined {
    if (depth > MAX_DEPTH) throw nestedTooDeeply();
    this.match(SPACE);
    const start = this.at;
    const indent = /^[ \t]*/.exec(this.text.slice(this.text.lastIndexOf("\n", start - 1) + 1, start))?.[0] ?? "";
    if (this.text[start] === '"') return this.string(indent, outer);
    const opening = this.match(OPENING);
    if (opening) return this.collection(opening.endsWith("[") ? "]" : "}", start, depth, indent);
    const word = this.match(/[^\r\n]*?(?=,?[ \t]*\r?\n)/y);
    if (!word) return undefined;
    if (/^(true|false|null|-?\d+(\.\d+)?)$/.test(word))
      return { kind: "literal", value: JSON.parse(word) as number | boolean | null, span: this.spanFrom(start) };
    // Any other word is a property matcher, such as `Any<String>`, and stands for an unknown value.
    return unknownString(`\${${word}}`, this.spanFrom(start));
  }

  private collection(closer: string, start: number, depth: number, indent: string): Node | undefined {
    const [items, members]: [Node[], Member[]] = [[], []];
    for (this.match(SPACE); this.text[this.at] !== closer; this.match(SPACE)) {
      const from = this.at;
      if (from >= this.whole.end || (closer === "}" && !this.match(KEY))) return undefined;
      const key = closer === "}" ? this.between(from, this.at - 2) : undefined;
      const value = this.value(depth + 1, indent);
      if (!value) return undefined;
      if (key) members.push({ key, value });
      else items.push(value);
    }
    this.at++;
    const span = this.spanFrom(start);
    return closer === "}" ? { kind: "object", members, span } : { kind: "array", items, span };
  }

  /** Parses a string, which may hold unescaped quotes. It ends at a `",` if the next line is indented as an item or a `]`/`}`. */
  private string(indent: string, outer: string | undefined): StringNode | undefined {
    const start = this.at;
    if (outer === undefined) return this.between(start, this.text.lastIndexOf('"', this.whole.end) + 1);
    CLOSING.lastIndex = start + 1;
    for (let found = CLOSING.exec(this.text); found && found.index < this.whole.end; found = CLOSING.exec(this.text)) {
      const [, next, first = ""] = found;
      if (next === ("]}".includes(first) ? outer : indent)) return this.between(start, (this.at = found.index + 1));
      CLOSING.lastIndex = found.index + 1;
    }
    return undefined;
  }

  /** The text between two quotes, unescaped. Jest before 29 escaped it twice, for JSON and then for JavaScript: both are undone. */
  private between(start: number, end: number): StringNode {
    const { source } = this.whole;
    const inner = verbatimSegment({ source, start: start + 1, end: end - 1 });
    const isEscaped = typeof inner.part === "string" && inner.part.includes('\\\\"') && !/(?<!\\)"/.test(inner.part);
    const escapes = stretchesOf(inner.part, isEscaped ? /\\\\(\\\\|")|\\[^]/g : /\\[^]/g);
    const segments = splitSegment(inner, escapes, (text, span) => fixedSegment(text.slice(-1), span));
    // An escape is no boundary in the text: `Fn::Sub` must find `\${AWS::Region}` in one segment.
    return joinSegments([fuseSegments(segments, { source, start, end })], { source, start, end });
  }

  private match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0];
    this.at += found?.length ?? 0;
    return found;
  }

  private spanFrom(start: number): Span {
    return { ...this.whole, start, end: this.at };
  }
}

function parseSnapshots(source: Source): Snapshot[] {
  const text = withLineFeeds(source.text);
  const headers = [...text.matchAll(/^[ \t]*exports\[`((?:[^`\\]|\\.)*)`\] = `/gm)];
  return headers.map(({ 0: header, 1: title = "", index }, position) => {
    const end = text.lastIndexOf("`;", headers[position + 1]?.index ?? text.length);
    const span = { source, start: index + header.length, end: Math.max(end, index + header.length) };
    return { title, span, value: new Parser(span, text).value(0) };
  });
}

export const UNSYNTHESISED = "CDK source with no synthesised template. Run `cdk synth`, then `policy-lint cdk.out`";

const generated = "a snapshot";

function isApp({ path: file, text }: Source): boolean {
  if (file.endsWith("cdk.json")) return path.basename(file) === "cdk.json" && /"app"\s*:/.test(text);
  return (
    /\.([cm]?[jt]s|py|java|kt|cs|go)$/.test(file) &&
    /aws-cdk-lib|@aws-cdk\/|\baws_cdk\b|amazon\.awscdk|Amazon\.CDK|aws-cdk-go/.test(text)
  );
}

/** A snapshot's data. A string that holds a policy or template is parsed as YAML, which covers JSON too. */
function dataIn(value: Node | undefined): Node | undefined {
  if (value?.kind !== "string") return value;
  if (!mentionsPolicy(value.written)) return undefined;
  const tree = attempt(() => embeddedYaml().parseEmbeddedYaml(segmentsOf(value), value.span));
  return tree instanceof SyntaxFault ? undefined : tree;
}

function readSnapshots({ sources: [source], kind }: Unit, into: Collector): void {
  const snapshots = parseSnapshots(source).filter(({ span }) => /Statement|AWS::IAM::/.test(textAt(span)));
  for (const { title, span, value } of snapshots) {
    const root = dataIn(value);
    if (!root) continue;
    const data = { root, format: "json", name: title || fileNameOf(source), kind, files: undefined } as const;
    if (lazy.template().readTemplate(into, data, { prefix: snapshots.length > 1 ? `${title}/` : "", generated }))
      into.understood.push(span);
    else if (isDocument(root)) addDocument(into, root, { name: title, kind, syntax: { format: "json", generated } });
    else
      for (const found of findWrapped(root, true))
        addFound(into, found, data, { syntax: { format: "json", generated } });
  }
}

export const cdkReader: Reader = {
  name: "CDK",
  isOwn: (source) => isApp(source) || (formatOf(source) === "snapshot" && /Statement|AWS::IAM::/.test(source.text)),
  read(unit, into) {
    const [source] = unit.sources;
    if (isApp(source)) into.unread.push({ span: wholeOf(source), reason: UNSYNTHESISED });
    else readSnapshots(unit, into);
    return true;
  },
};
