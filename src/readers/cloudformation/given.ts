import { itemsOf, stringAt, stringNode, valueAt, type Node } from "../../policy/tree.js";
import { collect } from "../../support/collections.js";
import { InputError } from "../../support/errors.js";
import { code, codeList } from "../../support/phrases.js";
import type { Span } from "../../support/source.js";
import { nodeOfGiven, type Filling } from "../given.js";
import { splitAt } from "../syntax/segments.js";
import { knownText } from "./intrinsics.js";

/** References to these types say who holds which policy, so `--var` replaces them only inside policy documents. */
const LINKED_TYPES = /^AWS::(IAM::(Role|User|Group|ManagedPolicy)|SSO::PermissionSet)$/;

/** Splits the value of a list parameter at its commas, and trims each item, as CloudFormation does. */
export function listIn(node: Node): Node | undefined {
  const known = knownText(node);
  return splitAt(known === undefined ? node : stringNode(known.trim().replace(/\s*,\s*/g, ","), node.span), ",");
}

/** The value that the user gave for a parameter. Throws `InputError` if it is not among the `AllowedValues`. */
export function givenParameter(filling: Filling, name: string, parameter: Node): Node | undefined {
  const [given, type = ""] = [filling.take(name), stringAt(parameter, "Type")];
  // For an SSM parameter type, a parameter file holds the name of the SSM parameter, and not the value stored there.
  if (!given || (given.file !== undefined && type.startsWith("AWS::SSM::Parameter::Value"))) return undefined;
  const text = [given.value].flat().join();
  const items = type.includes("List") ? text.split(",").map((item) => item.trim()) : undefined;
  const allowed = collect(itemsOf(valueAt(parameter, "AllowedValues")), knownText);
  const stray = allowed.length > 0 ? (items ?? [text]).find((item) => !allowed.includes(item)) : undefined;
  if (stray !== undefined)
    throw new InputError(`the parameter ${code(name)} takes ${codeList(allowed, 10, "or")}, not ${code(stray)}`);
  return nodeOfGiven(items ?? text, parameter.span);
}

/** The value that the user gave for a pseudo parameter such as `AWS::Region`, a resource, or a resource's attribute. */
export function givenReference(filling: Filling, name: string, type: string | undefined, span: Span): Node | undefined {
  if (LINKED_TYPES.test(type ?? "")) return undefined;
  if (name.startsWith("AWS::")) filling.declare(name);
  const given = filling.take(name);
  return given && nodeOfGiven(given.value, span);
}
