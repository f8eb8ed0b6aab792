// Which elements a statement must and must not have, by the policy's kind.
import { listedEntries } from "../../src/access/actions.js";
import { namesPrincipal } from "../../src/policy/build.js";
import type { Policy, PolicyKind, Statement } from "../../src/policy/model.js";
import { isOpaque, memberOf, openingOf, type Member } from "../../src/policy/tree.js";
import { splitAction } from "../../src/reference/actions.js";
import { lookUp, RESOURCE_IS_OPTIONAL } from "../../src/reference/corrections.js";
import { code } from "../../src/support/phrases.js";
import type { Fault } from "./fault.js";
import { hasMisspelt } from "./shape.js";

export const KIND_NAMES: Record<PolicyKind, string> = {
  identity: "an identity policy",
  trust: "a trust policy",
  resource: "a resource policy",
  boundary: "a permissions boundary",
  scp: "a service control policy",
};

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
  // An unknown value may come to nothing.
  const isCertain = ({ value }: Member): boolean =>
    !isOpaque(value) && (element !== "Principal" || namesPrincipal(statement));
  const [first, second] = members.filter(isCertain);
  if (
    members.length === 0 &&
    presence === "required" &&
    !hasMisspelt(node, element) &&
    !hasMisspelt(node, `Not${element}`)
  ) {
    return {
      span: openingOf(node),
      summary: `${code(element)} is missing, and each statement of ${KIND_NAMES[kind]} needs it.`,
      help: `Add ${code(element)} or ${code(`Not${element}`)}.`,
    };
  }
  if (!first) return undefined;
  if (presence === "forbidden" || (kind === "trust" && first.key.written === "NotPrincipal")) {
    return {
      span: first.key.span,
      summary: `${code(first.key.written)} is not allowed in ${KIND_NAMES[kind]}.`,
      help: "Remove it, or set the policy's kind if it is of another.",
    };
  }
  if (second)
    return {
      span: second.key.span,
      summary: `A statement cannot have both ${code(element)} and ${code(second.key.written)}.`,
      help: "Keep one of them.",
    };
  const isEmpty =
    first.value.kind === "array" &&
    first.value.items.length === 0 &&
    !statement.isConditional &&
    !first.value.isIndirect;
  return isEmpty
    ? {
        span: first.value.span,
        summary: `${code(first.key.written)} is an empty list.`,
        help: "List at least one, or remove the statement.",
      }
    : undefined;
}

export function elementFaults(policy: Policy, statement: Statement): Fault[] {
  // A statement that the template's caller fills in has whichever elements the caller gives it.
  if (policy.openStatements.includes(statement.node.span)) return [];
  return ["Action", "Resource", "Principal"].flatMap((element) => elementFault(policy, statement, element) ?? []);
}
