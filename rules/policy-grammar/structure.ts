// Checks a policy's structure: against the JSON schema, for a `Version`, and for the elements that its kind needs or forbids.
import validate from "#validate/policy";
import { listedEntries } from "../../src/access/grants/actions.js";
import { namesPrincipal } from "../../src/policy/build.js";
import { isRcp } from "../../src/policy/kinds.js";
import type { Policy, PolicyKind, Statement } from "../../src/policy/model.js";
import { OPERATORS } from "../../src/policy/operators.js";
import { isConditional } from "../../src/policy/presence.js";
import { isKnown, POLICY_VARIABLE } from "../../src/policy/text.js";
import {
  follow,
  isNoneInABranch,
  isOpaque,
  memberOf,
  membersOf,
  openingOf,
  toPlain,
  visit,
  type Member,
  type Node,
} from "../../src/policy/tree.js";
import { verbatimDataOf } from "../../src/policy/verbatim.js";
import { splitAction } from "../../src/reference/aws/actions.js";
import { lookUp, RESOURCE_IS_OPTIONAL } from "../../src/reference/corrections.js";
import { SIZE_LIMITS } from "../../src/reference/limits.js";
import { collect } from "../../src/support/collections.js";
import { pathOf, schemaErrors, type SchemaError } from "../../src/support/schema.js";
import { nearestSpellings } from "../../src/support/spelling.js";
import type { Severity } from "../finding.js";
import { IN_A_BRANCH } from "../shared/helpers.js";
import type { WrongShape } from "./identities.js";
import type { Fault, VersionRisk } from "./messages.js";

/** Whether a key of `node` may be `name` misspelt. If so, only the stray key is reported, and not the missing element too. */
function hasMisspelt(node: Node, name: string): boolean {
  return membersOf(node).some(({ key }) => !isKnown(key) || nearestSpellings(key.written, [name]).length > 0);
}

function foundIn(node: Node): WrongShape["found"] {
  if (node.kind === "string") return { text: node.written };
  return node.kind === "literal" ? { text: String(node.value) } : node.kind === "array" ? "list" : "object";
}

function explain(document: Node, error: SchemaError): Fault | undefined {
  const path = pathOf(error);
  const node = follow(document, path);
  const { additionalProperty, missingProperty, allowedValues } = error.params;
  const name = path.findLast((step) => !/^\d+$/.test(step));
  if (additionalProperty !== undefined) {
    const key = memberOf(node, additionalProperty)?.key;
    const allowed = Object.keys(error.parentSchema?.properties ?? {});
    return key && isKnown(key)
      ? { span: key.span, messageId: "stray-element", data: { name: additionalProperty, allowed } }
      : undefined;
  }
  if (missingProperty !== undefined) {
    return hasMisspelt(node, missingProperty)
      ? undefined
      : { span: openingOf(node), messageId: "missing-element", data: { name: missingProperty } };
  }
  const isMisplacedKey = path.at(-2) === "Condition" && !OPERATORS.has(name ?? "");
  if (
    isOpaque(node) ||
    isMisplacedKey ||
    ((allowedValues ?? error.keyword === "const") && node.kind === "string" && !isKnown(node))
  )
    return undefined;
  const wanted = allowedValues?.map(String) ?? error.parentSchema?.$comment ?? "";
  return {
    ...(isNoneInABranch(node) ? IN_A_BRANCH : {}),
    span: openingOf(node),
    messageId: "wrong-shape",
    data: { name, isItem: name !== path.at(-1), wanted, found: foundIn(node) },
  };
}

export function shapeFaults(document: Node): Fault[] {
  if (!memberOf(document, "Statement") && memberOf(document, "Effect")) {
    return [{ span: openingOf(document), messageId: "bare-statement", data: undefined }];
  }
  return schemaErrors(validate, verbatimDataOf(document) ?? toPlain(document)).flatMap(
    (error) => explain(document, error) ?? [],
  );
}

const SEVERITY_OF = {
  refused: "error",
  "dead-variable": "warning",
  "may-be-refused": "warning",
  none: "info",
} as const satisfies Record<VersionRisk, Severity>;

function usesVariable({ document }: Policy): boolean {
  let isUsed = false;
  visit(document, (node) => {
    isUsed ||= node.kind === "string" && node.masked.search(POLICY_VARIABLE) >= 0;
  });
  return isUsed;
}

/** What a missing `Version` does, such as making AWS refuse the policy. No `sizeLimit` means we do not know where it is attached. */
function riskOf(policy: Policy): VersionRisk {
  const { sizeLimit, isBare, kind } = policy;
  if (sizeLimit === SIZE_LIMITS.managed || isRcp(policy)) return "refused";
  if (usesVariable(policy)) return "dead-variable";
  return sizeLimit === undefined && (isBare || (kind !== "trust" && kind !== "resource")) ? "may-be-refused" : "none";
}

export function versionFaults(policy: Policy): Fault[] {
  const { document } = policy;
  const statement = memberOf(document, "Statement");
  if (!statement || memberOf(document, "Version") || hasMisspelt(document, "Version")) return [];
  const risk = riskOf(policy);
  const data = { name: "Version", risk };
  return [{ severity: SEVERITY_OF[risk], span: statement.key.span, messageId: "missing-version", data }];
}

type Requirement = "required" | "optional" | "forbidden";

function requirementOf(element: string, kind: PolicyKind, statement: Statement): Requirement {
  if (element === "Principal") return kind === "trust" || kind === "resource" ? "required" : "forbidden";
  if (element === "Action" || (kind !== "trust" && kind !== "resource")) return "required";
  if (kind === "trust") return "forbidden";
  const isOptional = listedEntries(statement).every(
    ({ written }) => written === "*" || lookUp(RESOURCE_IS_OPTIONAL, splitAction(written)[0]).length > 0,
  );
  return isOptional ? "optional" : "required";
}

function elementFault({ kind }: Policy, statement: Statement, element: string, negated: string): Fault | undefined {
  const { node } = statement;
  const requirement = requirementOf(element, kind, statement);
  const members = [memberOf(node, element), memberOf(node, negated)].filter((member) => member !== undefined);
  // An element whose whole value is unknown may be left out at deployment, so it does not count as present.
  const isCertain = ({ value }: Member): boolean =>
    !isOpaque(value) && (element !== "Principal" || namesPrincipal(statement));
  const [first, second] = members.filter(isCertain);
  if (
    members.length === 0 &&
    requirement === "required" &&
    !hasMisspelt(node, element) &&
    !hasMisspelt(node, negated)
  ) {
    return { span: openingOf(node), messageId: "missing-for-kind", data: { name: element, kind } };
  }
  if (!first) return undefined;
  if (requirement === "forbidden" || (kind === "trust" && first.key.written === "NotPrincipal")) {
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

const ELEMENTS = [
  { element: "Action", negated: "NotAction" },
  { element: "Resource", negated: "NotResource" },
  { element: "Principal", negated: "NotPrincipal" },
];

export function elementFaults(policy: Policy, statement: Statement): Fault[] {
  // Skip a statement that the template's caller supplies: we cannot see which elements it has.
  if (policy.openStatements.includes(statement.node.span)) return [];
  return collect(ELEMENTS, ({ element, negated }) => elementFault(policy, statement, element, negated));
}
