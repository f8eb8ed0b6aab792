// The `resource-mismatch` rule, and its check for actions that can act on none of their statement's resources.
import { actionsOf, listedEntries, spansServices, targetsOf } from "../../src/access/grants/actions.js";
import { arnPattern, namesTemplate } from "../../src/access/resources/arn.js";
import { resourcesFor } from "../../src/access/resources/of-type.js";
import { typedStatement } from "../../src/access/resources/typed.js";
import { arnForm } from "../../src/advice/arn-style.js";
import { doubtAbout } from "../../src/advice/mismatch.js";
import type { Holder } from "../../src/deployment/model.js";
import type { Statement, Value } from "../../src/policy/model.js";
import { hasSeveralPages } from "../../src/reference/aws/citations.js";
import type { Action } from "../../src/reference/aws/types.js";
import { collect, mapSome, unique, type Some } from "../../src/support/collections.js";
import { agree, code, codeList } from "../../src/support/phrases.js";
import { hasWildcard } from "../../src/support/wildcard.js";
import { actionsIn, typesIn, type Severity } from "../finding.js";
import { arnFault, misspellingOf } from "../invalid-arn/faults.js";
import { shapeFault } from "../invalid-arn/shapes.js";
import { servicesFor } from "../policy-grammar/placement.js";
import { correction } from "../repairs.js";
import type { FindingOf, Messages, Rule } from "../rule.js";
import { byCause, citeEach, deadGrantSeverity, itemFor, type Affected, type AffectedItem } from "../shared/helpers.js";
import { isMistakenFor, isReachedAnyway, UNUSED_MESSAGES, unusedFindings } from "./unused-arns.js";

interface Mismatch extends Affected {
  readonly severity: Severity;
  /** Why the mismatch may be harmless, as a sentence for the message. */
  readonly doubt: string | undefined;
}

interface Dead {
  readonly isDeny: boolean;
  readonly isGrantedElsewhere: boolean;
  /** The corrected ARN, if the statement has a misspelt resource that was meant for these actions. */
  readonly corrected: string | undefined;
  readonly doubt: string | undefined;
}

interface Unmatched extends AffectedItem {
  /** The ARN formats that the action takes, written in the style of the statement's own ARNs. */
  readonly forms: readonly string[];
}

function harmOf({ isDeny, isGrantedElsewhere, doubt }: Dead, them: string): string {
  return (
    doubt ??
    `This statement never ${isDeny ? "denies" : "allows"} ${them}${isGrantedElsewhere ? ", though another does" : ""}.`
  );
}

const MESSAGES = {
  ...UNUSED_MESSAGES,
  "takes-only-star"(data: Dead, items: Some<Unmatched>) {
    const names = actionsIn(items);
    const them = agree(names, "it", "them");
    return {
      summary: `${codeList(names, 3)} ${agree(names, "takes", "take")} only \`*\`, but the statement lists ARNs.`,
      consequence: harmOf(data, them),
      help: `Move ${them} to a statement with \`"Resource": "*"\`, or remove ${them} if nothing needs ${them}.`,
      citations: citeEach(items),
    };
  },
  "takes-other-types"(data: Dead, items: Some<Unmatched>) {
    const names = actionsIn(items);
    const them = agree(names, "it", "them");
    // Put the shortest ARN format first: a bucket is likelier to be meant than an access point.
    const forms = unique(items.flatMap((item) => item.forms)).sort((a, b) => a.length - b.length);
    return {
      summary: `${codeList(names, 3)} ${agree(names, "acts", "act")} on ${codeList(typesIn(items), 3, "or")}, which no resource of the statement can be.`,
      consequence: harmOf(data, them),
      help: data.corrected
        ? `Write ${code(data.corrected)}.`
        : `List an ARN of the form ${codeList(forms, 3, "or")}, or remove ${them}.`,
      citations: citeEach(items),
    };
  },
} satisfies Messages;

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
      const unmatched = byCause(
        mismatches,
        ({ action, severity, doubt }) => `${severity} ${String(action.targets.length === 0)} ${doubt ?? ""}`,
        (group) => report(statement, resources, group),
      );
      // An action with no resource and a resource with no action are usually one mistake, so report only the action.
      return mismatches.some(({ action, severity }) => severity !== "info" && action.targets.length > 0)
        ? unmatched
        : [...unmatched, ...unusedFindings(holders, statement, typed)];
    }),
};

/** Whether the ARN is malformed, and may fit the action once the fault that `invalid-arn` reports is corrected. */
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

const UNUSED_LISTING = "The statement does not apply to such a call, which matters only if something makes it.";

/** Whether the entry is a `List` or `Describe` call of the sort that authors copy in with other actions, and seldom need. */
function isListing({ written }: Value, { name, targets }: Action): boolean {
  return /^(List|Describe)/.test(name) && (targets.length === 0 || hasWildcard(written));
}

function judge(holders: readonly Holder[], statement: Statement, typed: Statement, entry: Value): Mismatch | undefined {
  const resources = typed.resources?.values ?? [];
  const actions = actionsOf(entry);
  const mayFit = (action: Action): boolean =>
    targetsOf(action).some((target) => resourcesFor(typed, target).length > 0) ||
    hasSeveralPages(action.service) ||
    resources.some((resource) => isMeantFor(resource, action));
  const action = actions.find(({ targets }) => targets.length > 0) ?? actions[0];
  if (!action || actions.some(mayFit)) return undefined;
  const doubt =
    actions.map((each) => doubtAbout(each, resources)).find(Boolean) ??
    (typed !== statement && isListing(entry, action) ? UNUSED_LISTING : undefined);
  if (doubt) return { entry, action, doubt, severity: "info" };
  // A grant elsewhere lowers the severity only if it is for the same resource, and not, say, for another bucket.
  const isUnreached = (value: Value): boolean =>
    actions.length === 1 && isMistakenFor(value, action) && !isReachedAnyway(holders, statement, value, action);
  const isLost = statement.resources?.values.every(isUnreached);
  return { entry, action, doubt, severity: isLost ? "warning" : deadGrantSeverity(holders, statement, entry) };
}

function report(statement: Statement, resources: readonly Value[], group: Some<Mismatch>): FindingOf<typeof MESSAGES> {
  const [{ entry, action, severity, doubt }] = group;
  const [meant] = collect(resources, (value) => {
    const { type, corrected } = (shapeFault(value) ? undefined : misspellingOf(statement, value)) ?? {};
    return action.targets.some((target) => target.type === type) ? { value, corrected } : undefined;
  });
  return {
    severity,
    statement,
    span: entry.span,
    repair: meant && correction(meant.value, meant.corrected),
    messageId: action.targets.length === 0 ? "takes-only-star" : "takes-other-types",
    data: {
      isDeny: statement.effect === "Deny",
      isGrantedElsewhere: severity === "info",
      doubt,
      corrected: meant?.corrected?.written,
    },
    items: mapSome(group, (each) => {
      const types = unique(each.action.targets.map(({ type }) => type));
      const typeNames = types.map(({ name }) => name);
      return { ...itemFor(each, typeNames), forms: types.map((type) => arnForm(type, resources)) };
    }),
  };
}
