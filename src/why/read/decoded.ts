import type { Blame } from "../../access/can/question.js";
import type { Findings } from "../denial.js";
import { at, listAt, textAt } from "./json.js";

type Key = readonly [string, readonly string[]];

function blameIn(data: unknown): Blame | undefined {
  if (at(data, "explicitDeny") !== true) return undefined;
  const statement = listAt(data, "matchedStatements", "items").find((item) => textAt(item, "effect") === "DENY");
  return { layer: undefined, how: "explicit", policy: textAt(statement, "statementId") };
}

/** Adds the denial in the output of `aws sts decode-authorization-message` to `into`. Returns false for other `data`. */
export function readDecoded(data: unknown, into: Findings): boolean {
  const [action, resource] = [textAt(data, "context", "action"), textAt(data, "context", "resource")];
  const isOne = ["allowed", "explicitDeny"].some((name) => at(data, name) !== undefined);
  if (!action || !(isOne || at(data, "context", "conditions") || at(data, "context", "principal"))) return false;
  if (at(data, "allowed") === true) {
    into.misses.set("the decoded message says that the request was allowed", "other");
    return true;
  }
  const context = listAt(data, "context", "conditions", "items").map((item): Key => [
    textAt(item, "key") ?? "",
    listAt(item, "values", "items").map((value) => textAt(value, "value") ?? ""),
  ]);
  const service = context.find(([key]) => key === "aws:Service")?.[1][0] ?? resource?.split(":")[2] ?? "ec2";
  // A decoded message has its own names for some keys, such as `aws:Region`. Add the names that policies use.
  const aliases = context.flatMap(([key, values]): Key[] => {
    if (key === "aws:Region") return [["aws:RequestedRegion", values]];
    const tag = /^[\w-]+:ResourceTag\/(.*)$/.exec(key)?.[1];
    return tag === undefined ? [] : ["aws", service].map((prefix) => [`${prefix}:ResourceTag/${tag}`, values]);
  });
  into.facts.push({
    action: action.includes(":") ? action : `${service}:${action}`,
    resource,
    principal: textAt(data, "context", "principal", "arn"),
    context: [...aliases, ...context],
    isComplete: true,
    blame: blameIn(data),
  });
  return true;
}
