// The `resource-mismatch` rule: an action that fits no resource of its statement, or a resource that fits no action.
import { actionsOf, listedEntries, spansServices } from "../../src/access/grants/actions.js";
import { typedStatement } from "../../src/access/resources/typed.js";
import { arnForm } from "../../src/advice/arn-style.js";
import { pasted, pasteStyleOf } from "../../src/advice/pasting.js";
import type { Deployment } from "../../src/deployment/model.js";
import type { Policy, Statement } from "../../src/policy/model.js";
import { collect, mapSome, unique, type Some } from "../../src/support/collections.js";
import { misspellingOf } from "../invalid-arn/faults.js";
import { shapeFault } from "../invalid-arn/shapes.js";
import { servicesFor } from "../policy-grammar/placement.js";
import { correction } from "../repairs.js";
import type { FindingOf, Rule } from "../rule.js";
import { byCause, itemFor } from "../shared/helpers.js";
import { adviceFor, repairOf, wouldEmpty, type Remedied } from "../shared/remedies.js";
import { judge, type Mismatch } from "./judge.js";
import { MESSAGES } from "./messages.js";
import { candidatesFor, remedyFor, removalOf, UNKNOWN_RESOURCE } from "./remedies.js";
import { unusedArns, unusedFindings } from "./unused.js";

export const resourceMismatch: Rule = {
  id: "resource-mismatch",
  description: "An action has no resource of its type in the statement, or a resource has no action",
  severity: "warning",
  messages: MESSAGES,
  check: (policy, { holders, deployment, isSelected }) =>
    collect(policy.statements, (statement) => {
      const resources = statement.resources?.isNegated === false ? statement.resources.values : [];
      if (resources.length === 0 || resources.some(({ written }) => written === "*")) return [];
      const typed = typedStatement(statement);
      // Skip another service's actions in a resource policy. `policy-grammar` reports them, and no ARN would make them work.
      const services = isSelected("policy-grammar") ? servicesFor(policy, deployment) : undefined;
      const entries = listedEntries(statement).filter(
        (entry) =>
          !services || spansServices(entry) || actionsOf(entry).some(({ service }) => services.includes(service)),
      );
      const mismatches = collect(entries, (entry) => judge(holders, statement, typed, entry));
      // An action with no resource and a resource with no action are usually one mistake, so report only the action.
      const hidesUnused = ({ action, severity }: Mismatch): boolean => severity !== "info" && action.targets.length > 0;
      const unmatched = byCause(
        mismatches,
        ({ action, severity, doubt }) => `${severity} ${String(action.targets.length === 0)} ${doubt ?? ""}`,
        (group) => {
          const unused = group.some(hidesUnused) ? unusedArns(typed) : [];
          const indexes = unused.map((value) => typed.resources?.values.indexOf(value) ?? -1);
          return report(policy, deployment, statement, group, indexes);
        },
      );
      return mismatches.some(hidesUnused)
        ? unmatched
        : [...unmatched, ...unusedFindings(policy, holders, statement, typed)];
    }),
};

/** A remedy for each of the actions, or none if one has no remedy or may work as it is. */
function remediesFor(policy: Policy, statement: Statement, group: Some<Mismatch>): Remedied[] {
  const [{ doubt, severity }] = group;
  const companions = group.map(({ entry }) => entry);
  const remedied = collect(doubt ? [] : group, ({ entry, action }) => {
    const remedy =
      severity === "info" ? removalOf(statement, action) : remedyFor({ policy, statement, entry, action, companions });
    return remedy && { entry, remedy };
  });
  return remedied.length === group.length ? remedied : [];
}

function report(
  policy: Policy,
  deployment: Deployment,
  statement: Statement,
  group: Some<Mismatch>,
  unused: readonly number[],
): FindingOf<typeof MESSAGES> {
  const [{ entry, action, severity, doubt }] = group;
  const resources = statement.resources?.values ?? [];
  const [meant] = collect(resources, (value) => {
    const { type, corrected } = (shapeFault(value) ? undefined : misspellingOf(statement, value)) ?? {};
    return corrected && action.targets.some((target) => target.type === type) ? { value, corrected } : undefined;
  });
  const remedied = meant ? [] : remediesFor(policy, statement, group);
  const repairs =
    remedied.length > 0
      ? repairOf(policy, statement, remedied, unused)
      : {
          repair: meant && correction(meant.value, meant.corrected),
          whyNoRepair: (meant ?? doubt) ? undefined : UNKNOWN_RESOURCE,
        };
  const advised = wouldEmpty(policy, statement, remedied) ? [] : remedied;
  return {
    severity,
    statement,
    span: entry.span,
    ...repairs,
    messageId: action.targets.length === 0 ? "takes-only-star" : "takes-other-types",
    data: {
      isDeny: statement.effect === "Deny",
      isGrantedElsewhere: severity === "info",
      doubt,
      corrected: meant?.corrected.written,
    },
    items: mapSome(group, (each) => {
      const types = unique(each.action.targets.map(({ type }) => type));
      const remedy = advised.find((one) => one.entry === each.entry)?.remedy;
      return {
        ...itemFor(
          each,
          types.map(({ name }) => name),
        ),
        forms: types.map((type) => arnForm(type, resources)),
        candidates: candidatesFor(deployment, statement, each.action).map((arn) => pasted(arn, pasteStyleOf(policy))),
        advice: remedy && adviceFor(policy, statement, remedy, advised),
      };
    }),
  };
}
