// Parses the files of one module, in HCL or JSON syntax, and combines them as Terraform does.
import path from "node:path";
import { constant, fromText } from "../../../policy/derivation.js";
import { itemsOf, membersOf, type Node, type StringNode } from "../../../policy/tree.js";
import { collect, compareText, memoizeWeakly } from "../../../support/collections.js";
import { InputError } from "../../../support/errors.js";
import { code } from "../../../support/phrases.js";
import { firstCharacterOf, textAt, wholeOf, type Source, type Span } from "../../../support/source.js";
import { isTerraformFile } from "../../formats.js";
import { IGNORE_MARKER, type Collector } from "../../reader.js";
import { SyntaxFault } from "../../syntax/fault.js";
import { attributeOf, type Attribute, type Block, type Body, type Expression } from "../../syntax/hcl/ast.js";
import { parseHcl, parseTemplate } from "../../syntax/hcl/parser.js";
import { parseJson } from "../../syntax/json.js";
import { segmentsOf } from "../../syntax/segments.js";
import { nestedTypeOf } from "../blocks.js";
import { addressOf } from "./instances.js";

/** `.tf.json` does not distinguish blocks from arguments. These are the blocks that affect access, with their label counts. */
const TOP_LEVEL_BLOCKS = new Map(
  Object.entries({ resource: 2, data: 2, module: 1, variable: 1, output: 1, locals: 0 }),
);
const NESTED_BLOCKS = new Map(
  Object.entries({
    dynamic: 1,
    content: 0,
    statement: 0,
    condition: 0,
    principals: 0,
    not_principals: 0,
    inline_policy: 0,
    customer_managed_policy_reference: 0,
    permissions_boundary: 0,
  }),
);

function templateOf(node: StringNode, isLiteral: boolean): Expression {
  const { written: text, span } = node;
  const place = segmentsOf(node)[0]?.place ?? (() => span);
  if (isLiteral) return { kind: "template", parts: [{ kind: "text", text, place, span }], span };
  return { kind: "template", parts: parseTemplate(span.source, { text, place }), span };
}

function expressionOf(node: Node, isLiteral: boolean): Expression {
  const { span } = node;
  if (node.kind === "string") return templateOf(node, isLiteral);
  if (node.kind === "array")
    return { kind: "tuple", items: node.items.map((item) => expressionOf(item, isLiteral)), span };
  if (node.kind !== "object") return { kind: "literal", value: node.kind === "literal" ? node.value : null, span };
  const entries = node.members.map(({ key, value }) => ({
    key: templateOf(key, isLiteral),
    value: expressionOf(value, isLiteral),
  }));
  return { kind: "object", entries, span };
}

function blocksOf(type: string, node: Node, missing: number, labels: string[]): Block[] {
  return itemsOf(node).flatMap((item) => {
    if (missing > 0)
      return membersOf(item).flatMap(({ key, value }) => blocksOf(type, value, missing - 1, [...labels, key.written]));
    const hasBlocks = !/^(module|variable|output|locals)$/.test(type);
    const body = bodyOf(item, hasBlocks ? NESTED_BLOCKS : new Map(), type === "variable");
    return [{ type, labels, ...body, span: item.span }];
  });
}

/** Converts `.tf.json` data to HCL blocks and expressions. Strings are templates, except in a `variable` or `description`. */
function bodyOf(node: Node, blocks: ReadonlyMap<string, number> = TOP_LEVEL_BLOCKS, isVariable = false): Body {
  const body: Body = { attributes: [], blocks: [] };
  for (const { key, value } of membersOf(node).filter((member) => member.key.written !== "//")) {
    const labels = itemsOf(value).every(({ kind }) => kind === "object") ? blocks.get(key.written) : undefined;
    if (labels !== undefined) for (const block of blocksOf(key.written, value, labels, [])) body.blocks.push(block);
    else
      body.attributes.push({
        name: key.written,
        value: expressionOf(value, isVariable || key.written === "description"),
        span: { ...key.span, end: value.span.end },
      });
  }
  return body;
}

const TOFU_EXTENSION = /\.tofu(?=(\.json)?$)/;
const BEARS_ON_ACCESS = /iam|polic|permission|grant|sso|module|override/;

/** A file's text without `terraform` and `provider` blocks: `x.tf` and `x.tofu` often differ only in the versions they pin. */
function deployedTextOf(source: Source): string {
  const body = parse(source);
  if (!("blocks" in body)) return source.text;
  const blocks = body.blocks.filter(({ type }) => type !== "terraform" && type !== "provider");
  return blocks.map(({ span }) => textAt(span)).join("\n");
}

/**
 * OpenTofu reads `x.tofu` in place of `x.tf`, and Terraform reads no `.tofu` file. We read both, so that a lint misses
 * nothing. This adds a blind spot wherever the two tools would deploy different things from a module's `sources`. Source:
 * https://opentofu.org/docs/language/files/ ("Extension precedence")
 */
