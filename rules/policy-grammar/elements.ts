// Checks a policy's structure: against the JSON schema, for a `Version`, and for the elements that its kind needs or forbids.
import { listedEntries } from "../../src/access/grants/actions.js";
import { namesPrincipal } from "../../src/policy/build.js";
import type { Policy, PolicyKind, Statement } from "../../src/policy/model.js";
import { isConditional } from "../../src/policy/presence.js";
import { isOpaque, memberOf, openingOf, type Member } from "../../src/policy/tree.js";
import { collect } from "../../src/support/collections.js";
import { splitAction } from "../../src/reference/aws/actions.js";
import { lookUp, RESOURCE_IS_OPTIONAL } from "../../src/reference/corrections.js";
import type { Fault } from "./messages.js";
import { hasMisspelt } from "./shape.js";

type Presence = "required" | "optional" | "forbidden";

function presenceOf(element: string, kind: PolicyKind, statement: Statement): Presence {
  if (element === "Principal") return kind === "trust" || kind === "resource" ? "required" : "forbidden";
  if (element === "Action" || (kind !== "trust" && kind !== "resource")) return "required";
  if (kind === "trust") return "forbidden";
  const isOptional = listedEntries(statement).every(
    ({ written }) => written === "*" || lookUp(RESOURCE_IS_OPTIONAL, splitAction(written)[0]).length > 0,
  );
  return isOptional ? "optional" : "required";
}

function elementFault({ kind }: Policy, statement: Statement, element: string): Fault | undefined {
  const { node } = statement;
  const presence = presenceOf(element, kind, statement);
  const members = [memberOf(node, element), memberOf(node, `Not${element}`)].filter((member) => member !== undefined);
  // An element whose whole value is unknown may be left out at deployment, so it does not count as present.
  const isCertain = ({ value }: Member): boolean =>
    !isOpaque(value) && (element !== "Principal" || namesPrincipal(statement));
  const [first, second] = members.filter(isCertain);
  if (
    members.length === 0 &&
    presence === "required" &&
    !hasMisspelt(node, element) &&
    !hasMisspelt(node, `Not${element}`)
  ) {
    return { span: openingOf(node), messageId: "missing-for-kind", data: { name: element, kind } };
  }
  if (!first) return undefined;
  if (presence === "forbidden" || (kind === "trust" && first.key.written === "NotPrincipal")) {
    return { span: first.key.span, messageId: "forbidden-for-kind", data: { name: first.key.written, kind } };
  }
  if (second) return { span: second.key.span, messageId: "both-forms", data: { name: element } };
  const isEmpty =
    first.value.kind === "array" &&
    first.value.items.length === 0 &&
    !isConditional(statement) &&
    !first.value.isIndirect;
  return isEmpty ? { span: first.value.span, messageId: "empty-list", data: { name: first.key.written } } : undefined;
}

export function elementFaults(policy: Policy, statement: Statement): Fault[] {
  // Skip a statement that the template's caller supplies: we cannot see which elements it has.
  if (policy.openStatements.includes(statement.node.span)) return [];
  return collect(["Action", "Resource", "Principal"], (element) => elementFault(policy, statement, element));
}
