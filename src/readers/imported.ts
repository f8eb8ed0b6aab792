// Brings a value from another unit's outputs into the unit being read. Where it is not certain which unit supplies the value,
// lists what each candidate would give, so that a comparison sees any of them change.
import { constant, operation, STEPS, type Derivation } from "../policy/derivation.js";
import { derivationOf, derivationOfUnknown } from "../policy/derive.js";
import { Identities, type Tests } from "../policy/identities.js";
import { resolvedTree } from "../policy/references.js";
import { partsOf, textOf, type Part, type Reference, type Text } from "../policy/text.js";
import { mapTree, type Node } from "../policy/tree.js";
import { collect, once } from "../support/collections.js";
import { relativePath } from "../support/paths.js";
import type { Span } from "../support/source.js";
import type { Repository } from "./reader.js";
import { settingsIn } from "./settings.js";
import { stringOfParts } from "./syntax/segments.js";

/** Matches the unknowns that are equal in both units. A stack can import only within its own account and region. */
export const SAME_IN_BOTH = /^\$\{(AWS::(Partition|Region|AccountId|URLSuffix)|data\.aws_partition\.[\w.-]+)\}$/;

/** What each address in another unit starts with, as in `network/vpc.yaml#Role`, so that it is not taken for this unit's `Role`. */
export function prefixOf(repository: Repository, unit: string): string {
  return `${repository.nameOf(unit)}#`;
}

/** Marks an expression as another unit's. Its `data.aws_caller_identity`, for one, may find another account than this unit's. */
export function inUnit(prefix: string, derivation: Derivation): Derivation {
  return operation(prefix, derivation);
}

function importedReference(reference: Reference, prefix: string): Reference {
  const { property, home } = reference;
  const importedText = (text: Text | undefined): Text | undefined =>
    text && textOf(partsOf(text).map((part) => importedPart(part, prefix)));
  return {
    ...reference,
    property: property && ((name) => importedText(property(name))),
    home: home && ((field) => importedPart(home(field), prefix)),
  };
}

function importedPart(part: Part, prefix: string): Part {
  if (typeof part === "string" || SAME_IN_BOTH.test(part.source)) return part;
  const { source, refersTo } = part;
  return {
    ...part,
    // An output that passes on a third unit's value already names that unit.
    source: source.includes("#") ? source : `\${${prefix}${source.replace(/^\$\{(.*)\}$/s, "$1")}}`,
    refersTo: refersTo && importedReference(refersTo, prefix),
    derivation: inUnit(prefix, derivationOfUnknown(part)),
    isComputed: true,
  };
}

/** Another unit's value, placed at `span` in this unit, so that findings point to the import and `fix` edits neither. */
export function imported(value: Node, prefix: string, span: Span): Node {
  return mapTree(value, (node) => {
    const parts = node.kind === "string" ? partsOf(node).map((part) => importedPart(part, prefix)) : undefined;
    const own = parts ? stringOfParts(parts, span) : { importedFrom: node.importedFrom ?? node.origin ?? node.span };
    return { ...node, ...own, span, origin: undefined, isIndirect: true };
  });
}

/** An output that an import may stand for. `unit` is an absolute path, and `span` is where the output's value is typed. */
export interface Candidate {
  readonly unit: string;
  readonly value: Node;
  readonly span: Span;
  /** The output's name, if the import stands for all of a unit's outputs. */
  readonly name?: string | undefined;
}

/** A step for `Derivation.producers`. `diff` treats it as a variable called `name`, to which each candidate gives a value. */
export function producedBy(name: string, find: () => Candidate[], { folder }: Repository, tests: Tests): Derivation {
  const candidates = once(find);
  const settings = once(() => {
    const identities = new Identities(tests);
    const hash = (node: Node): string => identities.ofNode(resolvedTree(node));
    return collect(candidates() ?? [], ({ unit, value, span, name: own }) =>
      settingsIn(value, {
        file: relativePath(folder, unit) || ".",
        span,
        within: own === undefined ? [] : [own],
        hash,
      }),
    );
  });
  const from = once(() => {
    const all = candidates() ?? [];
    const members = collect(all, ({ name: own, value }) =>
      own === undefined ? undefined : operation(STEPS.member, constant(own), derivationOf(value)),
    );
    return members.length > 0 ? [operation(STEPS.object, ...members)] : all.map(({ value }) => derivationOf(value));
  });
  return { how: name, settings: () => settings() ?? [], from: () => from() ?? [] };
}
