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
import type { Span } from "../../support/source.js";
import {
  concatenate,
  fixedSegment,
  interleave,
  segmentsOf,
  splitSegment,
  stretchesOf,
  unknownString,
} from "../syntax/segments.js";

const MAX_NAME_LENGTH = 80;

function unknownCall({ key, value }: Member, span: Span): Node {
  const argument = value.kind === "string" ? value.written : serialize(value, ({ written }) => written);
  return unknownString(`\${${key.written}(${argument.replace(/["{}$]/g, "").slice(0, MAX_NAME_LENGTH)})}`, span);
}

function substitute(argument: Node, span: Span): Node | undefined {
  const [template, variables] = itemsOf(argument);
  if (template?.kind !== "string") return undefined;
  const items = segmentsOf(template).flatMap((segment) =>
    splitSegment(segment, stretchesOf(segment.part, /\$\{!|\$\{[^${}]*\}/g), (text, place) => {
      if (text === "${!") return fixedSegment("${", place);
      const name = text.slice(2, -1).trim();
      const value = valueAt(variables, name);
      const resolved = value ? resolve(value) : unknownString(`\${${name}}`, place);
      return isOpaque(resolved) ? unknownString(resolved.written, place) : resolved;
    }),
  );
  return concatenate(items, span);
}

function join(argument: Node, span: Span): Node | undefined {
  const [separator, list] = itemsOf(argument).map((item) => resolve(item));
  if (separator?.kind !== "string" || list?.kind !== "array") return undefined;
  return concatenate(interleave(list.items, separator), span);
}

function call(member: Member, span: Span): Node | undefined {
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
      return { kind: "choice", test: name, options: rest.map((option) => resolve(option)), span };
    case "Fn::Sub":
      return substitute(value, span) ?? unknownCall(member, span);
    case "Fn::Join":
      return join(value, span) ?? unknownCall(member, span);
    case "Fn::ToJsonString":
      return resolve(value);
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
export function resolve(node: Node): Node | undefined {
  if (node.kind === "array") return { ...node, items: node.items.flatMap((item) => resolve(item) ?? []) };
  if (node.kind !== "object") return node;
  const member = functionOf(node);
  if (member) {
    const result = call(member, node.span);
    return result && node.isIndirect ? { ...result, isIndirect: true } : result;
  }
  const members = node.members.flatMap(({ key, value }) => {
    const resolved = resolve(value);
    return resolved ? [{ key, value: resolved }] : [];
  });
  return { ...node, members };
}
