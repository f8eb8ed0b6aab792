// Parses a JSON or YAML file once, and offers each of its documents to the readers of those formats.
import { fromText } from "../policy/derivation.js";
import path from "node:path";
import type { PolicyKind } from "../policy/model.js";
import { findPlaceholders } from "../policy/text.js";
import type { Node } from "../policy/tree.js";
import { memoizeLast } from "../support/collections.js";
import { lineText, positionOf, textAt, wholeOf, type Source } from "../support/source.js";
import { checkDocumentLength, LIMITS } from "./budget.js";
import { mentionsPolicy } from "./documents.js";
import { escapesLetters, formatOf } from "./formats.js";
import { templateFile } from "./lazy.js";
import type { Collector, Files, Reader, Unit } from "./reader.js";
import { CONTROL_TAG } from "./syntax/control-tags.js";
import { isUrlEncoded, parseEmbedded, urlDecoded } from "./syntax/embedded-json.js";
import { attempt, SyntaxFault } from "./syntax/fault.js";
import { parseJson } from "./syntax/json.js";
import { yaml } from "./syntax/lazy.js";
import { verbatimSegment } from "./syntax/segments.js";
import { parseYamlWithLoops } from "./syntax/yaml-loops.js";

/** One top-level value of a JSON or YAML file. A YAML file may have several, separated by `---`. */
export interface DataRoot {
  readonly root: Node;
  readonly format: "json" | "yaml";
  /** The file's name, without its extensions. */
  readonly name: string;
  readonly kind: PolicyKind | undefined;
  readonly files: Files | undefined;
  readonly usesDefaults?: boolean | undefined;
}

