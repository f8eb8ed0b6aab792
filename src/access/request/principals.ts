// Matches a statement's `Principal` or `NotPrincipal` against the caller. Source: the IAM guide's pages on those elements.
import type { Principals, Statement, Value } from "../../policy/model.js";
import { partsOf, textOf, type Part } from "../../policy/text.js";
import { stringNode } from "../../policy/tree.js";
import { UNKNOWN } from "../../support/masks.js";
import { all, answerOf, any, not, unknown, type Answer } from "../answer.js";
import { matchValue } from "./match-value.js";
import type { Request } from "./request.js";
import { regionIn, serviceIn } from "../../reference/aws/service-principals.js";

export interface Caller {
  /** `provider` is a caller signed in through OIDC or SAML. `unnamed` is an unidentified caller with AWS credentials. */
  readonly type: "role" | "user" | "root" | "federated-user" | "service" | "provider" | "anonymous" | "unnamed";
  /** The role's or user's name, the service principal, or the identity provider's host or ARN. */
  readonly name?: string | undefined;
  /** The IAM path. Undefined when the error message omits it, as an `assumed-role` ARN always does. */
  readonly path?: string | undefined;
  readonly partition?: string | undefined;
  readonly account?: string | undefined;
  /** The ARN of the session or user that made the request. */
  readonly arn?: string | undefined;
}

/** Whether a `Principal` names the caller itself, its role or its account. AWS treats a grant to each of these differently. */
export interface Naming {
  /** Whether `Principal` names the calling session, user or service itself, or is `*`. */
  readonly itself: Answer;
  /** Whether `Principal` names the role that the calling session assumed. */
  readonly role: Answer;
  readonly account: Answer;
}

const NOBODY: Naming = { itself: "no", role: "no", account: "no" };

export function hasIdentityPolicies({ type }: Caller): boolean {
  return type !== "service" && type !== "provider" && type !== "anonymous";
}

/** The caller's `aws:PrincipalArn`. For an assumed role, that is the role's ARN and not the session's. */
export function principalArnOf({ type, name, path = "/", partition, account, arn }: Caller): string | undefined {
  return type === "role" && name && account ? `arn:${partition ?? "aws"}:iam::${account}:role${path}${name}` : arn;
}

function nameInAccount(value: Value, caller: Caller, request: Request, doubt: Answer): Naming {
  const is = (parts: Part[], arn: string | undefined): Answer =>
    arn ? matchValue(stringNode(textOf(parts), value.span), arn, "arn", { request, hasVariables: false }) : doubt;
  const { masked } = value;
  const start = `arn:${caller.partition ?? "aws"}:iam::`;
  const root = caller.account && `${start}${caller.account}:root`;
  const parts = partsOf(value);
  const account = is(masked.startsWith("arn:") ? parts : [start, ...parts, ":root"], root);
  if (!caller.account || caller.type === "unnamed")
    return /:root$|^\d+$/.test(masked) ? { ...NOBODY, account } : { ...NOBODY, itself: doubt };
  if (caller.type === "root") return { ...NOBODY, itself: account, account };
  // An account, as `${AWS::AccountId}` or as its root's ARN, names no single role or user, whatever its id turns out to be.
  if (masked.endsWith(":root") || (masked === UNKNOWN && value.unknowns[0]?.isIdentifier))
    return { ...NOBODY, account };
  if (caller.type !== "role") return { ...NOBODY, itself: is(parts, caller.arn), account };
  // A role's name is unique in its account, so if the caller's path is not known, the names alone are compared.
  const pathAt = caller.path === undefined ? masked.indexOf(":role/") : -1;
  const named =
    pathAt < 0 ? parts : [...partsOf(value, 0, pathAt + ":role".length), ...partsOf(value, masked.lastIndexOf("/"))];
  const itself = caller.arn ? is(parts, caller.arn) : masked.includes(":assumed-role/") ? doubt : "no";
  return { itself, role: is(named, principalArnOf(caller)), account };
}

function nameBy({ type, value }: Principals["values"][number], caller: Caller, request: Request): Naming {
  if (value.written === "*") return { ...NOBODY, itself: "yes" };
  const doubt = unknown("request", "whether the statement's principal is the caller", value.span);
  const { name } = caller;
  if (type === "Service") {
    if (caller.type === "unnamed") return { ...NOBODY, itself: caller.account ? "no" : doubt };
    const service = serviceIn(value.masked);
    const [own, other] = [value.masked, name ?? ""].map(regionIn);
    if (caller.type !== "service" || (own && other && own !== other)) return NOBODY;
    return { ...NOBODY, itself: name && service ? answerOf(service === serviceIn(name)) : doubt };
  }
  if (type === "Federated") {
    if (caller.type !== "provider") return NOBODY;
    const isIt = name !== undefined && (value.written === name || value.written.endsWith(`-provider/${name}`));
    return { ...NOBODY, itself: isIt || (name && value.unknowns.length === 0) ? answerOf(isIt) : doubt };
  }
  // A principal whose type is not known, such as a bare `${var.principal}`, may be a service.
  const mayBeService = type.includes("${") && !hasIdentityPolicies(caller);
  if (mayBeService || (type === "*" && value.unknowns.length > 0)) return { ...NOBODY, itself: doubt };
  if (!hasIdentityPolicies(caller)) return NOBODY;
  return type === "CanonicalUser" ? { ...NOBODY, account: doubt } : nameInAccount(value, caller, request, doubt);
}

/** Whether a statement applies to the caller. `Deny` with `NotPrincipal` hits a caller with a permissions boundary even if listed. */
export function namingOf(statement: Statement, caller: Caller, request: Request, hasBoundary: Answer): Naming {
  const { principals, node, effect } = statement;
  if (!principals) return { ...NOBODY, itself: "yes" };
  const namings = principals.values.map((each) => nameBy(each, caller, request));
  const listed = (level: keyof Naming): Answer => any(namings.map((naming) => naming[level]));
  const [itself, role, account] = [listed("itself"), listed("role"), listed("account")];
  if (!principals.isNegated) return { itself, role, account };
  const isListed = any([itself, role]);
  if (effect !== "Deny") return { ...NOBODY, itself: not(isListed) };
  // AWS may check the account, the role and the session one by one, and deny at the first that is not listed.
  const levels = hasIdentityPolicies(caller) ? [itself, account, ...(caller.type === "role" ? [role] : [])] : [itself];
  const doubt = unknown("request", "whether AWS spares a caller that `NotPrincipal` lists only in part", node.span);
  return { ...NOBODY, itself: any([not(isListed), hasBoundary, all([not(all(levels)), doubt])]) };
}
