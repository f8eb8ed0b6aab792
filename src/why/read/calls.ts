// Maps the API operation in an error message, such as `HeadObject`, to the IAM actions that authorise it.
import { actionsMatching, findAction } from "../../reference/aws/actions.js";
import { operationMeaning, prefixOf } from "../../reference/names/api-names.js";
import { servicePrefixes } from "../../reference/aws/data.js";
import { EVENT_ACTIONS } from "../../reference/calls/denials.js";
import { memoize, unique } from "../../support/collections.js";
import { code, codeList } from "../../support/phrases.js";
import { MAX_DENIALS, tooManyDenials, type Facts, type Findings } from "../denial.js";

/** The IAM actions for an operation such as `s3:HeadObject`. `isSure` is false if the request decides which are needed. */
function actionsBehind(id: string): { actions: string[]; isSure: boolean } {
  const own = findAction(EVENT_ACTIONS.get(id) ?? id);
  if (own) return { actions: [own.id], isSure: true };
  const meaning = operationMeaning(id);
  const actions = meaning?.actions.flatMap(actionsMatching).map((action) => action.id) ?? [];
  return { actions, isSure: meaning?.fit !== "some" };
}

export function isOperationOf(service: string, operation: string): boolean {
  return actionsBehind(`${service}:${operation}`).actions.length > 0;
}

/** The services that have an operation of this name. S3 alone is returned for its own names, which its variants share. */
const serviceOfOperation = memoize((operation: string): string[] => {
  if (isOperationOf("s3", operation) && /Object|Bucket|Multipart|Part/.test(operation)) return ["s3"];
  return [...servicePrefixes()].filter((service) => isOperationOf(service, operation));
});

/** Matches a service's name in a CLI command (`aws s3 cp`), a Java or Ruby SDK exception, or an endpoint's host. */
const SERVICE_MENTION =
  /\baws ([a-z][a-z\d-]{1,30}) [a-z]|\bService: (?:Amazon ?|AWS ?)?(\w{2,40})|\bAws::(\w{2,40})::|\b([a-z\d-]{2,30})\.[a-z]{2}-[a-z-]{4,20}-\d\.amazonaws\.com/g;

/** The service that `text` mentions and that has this operation. Undefined unless there is exactly one. */
export function serviceNamedIn(text: string, operation: string): string | undefined {
  const named = [...text.matchAll(SERVICE_MENTION)].flatMap(([, ...groups]) => {
    const name = groups.join("");
    return prefixOf(name) ?? prefixOf(name.replace(/v\d$/i, "")) ?? [];
  });
  const [service, ...others] = unique(named).filter((each) => isOperationOf(each, operation));
  return others.length === 0 ? service : undefined;
}

/** Records a denial that names only an API operation: one for each action that it needs, or a miss if those are unclear. */
export function addCall(
  into: Findings,
  service: string | undefined,
  operation: string,
  factsFor: (action: string) => Facts,
): void {
  // Searching every service for an operation is slow, so give up on a text that has had too many misses.
  if (!service && into.misses.size > MAX_DENIALS) throw tooManyDenials();
  const services = service ? [service] : serviceOfOperation(operation);
  const behind = services.map((each) => actionsBehind(`${each}:${operation}`));
  const actions = unique(behind.flatMap((each) => each.actions));
  if (actions.length === 0) {
    into.misses.set(`it names no action, and the reference has none for the call ${code(operation)}`, "no-action");
  } else if (services.length > 1 || !behind.every(({ isSure }) => isSure)) {
    into.misses.set(
      `it names no action, and the call ${code(operation)} may need ${codeList(actions, 4, "or")}`,
      "no-action",
    );
  } else {
    const needs =
      actions.length > 1 ? `${codeList(actions)}, and any of those` : `${codeList(actions)}, though another`;
    const note = `The message names the call ${code(operation)} and no action. That call needs ${needs} may be what was denied.`;
    into.facts.push(...actions.map(factsFor).map((facts) => ({ ...facts, notes: [note, ...(facts.notes ?? [])] })));
  }
}