/** Any file that holds a policy, a role, a user or a resource that may lack a policy matches this pattern, so other files need not be parsed. */
const MAY_HOLD_POLICY =
  /statement|20(12|08)-10-17|\beffect\b|\bactions["']?\s*:|PolicyDocument|(Managed|attach|permission)Polic|AWS::(IAM|Include|SSO|Serverless|CloudFormation|Lambda|SQS|SNS|KMS|S3|\w+::\w*(Permission|BusPolicy))|aws_(iam_|lambda_(\w*permission|function_url)|cloudwatch_event_permission)|^(functions|plugins):|"handler"\s*:|\$\{file\(|\biam\.(aws|services)\./im;
/** Matches a template that gives a resource a role, or has a setting that `diff` compares, such as an authorizer. */
const MAY_SET_ACCESS =
  /AWS::(ApiGateway|AppSync|CloudFront|Cognito|EKS|ElasticLoadBalancingV2|IdentityStore|LakeFormation|OpenSearchServerless|RAM|StepFunctions)|(Role|Profile|Credentials)(Arn|ARN|Name)?["']?\s*:/;
/** Matches a template file that renders JSON: after any `%{ }` directives, it starts with an object or with `jsonencode`. */
const JSON_TEMPLATE = /^\s*(%\{[^}]*\}\s*)*(\{\s*("|[$%]\{)|\$\{~?\s*jsonencode)/;
const JSON_IN_YAML = /^\s*\{\s*"/m;
const TEMPLATE_TAG = /\{\{.*?\}\}|\{%.*?%\}|%\{.*?\}|<%.*?%>/g;
const UNRENDERED_YAML = "a template that is not YAML until it is rendered. Lint the rendered text";

/** Patterns for JSON and YAML text that show, without parsing, that a file may be in a reader's format. */
export interface Signature {
  readonly json: RegExp;
  readonly yaml?: RegExp;
}

function hasSignature(source: Source, signature: Signature): boolean {
  const { text } = source;
  const format = formatOf(source);
  if (format !== "json" && format !== "yaml" && !(format === "template" && JSON_TEMPLATE.test(text))) return false;
  const isMatch =
    format === "yaml"
      ? signature.yaml !== undefined && (signature.yaml.test(text) || JSON_IN_YAML.test(text))
      : signature.json.test(text);
  return (
    (isMatch && (MAY_HOLD_POLICY.test(text) || (text.includes("AWS::") && MAY_SET_ACCESS.test(text)))) ||
    escapesLetters(source)
  );
}

function parseJsonFile(source: Source): Node {
  const { text } = source;
  const whole = wholeOf(source);
  if (isUrlEncoded(text) || formatOf(source) === "template") checkDocumentLength(whole);
  if (isUrlEncoded(text)) return parseEmbedded(urlDecoded(verbatimSegment(whole)), whole);
  const asTemplate = (): Node | undefined => templateFile().parseJsonTemplate(source);
  const tree = (formatOf(source) === "template" ? asTemplate() : undefined) ?? attempt(() => parseJson(source));
  if (!(tree instanceof SyntaxFault)) return tree;
  // Parse the file as a template only if the error is at a placeholder, as in `"a": ${x}`, or the file has control tags.
  const isAtPlaceholder = findPlaceholders(text).some(
    ({ start, end }) => start <= tree.span.start && tree.span.start < end && !text.slice(start, end).includes('":'),
  );
  // A large file with a tag somewhere in it is more likely to be data, such as a log with an object on each line.
  if (!isAtPlaceholder && (text.length > LIMITS.documentLength || text.search(CONTROL_TAG) < 0)) throw tree;
  checkDocumentLength(whole);
  return (text.includes("%{") ? asTemplate() : undefined) ?? parseEmbedded([verbatimSegment(whole)], whole);
}

/** Whether a file is evidently meant to hold a policy. Syntax errors in any other file are not reported. */
function isMeantAsPolicy({ text }: Source, format: DataRoot["format"]): boolean {
  if (format === "json")
    return /["'“”‘’](Statement|Effect)["'“”‘’]|\bStatement\s*:|20(12|08)-10-17|%22Statement|^\s*$/.test(text);
  if (/\beffect["'“”‘’]?\s*:\s*["'“”‘’]?(Allow|Deny)\b/i.test(text) || mentionsPolicy(text)) return true;
  return (
    /^["']?Statement["']?\s*:/m.test(text) ||
    (/\bAWS::\w+::/.test(text) && /\b(Statement|PolicyDocument|Policies|ManagedPolicyArns)\b/.test(text))
  );
}

/** Whether a YAML syntax error is only due to template tags that Helm, Jinja or Terraform has yet to render. */
function isTemplated(source: Source, { span }: SyntaxFault): boolean {
  const hasTag = (text: string): boolean => text.search(TEMPLATE_TAG) >= 0;
  if (!hasTag(source.text)) return false;
  if (hasTag(lineText(source, positionOf(source, span.start).line))) return true;
  const lines = source.text.split(/\r\n?|\n/).filter((line) => line.replace(TEMPLATE_TAG, "").trim() !== "");
  const text = lines.join("\n").replace(TEMPLATE_TAG, "x");
  return !(attempt(() => yaml().parseYaml({ ...source, text })) instanceof SyntaxFault);
}

export function fileNameOf({ path: file }: Source): string {
  return path.basename(file).replace(/(?<=.)(\.(json|ya?ml))?\.[a-z]+$/i, "");
}

/** Parses a JSON or YAML file. On a syntax error there are no `roots`, and the error is reported if the file has a policy. */
export function parseDataFile(source: Source, into: Collector): { format: DataRoot["format"]; roots: Node[] } {
  const format = formatOf(source) === "yaml" ? "yaml" : "json";
  const roots = attempt(() => (format === "yaml" ? yaml().parseYaml(source) : [parseJsonFile(source)]));
  if (!(roots instanceof SyntaxFault)) {
    if (format === "yaml") into.comments.push(...yaml().findComments(source, roots));
    return { format, roots };
  }
  const looped = format === "yaml" && isMeantAsPolicy(source, format) ? parseYamlWithLoops(source) : undefined;
  if (looped) {
    for (const { span } of looped.loops) {
      const text = textAt(span);
      if (/\beffect["']?\s*:/i.test(text)) into.passOver(span, UNRENDERED_YAML, () => fromText(text));
      else into.addLoops(span, text);
    }
    into.comments.push(...yaml().findComments(source, looped.roots));
    return { format, roots: looped.roots };
  }
  if (format === "yaml" && isTemplated(source, roots)) {
    if (isMeantAsPolicy(source, format)) into.passOver(wholeOf(source), UNRENDERED_YAML, () => fromText(source.text));
  } else if (isMeantAsPolicy(source, format)) into.faults.push(roots);
  return { format, roots: [] };
}

/** Parses a JSON or YAML file once for all readers. A reader that takes one of its documents hides that document from the rest. */
const untakenOf = memoizeLast<Unit, { parsed?: ReturnType<typeof parseDataFile> }>(() => ({}));

/** Makes a reader that calls `take` on each document of a file. `take` returns true if it took the document. */
export function dataReader(
  name: string,
  signature: Signature,
  take: (into: Collector, root: DataRoot) => boolean,
): Reader {
  return {
    name,
    isOwn: (source) => hasSignature(source, signature),
    read(unit, into) {
      const { sources, kind, files, usesDefaults } = unit;
      const parsed = (untakenOf(unit).parsed ??= parseDataFile(sources[0], into));
      const rest = { format: parsed.format, name: fileNameOf(sources[0]), kind, files, usesDefaults };
      parsed.roots = parsed.roots.filter((root) => !take(into, { root, ...rest }));
      return parsed.roots.length === 0;
    },
  };
}
