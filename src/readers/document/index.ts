// Reads a file that is one policy document, with nothing around it.
import path from "node:path";
import { optionsOf } from "../../policy/branches.js";
import { isOpaque, memberOf, type Node } from "../../policy/tree.js";
import type { Source } from "../../support/source.js";
import { checkDocumentLength } from "../budget.js";
import { resolveAlone } from "../cloudformation/alone.js";
import { dataReader, type DataRoot } from "../data-file.js";
import { addDocument, kindFromFileName, looksLikePolicy, looksLikeStatements, mentionsPolicy } from "../documents.js";
import { formatOf } from "../formats.js";
import type { Collector, Reader } from "../reader.js";
import { documentAround } from "../statements.js";

const SIGNATURE = { json: /./s, yaml: /\b(Statement|Effect)["']?\s*:|\bVersion["']?\s*:\s*["']?20(12|08)-10/ };
const UNRENDERED = "a template that is not JSON until it is rendered. Lint the rendered text";
const DEEP_NESTING = /^([[{]("[^"]{0,40}"\s*:)?\s*){200}/;
const INTRINSIC_FUNCTION = /Fn::|"Ref"|\bRef:|![A-Z]/;

/** Whether a JSON file is reported though it has no IAM keyword: it is empty but named like a policy, or nested too deeply. */
function isSuspect(source: Source): boolean {
  const { text } = source;
  const isBlankPolicy = text.trim() === "" && /polic/i.test(path.basename(source.path));
  return (isBlankPolicy || DEEP_NESTING.test(text)) && formatOf(source) === "json";
}

function isPolicy(node: Node): boolean {
  return node.kind === "string"
    ? isOpaque(node) || (node.written.startsWith("{") && mentionsPolicy(node.written))
    : looksLikePolicy(node) || looksLikeStatements(node);
}

function readDocument(into: Collector, { root, format, name, kind }: DataRoot): boolean {
  const { source } = root.span;
  // `addDocument` refuses such a policy too, but only once all of it has been built.
  if (memberOf(root, "Statement")) checkDocumentLength(root.span);
  if (!optionsOf(root).some(isPolicy) || (isOpaque(root) && !mentionsPolicy(source.text))) return false;
  if (isOpaque(root)) into.unread.push({ span: root.span, reason: UNRENDERED });
  // A document cut from a template may still call CloudFormation's functions.
  const document = INTRINSIC_FUNCTION.test(source.text) ? resolveAlone(root) : root;
  // A YAML file that is a list of statements is valid: the Serverless Framework and others include statements that way.
  const whole = document?.kind === "array" && format === "yaml" ? documentAround(document) : document;
  const fallbackKind = kindFromFileName(source.path);
  addDocument(into, whole, { name, kind, fallbackKind, syntax: { format }, isBare: true });
  return true;
}

const reader = dataReader("policy document", SIGNATURE, readDocument);

export const documentReader: Reader = { ...reader, isOwn: (source) => reader.isOwn(source) || isSuspect(source) };
