import { actionsOf, listedEntries, targetsOf } from "../src/access/actions.js";
import { arnFault } from "../src/access/arn-faults.js";
import { arnForm } from "../src/access/arn-style.js";
import { arnPattern, namesTemplate } from "../src/access/arn.js";
import { doubtAbout } from "../src/access/mismatch.js";
import { resourcesFor } from "../src/access/resources.js";
import type { Policy, Statement, Value } from "../src/policy/model.js";
import { hasSeveralPages } from "../src/reference/citations.js";
import type { Action } from "../src/reference/types.js";
import { collect, unique, type Some } from "../src/support/collections.js";
import { agree, codeList } from "../src/support/phrases.js";
import { aboutCauses, citeEach, deadGrantSeverity, entriesOf, type Affected } from "./helpers.js";
import type { Problem, Rule, Severity } from "./rule.js";

interface Mismatch extends Affected {
  readonly severity: Severity;
  /** Why it may do no harm. */
  readonly doubt: string | undefined;
}

export const resourceMismatch: Rule = {
  id: "resource-mismatch",
  description: "No resource of the statement can be of a type that the action takes",
  severity: "warning",
  check: (policy) =>
    collect(policy.statements, (statement) => {
      const resources = statement.resources?.isNegated === false ? statement.resources.values : [];
      if (resources.length === 0 || resources.some(({ written }) => written === "*")) return [];
      const mismatches = collect(listedEntries(statement), (entry) => judge(policy, statement, resources, entry));
      return aboutCauses(
        mismatches,
        ({ action, severity, doubt }) => `${severity} ${String(action.targets.length === 0)} ${doubt ?? ""}`,
        (items) => describe(statement, resources, items),
      );
    }),
};

/** Whether the ARN would fit once `invalid-arn` is obeyed. */
function isMeantFor(resource: Value, { targets }: Action): boolean {
  const fault = arnFault(resource);
  const { fields } = arnPattern(resource);
  if (!fault) return false;
  return (
    !("type" in fault) ||
    !fields ||
    targets.some(({ type }) => type.arns.some((template) => namesTemplate(fields, template)))
  );
}

function judge(policy: Policy, statement: Statement, resources: readonly Value[], entry: Value): Mismatch | undefined {
  const actions = actionsOf(entry);
  const mayFit = (action: Action): boolean =>
    targetsOf(action).some((target) => resourcesFor(statement, target).length > 0) ||
    hasSeveralPages(action.service) ||
    resources.some((resource) => isMeantFor(resource, action));
  const action = actions.find(({ targets }) => targets.length > 0) ?? actions[0];
  if (!action || actions.some(mayFit)) return undefined;
  const doubt = actions.map((each) => doubtAbout(each, resources)).find(Boolean);
  return { entry, action, doubt, severity: doubt ? "info" : deadGrantSeverity(policy, statement, entry) };
}

function describe(statement: Statement, resources: readonly Value[], items: Some<Mismatch>): Problem {
  const [{ entry, action, severity, doubt }] = items;
  const names = entriesOf(items);
  const [subject, them] = [codeList(names, 3), agree(names, "it", "them")];
  const types = unique(items.flatMap((item) => item.action.targets.map(({ type }) => type)));
  const harm = `This statement never ${statement.effect === "Deny" ? "denies" : "allows"} ${them}${severity === "info" ? ", though another does" : ""}.`;
  const common = { severity, statement, span: entry.span, consequence: doubt ?? harm, citations: citeEach(items) };
  if (action.targets.length === 0) {
    return {
      ...common,
      summary: `${subject} ${agree(names, "takes", "take")} only \`*\`, but the statement lists ARNs.`,
      help: `Move ${them} to a statement with \`"Resource": "*"\`.`,
    };
  }
  // The plainest form, such as a bucket's before an access point's, is the likeliest to be meant.
  const forms = unique(types.map((type) => arnForm(type, resources))).sort((a, b) => a.length - b.length);
  return {
    ...common,
    summary: `${subject} ${agree(names, "acts", "act")} on ${codeList(
      types.map(({ name }) => name),
      3,
      "or",
    )}, which no resource of the statement can be.`,
    help: `List an ARN of the form ${codeList(forms, 3, "or")}, or remove ${them}.`,
    resourceTypes: types.map(({ name }) => name),
  };
}