function addTofuBlindSpots({ deployment }: Collector, sources: readonly Source[]): void {
  const nameOf = (source: Source): string => path.basename(source.path);
  const tofuFiles = sources.filter((source) => TOFU_EXTENSION.test(source.path));
  for (const tofu of tofuFiles.length < sources.length ? tofuFiles : []) {
    const hidden = sources.find((source) => nameOf(source) === nameOf(tofu).replace(TOFU_EXTENSION, ".tf"));
    const [own, other] = [deployedTextOf(tofu), hidden ? deployedTextOf(hidden) : ""];
    if (hidden ? fromText(own).how === fromText(other).how : !BEARS_ON_ACCESS.test(nameOf(tofu) + own)) continue;
    deployment.addBlindSpot({
      kind: "unread",
      cause: hidden
        ? `what OpenTofu deploys, since it reads ${code(nameOf(tofu))} in place of ${code(nameOf(hidden))}`
        : `what Terraform deploys, since it does not read ${code(nameOf(tofu))}`,
      span: firstCharacterOf(wholeOf(tofu)),
      derivation: () => (hidden ? fromText(`${own}\nhides\n${other}`) : constant(nameOf(tofu))),
    });
  }
}

export interface Configuration extends Body {
  readonly locals: ReadonlyMap<string, Attribute>;
  /** Blocks by address, such as `aws_iam_role.x` or `variable.y`. If two blocks share an address, the later block wins. */
  readonly byAddress: ReadonlyMap<string, Block>;
}

const HOLDS_POLICY = /aws_iam_(\w+_)?policy|assume_role_policy|\bStatement\b|\beffect\s*=\s*\W?(Allow|Deny)/;

/** Parses a file, or returns the error. The result is cached, so that a module with many callers is parsed once. */
export const parse = memoizeWeakly((source: Source): (Body & { comments: Span[] }) | SyntaxFault | InputError => {
  try {
    const isJson = isTerraformFile(source.path) && /\.json$/i.test(source.path);
    return isJson ? { ...bodyOf(parseJson(source)), comments: [] } : parseHcl(source);
  } catch (error) {
    if (error instanceof SyntaxFault || error instanceof InputError) return error;
    throw error;
  }
});

/** A text that two files share if they differ only in comments and layout. Undefined for a file that does not parse. */
export function syntaxOf(source: Source): string | undefined {
  const body = parse(source);
  if (!("blocks" in body)) return undefined;
  return JSON.stringify([body.attributes, body.blocks], (key, value: unknown) => {
    // A number's text counts, since a long one loses digits as a JavaScript number.
    const { kind, span } = (value ?? {}) as Partial<Expression>;
    return key === "span" ? undefined : kind === "literal" && span ? textAt(span) : value;
  });
}

/** Parses a file and records any failure in `into`. What a broken file defines stays unknown; other files are still read. */
function parseInto(into: Collector, source: Source): Body | undefined {
  const body = parse(source);
  if (body instanceof InputError) into.refusals.push({ source, reason: body.message });
  else if (!(body instanceof SyntaxFault)) {
    into.comments.push(...body.comments.filter((span) => textAt(span).includes(IGNORE_MARKER)));
    return body;
  } else if (HOLDS_POLICY.test(source.text)) into.faults.push(body);
  else
    into.deployment.addBlindSpot({
      kind: "unread",
      cause: "a file that does not parse",
      span: body.span,
      derivation: () => fromText(source.text),
    });
  return undefined;
}

/** Applies a block from `override.tf`, which replaces each argument it sets and all nested blocks of each type it has. */
function overridden(block: Block, override: Block): Block {
  const types = new Set(override.blocks.map(nestedTypeOf));
  return {
    ...block,
    attributes: [...override.attributes, ...block.attributes.filter(({ name }) => !attributeOf(override, name))],
    blocks: [...block.blocks.filter((each) => !types.has(nestedTypeOf(each))), ...override.blocks],
  };
}

export function isOverrideFile(source: Source): boolean {
  return /(^|_)override\.(tf|tofu)/.test(path.basename(source.path));
}

/** Combines a module's files in Terraform's order: by name, with override files last. */
export function configurationOf(sources: readonly Source[], into: Collector): Configuration {
  addTofuBlindSpots(into, sources);
  const ordered = sources.toSorted(
    (a, b) =>
      Number(isOverrideFile(a)) - Number(isOverrideFile(b)) ||
      compareText(path.basename(a.path), path.basename(b.path)),
  );
  const bodies = collect(ordered, (source) => parseInto(into, source));
  const [blocks, positions] = [[] as Block[], new Map<string, number>()];
  for (const block of bodies.flatMap((body) => body.blocks)) {
    const address = addressOf(block);
    const at = block.type !== "locals" && isOverrideFile(block.span.source) ? positions.get(address) : undefined;
    const earlier = at === undefined ? undefined : blocks[at];
    if (earlier && at !== undefined) {
      blocks[at] = overridden(earlier, block);
      into.understood.push(earlier.span);
    } else positions.set(address, blocks.push(block) - 1);
  }
  const locals = blocks.flatMap(({ type, attributes }) => (type === "locals" ? attributes : []));
  return {
    blocks,
    attributes: bodies.flatMap(({ attributes }) => attributes),
    locals: new Map(locals.map((local) => [local.name, local])),
    byAddress: new Map(blocks.map((block) => [addressOf(block), block])),
  };
}
