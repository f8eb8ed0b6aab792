// Puts the local snippets of `AWS::Include` into a template, and records the macros that remain as unread. Source:
// https://docs.aws.amazon.com/AWSCloudFormation/latest/UserGuide/transform-aws-include.html
import path from "node:path";
import { fromText, type Derivation } from "../../policy/derivation.js";
import { derivationOf, derivedFrom } from "../../policy/derive.js";
import { isKnown } from "../../policy/text.js";
import { sizeOf } from "../../policy/copies.js";
import {
  itemsOf,
  memberOf,
  membersOf,
  stringAt,
  valueAt,
  type Member,
  type Node,
  type ObjectNode,
} from "../../policy/tree.js";
import { cached, collect } from "../../support/collections.js";
import { InputError, unlessUnreadable } from "../../support/errors.js";
import { code } from "../../support/phrases.js";
import { wholeOf, type Source } from "../../support/source.js";
import { Budget, OVER_BUDGET } from "../budget.js";
import { parseDataFile } from "../data-file.js";
import { mentionsPolicy } from "../documents.js";
import { seenFrom } from "../filled-in.js";
import type { Collector, Files } from "../reader.js";
import { carrierUse, grantsAccess } from "../resource-policies.js";

const MACRO = "Fn::Transform";
/** Matches the keys under which a snippet is only a piece of a policy document or of a string. */
const STARTS_PIECE = /statements?$|^Fn::(Join|Sub)$/i;

function isInclude(call: Node): boolean {
  return stringAt(call, "Name") === "AWS::Include";
}

/** The members with those of one key joined, as a snippet's `Resources` are joined to the template's. */
function withSectionsJoined(members: readonly Member[]): Member[] {
  const joined: Member[] = [];
  for (const member of members) {
    const at = joined.findIndex(({ key }) => key.written === member.key.written);
    const [earlier, { value }] = [joined[at]?.value, member];
    if (earlier?.kind !== "object" || value.kind !== "object") joined.push(member);
    else joined[at] = { ...member, value: { ...earlier, members: [...earlier.members, ...value.members] } };
  }
  return joined;
}

class Snippets {
  private readonly budget = new Budget();
  private readonly roots = new Map<Source, Node | undefined>();

  /** `folder` is the template's folder, relative to the unit's. */
  constructor(
    private readonly into: Collector,
    private readonly files: Files,
    private readonly folder: string,
  ) {}

  expandTemplate(root: ObjectNode): Node {
    const others = root.members.filter(({ key }) => key.written === "Parameters");
    const rest = { ...root, members: root.members.filter((member) => !others.includes(member)) };
    const whole = this.merged(this.expandMembers(rest, false), "Transform", false);
    const expanded = this.merged(whole.kind === "object" ? whole : rest, MACRO, false);
    return { ...root, members: [...others, ...withSectionsJoined(membersOf(expanded))], isIndirect: true };
  }

  private expand(node: Node, isPiece: boolean): Node {
    if (node.kind === "object") return this.merged(this.expandMembers(node, isPiece), MACRO, isPiece);
    if (node.kind !== "array") return node;
    const items = collect(node.items, (item) => {
      const own = this.expand(item, isPiece);
      return item.kind === "object" ? itemsOf(own) : own;
    });
    if (items.length === node.items.length && items.every((item, index) => item === node.items[index])) return node;
    return { ...node, items, ...(node.items.some((item) => memberOf(item, MACRO)) && { isIndirect: true }) };
  }

  private expandMembers(node: ObjectNode, isPiece: boolean): ObjectNode {
    const members = node.members.map((member) => {
      const value = this.expand(member.value, isPiece || STARTS_PIECE.test(member.key.written));
      return value === member.value ? member : { ...member, value };
    });
    return members.every((member, index) => member === node.members[index]) ? node : { ...node, members };
  }

