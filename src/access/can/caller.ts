// Who a message says made the request.
import { principalArnOf, type Caller } from "../request/principals.js";
import { FEDERATED_ACTION } from "../../reference/calls/denials.js";
import { permissionSetIn } from "../../reference/roles/generated-names.js";

export function callerOfArn(arn: string): Caller {
  // A redaction may have taken the colons on either side of the account with it.
  const whole = arn.replace(
    /^(arn:[^:]*:(?:iam|sts)):(?![^:]*:[^:]*:).*?(?=(?:assumed-role|role|user)\/)/,
    "$1::<account>:",
  );
  // No caller's account or name has a star, so even one is a redaction.
  const [, partition, , , account, ...rest] = whole.replace(/(?<!\*)\*(?!\*)/g, "**").split(":");
  const [type, ...steps] = rest.join(":").split("/");
  // A caller always has an account, so one that is empty was deleted.
  const where = { partition, account: account === "" ? "<account>" : account };
  if (type === "root") return { ...where, type, arn };
  if (type === "assumed-role" && steps[0]) return { ...where, type: "role", name: steps[0], arn };
  if (type === "federated-user") return { ...where, type, arn };
  const name = steps.pop();
  if ((type !== "role" && type !== "user") || !name) return { ...where, type: "unnamed" };
  return { ...where, type, name, path: ["", ...steps, ""].join("/"), arn: type === "user" ? arn : undefined };
}

export function callerIn(principal: string | undefined, action: string): Caller {
  if (FEDERATED_ACTION.test(action)) return { type: "provider" };
  if (principal?.startsWith("arn:")) return callerOfArn(principal);
  if (principal === "anonymous") return { type: "anonymous" };
  return principal ? { type: "service", name: principal } : { type: "unnamed" };
}

const PRINCIPAL_TYPES: Partial<Record<Caller["type"], string>> = {
  role: "AssumedRole",
  user: "User",
  root: "Account",
  "federated-user": "FederatedUser",
  anonymous: "Anonymous",
};

/** The keys that follow from who the caller is, in lower case, and its ARN if that may lack a path. An empty list is an absent key. */
export function keysOf(caller: Caller): { keys: [string, string[]][]; pathless: string[] } {
  const { type, name, account, path } = caller;
  const isSigned = account !== undefined && type !== "provider";
  const arn = principalArnOf(caller);
  const absent = type === "anonymous" || type === "service" ? [] : undefined;
  const keys = Object.entries({
    "aws:principalarn": arn ? [arn] : absent,
    "aws:principalaccount": isSigned ? [account] : undefined,
    "kms:calleraccount": isSigned ? [account] : undefined,
    "aws:principaltype": PRINCIPAL_TYPES[type] && [PRINCIPAL_TYPES[type]],
    "aws:principalisawsservice": type === "service" || isSigned ? [String(type === "service")] : undefined,
    "aws:principalservicename": type === "service" ? name && [name] : isSigned ? [] : undefined,
    "aws:principalorgid": absent,
    "aws:username": type === "user" ? name && [name] : type === "role" ? [] : absent,
  }).flatMap(([key, values]): [string, string[]][] => (values ? [[key, values]] : []));
  // Identity Center's roles always have a path, with or without a region in it.
  if (type === "role" && path === undefined && arn && name && permissionSetIn(name)) {
    const whole = arn.replace(":role/", ":role/aws-reserved/sso.amazonaws.com/<path>");
    return { keys: [...keys, ["aws:principalarn", [whole]]], pathless: [] };
  }
  return { keys, pathless: type === "role" && path === undefined && arn ? [arn] : [] };
}
