// Works out CloudFormation's intrinsic functions as far as the template alone allows.
import {
  isOpaque,
  itemsOf,
  memberOf,
  serialize,
  stringAt,
  valueAt,
  type Member,
  type Node,
  type ObjectNode,
} from "../../policy/tree.js";
import type { Source, Span } from "../../support/source.js";
import { concatenate, fixedPiece, interleave, piecesOf, splitPiece, stretchesOf, unknownString } from "../pieces.js";

const MAX_NAME_LENGTH = 80;

function unknownCall({ key, value }: Member, span: Span): Node {
  const argument = value.kind === "string" ? value.written : serialize(value, ({ written }) => written);
  return unknownString(`\${${key.written}(${argument.replace(/["{}$]/g, "").slice(0, MAX_NAME_LENGTH)})}`, span);
}

function substitute(argument: Node, span: Span, source: Source): Node | undefined {
  const [template, variables] = itemsOf(argument);
  if (template?.kind !== "string") return undefined;
  const items = piecesOf(template, source).flatMap((piece) =>
    splitPiece(piece, stretchesOf(piece.part, /\$\{!|\$\{[^${}]*\}/g), (text, place) => {
      if (text === "${!") return fixedPiece("${", place);
      const name = text.slice(2, -1).trim();
      const value = valueAt(variables, name);
      const resolved = value ? resolve(value, source) : unknownString(`\${${name}}`, place);
      return isOpaque(resolved) ? unknownString(resolved.written, place) : resolved;
    }),
  );
  return concatenate(items, span, source);
}

function join(argument: Node, span: Span, source: Source): Node | undefined {
  const [separator, list] = itemsOf(argument).map((item) => resolve(item, source));
  if (separator?.kind !== "string" || list?.kind !== "array") return undefined;
  return concatenate(interleave(list.items, separator), span, source);
}

function call(member: Member, span: Span, source: Source): Node | undefined {
  const { key, value } = member;
  const [first, ...rest] = itemsOf(value);
  const name = stringAt(first);
  switch (key.written) {
    case "Ref":
      if (name === "AWS::NoValue") return undefined;
      return name === undefined ? unknownCall(member, span) : unknownString(`\${${name}}`, span);
    case "Fn::GetAtt":
      return unknownString(
        `\${${itemsOf(value)
          .map((item) => stringAt(item) ?? "(attribute)")
          .join(".")}}`,
        span,
      );
    case "Fn::If":
      if (name === undefined || rest.length !== 2) return unknownCall(member, span);
      return { kind: "choice", test: name, options: rest.map((option) => resolve(option, source)), span };
    case "Fn::Sub":
      return substitute(value, span, source) ?? unknownCall(member, span);
    case "Fn::Join":
      return join(value, span, source) ?? unknownCall(member, span);
    case "Fn::ToJsonString":
      return resolve(value, source);
    default:
      return unknownCall(member, span);
  }
}

function functionOf(node: ObjectNode): Member | undefined {
  const [only, ...more] = node.members;
  const isCall = only && more.length === 0 && /^(Ref$|Fn::(?!ForEach))/.test(only.key.written);
  return isCall ? only : memberOf(node, "Fn::Transform");
}

/** Undefined for `AWS::NoValue`. */
export function resolve(node: Node, source: Source): Node | undefined {
  if (node.kind === "array") return { ...node, items: node.items.flatMap((item) => resolve(item, source) ?? []) };
  if (node.kind !== "object") return node;
  const member = functionOf(node);
  if (member) {
    const result = call(member, node.span, source);
    return result && node.isIndirect ? { ...result, isIndirect: true } : result;
  }
  const members = node.members.flatMap(({ key, value }) => {
    const resolved = resolve(value, source);
    return resolved ? [{ key, value: resolved }] : [];
  });
  return { ...node, members };
}