  /** Replaces the calls under the key `name` with their snippets. A call that cannot be followed stays. */
  private merged(node: ObjectNode, name: string, isPiece: boolean): Node {
    const macro = memberOf(node, name);
    const calls = itemsOf(macro?.value).map((call) => ({ call, snippet: this.snippetOf(call) }));
    const isAlone = node.members.length === 1 && calls.length === 1;
    const followed = calls.filter(({ snippet }) => snippet && (isAlone || snippet.kind === "object"));
    if (!macro || followed.length === 0) return node;
    const snippets = collect(followed, ({ call, snippet }) => {
      if (!snippet) return undefined;
      if (mentionsPolicy(snippet.span.source.text)) this.into.deployers.push(call.span);
      // A policy is reported in one file, so a piece of one is placed where it is included.
      const splitsDocument = !isAlone && [node, snippet].some((each) => memberOf(each, "Statement"));
      if (!isPiece && !splitsDocument) return snippet;
      this.into.deployers.push(wholeOf(snippet.span.source));
      return seenFrom(snippet, call.span);
    });
    if (isAlone && snippets[0]) return snippets[0];
    const left = calls.filter((each) => !followed.includes(each)).map(({ call }) => call);
    const members = collect(node.members, (member): Member | Member[] | undefined =>
      member !== macro
        ? member
        : [
            ...snippets.flatMap(membersOf),
            ...(left.length > 0
              ? [{ ...macro, value: { kind: "array" as const, items: left, span: macro.value.span } }]
              : []),
          ],
    );
    this.passOverClashes(members);
    return { ...node, members, isIndirect: true };
  }

  /** AWS does not say which value wins when a snippet sets a key that is also set beside it. */
  private passOverClashes(members: readonly Member[]): void {
    const seen = new Map<string, Node>();
    for (const { key, value } of members) {
      const earlier = cached(seen, key.written, () => value);
      if (
        earlier === value ||
        /^(Resources|Outputs|Mappings|Conditions|AWSTemplateFormatVersion|Description)$/.test(key.written)
      )
        continue;
      const reason = `${code(key.written)}, which is set both in a snippet and beside it`;
      this.into.passOver(key.span, reason, () => derivedFrom("either", earlier, value));
    }
  }

  /** A snippet's own includes are not followed, since CloudFormation refuses them. */
  private snippetOf(call: Node): Node | undefined {
    const location = isInclude(call) ? valueAt(call, "Parameters", "Location") : undefined;
    if (location?.kind !== "string" || !isKnown(location) || location.written.includes("://")) return undefined;
    const source = unlessUnreadable(() => this.files.read(path.join(this.folder, location.written), call.span.source));
    const root =
      source &&
      cached(this.roots, source, () => {
        const [own] = parseDataFile(source, this.into).roots;
        if (!own) this.into.passOver(call.span, "a snippet that does not parse", () => fromText(source.text));
        return own;
      });
    if (root && !this.budget.spend(sizeOf(root))) throw new InputError(`has ${OVER_BUDGET}`);
    return root;
  }
}

/** The template with each `AWS::Include` of a local file replaced by that file's content. */
export function withSnippets(root: Node, into: Collector, files: Files | undefined, folder = "."): Node {
  const mayInclude = files && root.kind === "object" && root.span.source.text.includes("AWS::Include");
  return mayInclude ? new Snippets(into, files, folder).expandTemplate(root) : root;
}

/** A resource's properties without a macro among them, which `passOverMacros` reports. */
export function withoutMacro(properties: Node | undefined): Node | undefined {
  if (properties?.kind !== "object" || !memberOf(properties, MACRO)) return properties;
  return { ...properties, members: properties.members.filter(({ key }) => key.written !== MACRO) };
}

/** The macros that may add any resource: among the resources, or an include at the top level. */
function macrosForResources(root: Node): Node[] {
  const atTop = ["Transform", MACRO].flatMap((name) => itemsOf(valueAt(root, name))).filter(isInclude);
  const among = collect(membersOf(valueAt(root, "Resources")), ({ key, value }) =>
    key.written === MACRO || memberOf(value, MACRO) ? value : undefined,
  );
  return [...atTop, ...among];
}

export function mayGainResources(root: Node): boolean {
  return macrosForResources(root).length > 0;
}

/** Reports as unread each macro that may write resources, or the properties of a resource that can hold a policy. */
export function passOverMacros(into: Collector, root: Node, resolve: (node: Node) => Node | undefined): void {
  const derivation = (macro: Node) => (): Derivation => ({ how: MACRO, from: () => [derivationOf(resolve(macro))] });
  for (const macro of macrosForResources(root))
    into.passOver(macro.span, "resources that a macro writes", derivation(macro));
  for (const { value } of membersOf(valueAt(root, "Resources"))) {
    const [macro, type = ""] = [valueAt(value, "Properties", MACRO), stringAt(value, "Type")];
    if (
      macro &&
      (/::(IAM|SSO|Serverless)::|Policy|::Stack/.test(type) || carrierUse(type) !== undefined || grantsAccess(type))
    )
      into.passOver(macro.span, "properties that a macro writes", derivation(macro));
  }
}
