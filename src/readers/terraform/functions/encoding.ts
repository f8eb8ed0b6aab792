// Terraform's functions that encode and decode JSON and YAML, and its functions that read files.
import path from "node:path";
import {
  isOpaque,
  listNode,
  mapTree,
  membersOf,
  stringNode,
  type Node,
  type StringNode,
} from "../../../policy/tree.js";
import { memoizeWeakly } from "../../../support/collections.js";
import { causeOf, InputError } from "../../../support/errors.js";
import { textAt, wholeOf, type Source } from "../../../support/source.js";
import { matches } from "../../../support/wildcard.js";
import { unwrap } from "../../documents.js";
import { filledIn } from "../../filled-in.js";
import { attempt, SyntaxFault } from "../../syntax/fault.js";
import { parseTemplate } from "../../syntax/hcl/parser.js";
import { parseJson } from "../../syntax/json.js";
import * as lazy from "../../syntax/lazy.js";
import { concatenate, joinSegments, segmentsOf, verbatimSegment } from "../../syntax/segments.js";
import type { Builtin } from "../definitions.js";
import { evaluateTemplateFile } from "../evaluate/templates.js";
import { computedAt, isMerged, knownPath, knownText, literal, unitFolder, type Value } from "../values.js";
import { toSet } from "./collections.js";

/** Makes a Terraform function that reads the file named by its first argument, and passes the file to `apply`. */
const ofFile =
  (apply: (source: Source, ...rest: Parameters<Builtin>) => Value | undefined): Builtin =>
  (args, span, evaluation) => {
    const name = knownPath(args[0]);
    if (name === undefined) evaluation.definitions.noteUnknownPath();
    let source: Source | undefined;
    try {
      source = name === undefined ? undefined : evaluation.definitions.files?.read(name, span.source);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return { ...computedAt(span, "file", args), unreadReason: `a policy file: ${causeOf(error)}` };
    }
    return source && apply(source, args, span, evaluation);
  };

/** The result of `file()`. Cached, so that a policy file is a single document however often it is read. */
const textOfFile = memoizeWeakly((source: Source): Value => {
  const whole = wholeOf(source);
  const text = joinSegments([verbatimSegment(whole)], whole);
  const tree = /^\s*[{[]/.test(source.text) ? attempt(() => parseJson(source)) : undefined;
  return { ...text, document: tree && { tree: tree instanceof SyntaxFault ? text : tree, syntax: { format: "json" } } };
});

const partsOfFile = memoizeWeakly((source: Source) => attempt(() => parseTemplate(source)));

const templatefile = ofFile((source, [, variables], _, evaluation) => {
  if (!/[$%]\{/.test(source.text)) return textOfFile(source);
  const parts = partsOfFile(source);
  if (parts instanceof SyntaxFault) return undefined;
  const scope = new Map(
    membersOf(variables).map(({ key, value }) => [key.written, filledIn(value, `\${${key.written}}`)]),
  );
  return evaluateTemplateFile(parts, wholeOf(source), scope, evaluation.forTemplateFile());
});

/** Makes `jsondecode` or `yamldecode`. Results are cached, so a file is decoded once however many modules read it. */
function decoder(parse: (text: StringNode) => Node | undefined): Builtin {
  const decode = memoizeWeakly((written: Node): Value | undefined => {
    const tree = written.kind === "string" ? attempt(() => parse(written)) : written;
    if (!tree || tree instanceof SyntaxFault) return undefined;
    return mapTree(tree, (node) => ({ ...node, isIndirect: true }));
  });
  return ([text]) => {
    const { document } = text ?? {};
    const written = document?.tree ?? text?.rendered ?? text;
    if (!written || isOpaque(written) || isMerged(document)) return undefined;
    return document?.syntax.format === "hcl" && written.kind === "string" ? written : decode(written);
  };
}

/** Our YAML parser leaves `12`, `yes` and `off` as strings. This makes them numbers and Booleans, as `yamldecode` does. */
function withYamlTypes(node: Node): Node {
  if (node.kind === "array") return { ...node, items: node.items.map(withYamlTypes) };
  if (node.kind === "object")
    return { ...node, members: node.members.map((each) => ({ ...each, value: withYamlTypes(each.value) })) };
  const text = node.kind === "string" ? textAt(node.span) : "";
  if (/^(y|Y|yes|Yes|YES|on|On|ON|n|N|no|No|NO|off|Off|OFF)$/.test(text))
    return literal(/^(y|on)/i.test(text), node.span);
  return /^-?(0|[1-9]\d{0,14})$/.test(text) ? literal(Number(text), node.span) : node;
}

/** Supports only `*` and `?`, within one path segment. A pattern with `**`, `[` or `{` gives an unknown value. */
const fileset: Builtin = ([base, glob], span, { definitions: { files } }) => {
  const [folder, pattern] = [knownPath(base), knownText(glob)];
  if (!files || folder === undefined || pattern === undefined || /\*\*|[[{]/.test(pattern)) return undefined;
  let found = [""];
  for (const step of path.posix.normalize(pattern).split("/"))
    found = found.flatMap((parent) => {
      const names =
        step === ".." ? [step] : files.list(path.join(folder, parent)).filter((name) => matches(step, name));
      return names.map((name) => path.posix.join(parent, name));
    });
  const items = found.map((name) => stringNode(name, span));
  // No match gives an unknown value rather than an empty set, because a build step may create the files later.
  return items.length > 0 ? toSet(listNode(items, span)) : undefined;
};

export const ENCODING_FUNCTIONS: Record<string, Builtin> = {
  jsonencode: ([tree], span) =>
    tree && { ...computedAt(span, "jsonencode", [tree]), document: { tree, syntax: { format: "hcl" } } },
  jsondecode: decoder(unwrap),
  yamldecode: decoder((own) => lazy.embeddedYaml().parseEmbeddedYaml(segmentsOf(own), own.span, withYamlTypes)),
  file: ofFile(textOfFile),
  templatefile,
  fileset,
  fileexists: ([file], span, { definitions: { files } }) => {
    const name = knownPath(file);
    return name !== undefined && files?.list(path.dirname(name)).includes(path.basename(name))
      ? literal(true, span)
      : undefined;
  },
  abspath: ([file], span) => {
    const name = knownPath(file);
    if (name === undefined || path.isAbsolute(name)) return undefined;
    return name === "."
      ? unitFolder(span)
      : concatenate([unitFolder(span), stringNode(`/${path.posix.normalize(name)}`, span)], span);
  },
  get_terragrunt_dir: (_, span) => unitFolder(span),
};
