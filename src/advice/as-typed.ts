// Gives values as their author typed them, so that advice which repeats one follows when its variables change.
import type { Resource } from "../deployment/resources.js";
import { partsOf, textOf, type Part, type Text } from "../policy/text.js";
import { meaningOf, resourceTypeOf } from "../reference/aws/references.js";
import { NAMINGS } from "../reference/resources/arns.js";
import { contains, textAt, type Span } from "../support/source.js";
import { referenceTo } from "./new-statement.js";

export function isTerraform({ templateType }: Resource): boolean {
  return !templateType.includes("::");
}

/** Matches a reference that means the same anywhere in its module or service, as `each.value` does not. */
export const SHARED_NAME = /^\$\{((local|var|module|data|aws_\w+)(\.[\w-]+)+|self:[\w.-]+)\}$/;

/** A value before its locals and references were filled in, so that the new statement follows when they change. */
export function asTyped(text: Text & { readonly formula?: Text | undefined }): Text {
  const { formula, unresolved = text } = text;
  return formula?.unknowns.every(({ source }) => SHARED_NAME.test(source)) ? formula : unresolved;
}

/** The Terraform string or reference that is typed at `span`. Undefined unless it means the same anywhere in its module. */
export function typedInTerraform(span: Span, name = SHARED_NAME): Text | undefined {
  const typed = textAt(span);
  const pieces = (/^"([^"\\]*)"$/.exec(typed)?.[1] ?? `\${${typed}}`).split(/(\$\{[^{}]*\})/);
  const isPlain = pieces.every((piece, index) => (index % 2 === 0 ? !piece.includes("{") : name.test(piece)));
  return isPlain ? textOf(pieces.map((piece, index) => (index % 2 === 0 ? piece : { source: piece }))) : undefined;
}

/** A resource's name as typed. Terraform's locals leave no formula, so a name that has them is read from its file. */
export function typedName(resource: Resource): Text | undefined {
  const { name } = resource;
  if (!name || !isTerraform(resource) || !contains(resource.span, name.span)) return name && asTyped(name);
  return typedInTerraform(name.span) ?? asTyped(name);
}

/** A reference to a name that AWS makes up. A `Ref` gives it for a function, but gives a queue's URL and a topic's ARN. */
export function generatedName(address: string, type: string): Text {
  const [property, argument] = NAMINGS[resourceTypeOf(type)]?.properties ?? [];
  if (!type.includes("::")) return referenceTo(address, argument ?? "id");
  if (meaningOf({ type, attribute: undefined })?.form === "name") return referenceTo(address);
  return referenceTo(address, property === "StateMachineName" ? "Name" : property);
}

/** Copies a text without its links to the unit, which a finding must not keep in memory. Each reference keeps its address. */
export function portable(text: Text): Text {
  const copied = (part: Part): Part[] => {
    if (typeof part === "string") return [part];
    if (!part.refersTo) return [{ source: part.source }];
    const { address, type, attribute } = part.refersTo;
    if (attribute === "(name)" && type) return partsOf(generatedName(address, type));
    // A type whose `Ref` gives its ARN, as a topic's and a secret's do, may have no `Arn` attribute.
    if (attribute === "Arn" && meaningOf({ type, attribute: undefined })?.form === "arn")
      return partsOf(referenceTo(/^\$\{(\w+)\.Arn\}$/.exec(part.source)?.[1] ?? address));
    return [{ source: part.source, refersTo: { address, type, attribute } }];
  };
  return textOf(partsOf(text.unresolved ?? text).flatMap(copied));
}
