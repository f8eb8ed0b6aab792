// The IAM actions that a holder can use to escalate its own privileges.
// Source: the paths at https://pathfinding.cloud (Datadog, Apache-2.0), and the IAM guide's page on permissions boundaries.
import { TAKEOVERS } from "./code-runners.js";
import type { Action } from "../aws/types.js";

export type Identity = "role" | "user" | "group";

export const IDENTITIES: readonly Identity[] = ["role", "user", "group"];

/** The actions that can give any permission to a role, a user or a group, by attaching or writing a policy. */
export const WRITES_POLICY: Readonly<Record<Identity, readonly string[]>> = {
  role: ["iam:AttachRolePolicy", "iam:PutRolePolicy"],
  user: ["iam:AttachUserPolicy", "iam:PutUserPolicy"],
  group: ["iam:AttachGroupPolicy", "iam:PutGroupPolicy"],
};

export const SIGNS_IN_AS_USER: readonly string[] = [
  "iam:CreateAccessKey",
  "iam:CreateLoginProfile",
  "iam:UpdateLoginProfile",
];

export const REWRITES_TRUST = "iam:UpdateAssumeRolePolicy";
export const REWRITES_POLICY = "iam:CreatePolicyVersion";
export const RESTORES_POLICY = "iam:SetDefaultPolicyVersion";
export const JOINS_GROUP = "iam:AddUserToGroup";
export const ASSUMES_ROLE = "sts:AssumeRole";

/** The actions that let a holder act as a role, user or group. `CreateRole` counts, as its caller writes the trust policy. */
export const BECOMES: Readonly<Record<Identity, readonly string[]>> = {
  role: ["iam:CreateRole", REWRITES_TRUST, ASSUMES_ROLE],
  user: SIGNS_IN_AS_USER,
  group: [JOINS_GROUP],
};

export const LIFTS_BOUNDARY: readonly string[] = [
  "iam:DeleteRolePermissionsBoundary",
  "iam:PutRolePermissionsBoundary",
  "iam:DeleteUserPermissionsBoundary",
  "iam:PutUserPermissionsBoundary",
];

/** Words for a warning: what an action `can` do to one named resource, and `when` that is a privilege escalation. */
export interface Power {
  readonly can: string;
  readonly when: string;
  readonly isHarmlessOnItself?: boolean;
}

const POWERS_OVER_ONE: readonly (Power & { readonly actions: readonly string[] })[] = [
  {
    actions: Object.values(WRITES_POLICY).flat(),
    can: "give that role, user or group any permission",
    when: "that is the holder, or one that it can act as",
  },
  { actions: [REWRITES_POLICY], can: "rewrite that policy to allow anything", when: "it has that policy" },
  { actions: [RESTORES_POLICY], can: "go back to an older version of that policy", when: "it has that policy" },
  { actions: [REWRITES_TRUST], can: "make that role trust it", when: "the role may do more" },
  { actions: SIGNS_IN_AS_USER, can: "sign in as that user", when: "the user may do more", isHarmlessOnItself: true },
  {
    actions: [JOINS_GROUP],
    can: "put any user in that group",
    when: "it can act as a user, and the group may do more",
  },
  {
    actions: LIFTS_BOUNDARY,
    can: "lift the permissions boundary of that role or user",
    when: "that is the holder, or one that it can act as",
  },
  {
    actions: TAKEOVERS.flatMap(([first]) => first),
    can: "run its own code on that resource",
    when: "the resource's role may do more",
  },
];

const WRITES_RESOURCE_POLICY: Power = {
  can: "change who may use that resource",
  when: "it lacks some access to the resource, which it could then give itself",
};

export function powerOverOne({ id, service, name, accessLevels }: Action): Power | undefined {
  const writesPolicy =
    service !== "iam" &&
    accessLevels.includes("Permissions management") &&
    /^(Put|Set)\w*Policy$|^AddPermission$/.test(name);
  return (
    POWERS_OVER_ONE.find(({ actions }) => actions.includes(id)) ?? (writesPolicy ? WRITES_RESOURCE_POLICY : undefined)
  );
}

/** AWS managed policies that let their holder gain any permission, so being able to attach one is a full escalation. */
export const ALL_POWERFUL_POLICIES: readonly string[] = ["AdministratorAccess", "IAMFullAccess"];

/** The `aws:RequestedRegion` of every IAM call in the `aws` partition. Source: the IAM guide's entry for that key. */
export const IAM_REGION = "us-east-1";
