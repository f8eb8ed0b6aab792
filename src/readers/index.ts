// From a file's text to its policies, whatever the format.
import path from "node:path";
import { optionsOf } from "../policy/branches.js";
import { findPlaceholders } from "../policy/text.js";
import { isOpaque, membersOf, valueAt, type Node } from "../policy/tree.js";
import type { Source } from "../support/source.js";
import { readAwsExport } from "./aws-exports.js";
import { resolve } from "./cloudformation/intrinsics.js";
import { readTemplate } from "./cloudformation/template.js";
import {
  addDocument,
  findDocuments,
  kindFromFileName,
  looksLikePolicy,
  looksLikeStatements,
  mentionsPolicy,
} from "./documents.js";
import { isUrlEncoded, parseEmbedded, urlDecoded } from "./embedded-json.js";
import { formatOf } from "./formats.js";
import { parseJson } from "./json.js";
import * as lazy from "./lazy.js";
import { unknownString, verbatimPiece } from "./pieces.js";
import { attempt, emptyReading, SyntaxFault, type Reading, type ReadOptions } from "./reading.js";

/** Every file that holds a policy, or a role or user, says one of these, so the rest need no parsing. */
const MAY_HOLD_POLICY =
  /statement|20(12|08)-10-17|\bEffect\b|PolicyDocument|ManagedPolicyArns|AWS::(IAM|Serverless)::/i;

function readRoot(reading: Reading, root: Node, source: Source, format: "json" | "yaml", { kind }: ReadOptions): void {
  const name = path.basename(source.path).replace(/(?<=.)(\.(json|ya?ml))?\.[a-z]+$/i, "");
  const origin = { source, name, kind, syntax: { format } };
  const isPolicy = (node: Node): boolean =>
    node.kind === "string"
      ? isOpaque(node) || (node.written.startsWith("{") && mentionsPolicy(node.written))
      : looksLikePolicy(node) || looksLikeStatements(node);
  if (optionsOf(root).some(isPolicy) && (!isOpaque(root) || mentionsPolicy(source.text))) {
    const document = /Fn::|"Ref"|\bRef:|![A-Z]/.test(source.text) ? resolve(root, source) : root;
    addDocument(reading, document, { ...origin, isBare: true, fallbackKind: kindFromFileName(source.path) });
  } else if (!readTemplate(reading, root, source, format)) {
    const count = reading.policies.length + reading.faults.length;
    readAwsExport(reading, root, origin);
    // Whatever else wraps a policy, such as a list of them or Terraform's JSON syntax, must not hide it.
    const isUnread = format === "json" && reading.policies.length + reading.faults.length === count;
    for (const { node, path: steps } of isUnread ? findDocuments(root, root.kind === "array" ? "policies" : "") : []) {
      addDocument(reading, node, { ...origin, name: [name, ...steps].join("/"), sizeLimit: null });
    }
    // That syntax's statement blocks are not read, so each of their documents counts as unknown.
    for (const { key } of membersOf(valueAt(root, "data", "aws_iam_policy_document"))) {
      const address = `data.aws_iam_policy_document.${key.written}`;
      addDocument(reading, unknownString(`\${${address}}`, key.span), { ...origin, name: address });
    }
  }
}

function parseJsonFile(source: Source, isTemplate: boolean): Node {
  const { text } = source;
  const whole = { start: 0, end: text.length };
  if (isUrlEncoded(text)) return parseEmbedded(urlDecoded(verbatimPiece(text, 0)), whole);
  const tree = (isTemplate ? lazy.terraform().parseJsonTemplate(source) : undefined) ?? attempt(() => parseJson(text));
  if (!(tree instanceof SyntaxFault)) return tree;
  // A placeholder outside a string is no fault, but one inside a string does not excuse the fault.
  const isAtPlaceholder = findPlaceholders(text).some(
    ({ start, end }) => start <= tree.span.start && tree.span.start < end && !text.slice(start, end).includes('":'),
  );
  if (!isAtPlaceholder) throw tree;
  return (
    (text.includes("%{") ? lazy.terraform().parseJsonTemplate(source) : undefined) ??
    parseEmbedded([verbatimPiece(text, 0)], whole)
  );
}

function readJson(source: Source, isTemplate: boolean, options: ReadOptions): Reading {
  const reading = emptyReading();
  const root = attempt(() => parseJsonFile(source, isTemplate));
  if (!(root instanceof SyntaxFault)) readRoot(reading, root, source, "json", options);
  else if (/["']Statement["']|\bStatement\s*:|20(12|08)-10-17|["']Effect["']|%22Statement|^\s*$/.test(source.text))
    reading.faults.push(root);
  return reading;
}

function readYaml(source: Source, options: ReadOptions): Reading {
  const reading = emptyReading();
  const { text } = source;
  const isOurs =
    /^\s*["']?Type["']?\s*:\s*["']?AWS::|^["']?(Statement|AWSTemplateFormatVersion|PolicyVersion|PolicyDocument|Role|\w+DetailList)["']?\s*:|^\s*\{\s*"/m;
  if (!isOurs.test(text) && !/^provider:/m.test(text) && !/^Version:\s*["']?20|\{.*Type: *["']?AWS::/m.test(text))
    return reading;
  const { parseYaml, findComments } = lazy.yaml();
  const roots = attempt(() => parseYaml(text));
  if (roots instanceof SyntaxFault) {
    const isKubernetes = /^apiVersion:/m.test(text);
    return { ...reading, faults: !isKubernetes && /\bStatement\b|PolicyDocument/.test(text) ? [roots] : [] };
  }
  for (const root of roots) readRoot(reading, root, source, "yaml", options);
  return { ...reading, comments: findComments(text, roots) };
}

/** Throws `InputError` for a file that is refused, such as one nested too deeply. */
export function readSource(source: Source, options: ReadOptions = {}): Reading {
  const format = formatOf(source);
  const { text } = source;
  if (format === "terraform")
    return /polic|Statement|aws_iam_user/i.test(text)
      ? lazy.terraform().readTerraform(source, options)
      : emptyReading();
  const isBlankPolicy = format === "json" && text.trim() === "" && /polic/i.test(path.basename(source.path));
  const isSuspiciouslyDeep = format === "json" && /([[{]("[^"]{0,40}"\s*:)?\s*){200}/y.test(text);
  if (!MAY_HOLD_POLICY.test(text) && !isBlankPolicy && !isSuspiciouslyDeep) return emptyReading();
  if (format === "template" && !/^\s*(\{\s*("|[$%]\{)|\$\{~?\s*jsonencode)/.test(text)) return emptyReading();
  return format === "yaml" ? readYaml(source, options) : readJson(source, format === "template", options);
}
