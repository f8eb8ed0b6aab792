import { actionsOf, listedEntries } from "../src/access/actions.js";
import { arnFault, type ArnFault } from "../src/access/arn-faults.js";
import { arnPattern } from "../src/access/arn.js";
import type { Statement, Value } from "../src/policy/model.js";
import { citeAction, citeTable } from "../src/reference/citations.js";
import { collect } from "../src/support/collections.js";
import { code } from "../src/support/phrases.js";
import { written } from "./helpers.js";
import type { Problem, Rule } from "./rule.js";

const SHAPE = "`arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE`";

const MALFORMED = {
  "not-an-arn": { cause: "is not an ARN", help: `Write \`*\`, or an ARN: ${SHAPE}.` },
  unsubstituted: { cause: "has a parameter without its dollar sign", help: "Write `${AWS::...}`, inside `Fn::Sub`." },
  partition: {
    cause: "does not name a partition",
    help: "Write `aws`, `aws-cn`, `aws-us-gov` or another partition as the second field.",
  },
  "service-case": { cause: "has capitals in its service", help: "Write the third field in lower case." },
  "missing-field": {
    cause: "has a name where the region or account belongs",
    help: `Add the missing colon or field: ${SHAPE}.`,
  },
};

export const invalidArn: Rule = {
  id: "invalid-arn",
  description: "A resource is not an ARN, or its region or account field can never match",
  severity: "error",
  check: ({ statements }) =>
    collect(statements, (statement) =>
      collect(statement.resources?.values ?? [], (resource) => {
        const fault = arnFault(resource);
        return fault && describe(statement, resource, fault);
      }),
    ),
};

function describe(statement: Statement, resource: Value, fault: ArnFault): Problem {
  const entries = listedEntries(statement);
  const type = "type" in fault ? fault.type : undefined;
  const actions = entries.flatMap(actionsOf);
  const action = actions.find(({ targets }) => targets.some((target) => target.type === type)) ?? actions[0];
  const common = {
    statement,
    span: resource.span,
    subject: resource.written,
    actions: written(entries),
    citations: [action ? citeAction(action) : citeTable(arnPattern(resource).fields?.service ?? "", "resource types")],
  };
  if (!("type" in fault)) {
    const { cause, help } = MALFORMED[fault.kind];
    const severity = fault.kind === "missing-field" ? "warning" : "error";
    return {
      ...common,
      severity,
      summary: `${code(resource.written)} ${cause}.`,
      consequence: "AWS refuses the policy, or this entry matches nothing.",
      help,
    };
  }
  const { kind, isEmpty, template } = fault;
  return {
    ...common,
    severity: "warning",
    summary: isEmpty
      ? `${code(resource.written)} leaves the ${kind} empty, but the ARN of each ${code(fault.type.name)} has one.`
      : `${code(resource.written)} names ${kind === "account" ? "an" : "a"} ${kind}, but no ${code(fault.type.name)} ARN has one.`,
    consequence: "This entry matches nothing.",
    help: `${isEmpty ? `Write the ${kind} or \`*\`` : `Leave the ${kind} empty`}. The shape is ${code(template)}.`,
    resourceTypes: [fault.type.name],
  };
}
