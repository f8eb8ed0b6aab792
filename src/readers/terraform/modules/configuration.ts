// Parses the files of one module, in HCL or JSON syntax, and combines them as Terraform does.
import { fromText } from "../../../policy/derivation.js";
import path from "node:path";
import { collect, compareText, memoizeWeakly } from "../../../support/collections.js";
import { InputError } from "../../../support/errors.js";
import { textAt, type Source, type Span } from "../../../support/source.js";
import { isTerraformFile } from "../../formats.js";
import { IGNORE_MARKER, type Collector } from "../../reader.js";
import { SyntaxFault } from "../../syntax/fault.js";
import { attributeOf, type Attribute, type Block, type Body } from "../../syntax/hcl/ast.js";
import { parseHcl } from "../../syntax/hcl/parser.js";
import { parseJson } from "../../syntax/json.js";
import { nestedTypeOf } from "../blocks.js";
import { addressOf } from "./instances.js";
import { bodyOf } from "./json-syntax.js";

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

/** Combines a module's files in Terraform's order: by name, with override files last. */
export function configurationOf(sources: readonly Source[], into: Collector): Configuration {
  const isOverride = ({ path: file }: Source): boolean => /(^|_)override\.(tf|tofu)/.test(path.basename(file));
  const ordered = sources.toSorted(
    (a, b) =>
      Number(isOverride(a)) - Number(isOverride(b)) || compareText(path.basename(a.path), path.basename(b.path)),
  );
  const bodies = collect(ordered, (source) => parseInto(into, source));
  const [blocks, positions] = [[] as Block[], new Map<string, number>()];
  for (const block of bodies.flatMap((body) => body.blocks)) {
    const address = addressOf(block);
    const at = block.type !== "locals" && isOverride(block.span.source) ? positions.get(address) : undefined;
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
