// Identifies the caller from the principal in an AWS error message, and derives the condition keys that describe the caller.
import { principalArnOf, type Caller } from "../request/principals.js";
import { FEDERATED_ACTION } from "../../reference/calls/denials.js";
import { permissionSetIn } from "../../reference/roles/generated-names.js";

export function callerOfArn(arn: string): Caller {
  // Restore the account field if whoever redacted the account id also removed a colon beside it.
  const whole = arn.replace(
    /^(arn:[^:]*:(?:iam|sts)):(?![^:]*:[^:]*:).*?(?=(?:assumed-role|role|user)\/)/,
    "$1::<account>:",
  );
  // A real account id or name never contains `*`, so a single `*` is a redaction. It is rewritten as `**`, the usual form.
  const [, partition, , , account, ...rest] = whole.replace(/(?<!\*)\*(?!\*)/g, "**").split(":");
  const [type, ...steps] = rest.join(":").split("/");
  // A caller always has an account, so an empty account field means that the id was redacted.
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

/**
 * `keys` are the condition keys that describe the caller, in lower case; an empty list means that the key is absent. `pathless`
 * holds the role's ARN if we had to build it without knowing the role's IAM path, such as `/service-role/`.
 */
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
