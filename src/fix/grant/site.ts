// What the ways of writing a grant share: what they are told, and what they propose.
import type { GrantRepair } from "../../../rules/repairs.js";
import { referenceTo, type NewStatement } from "../../advice/new-statement.js";
import type { Deployment, Holder } from "../../deployment/model.js";
import type { Resource } from "../../deployment/resources.js";
import { stackHome } from "../../policy/named-arns.js";
import { plainText, textOf } from "../../policy/text.js";
import type { TargetPolicy } from "../../reference/needs/target-policies.js";
import { code } from "../../support/phrases.js";
import type { Source, Span } from "../../support/source.js";
import { Unfixable, type Edit } from "../edit/edit.js";
import { grantByHand } from "../reasons.js";

/** A grant to write, and the unit that it goes into. */
export interface Site {
  readonly repair: GrantRepair;
  readonly deployment: Deployment;
  /** The role or the target that gets the grant. `holder` is set if it is a role. */
  readonly owner: Resource;
  readonly holder: Holder | undefined;
  /** The resource that needs the grant. */
  readonly user: Resource;
  /** Where the finding is: in the resource that states the link, or in a file that it reads, such as a state machine's definition. */
  readonly stated: Span;
  /** The files of the unit, and those of them that may be edited. */
  readonly sources: readonly Source[];
  readonly isEditable: (source: Source) => boolean;
}

/** Edits to one file that add a grant. They have not been checked yet. */
export interface Proposal {
  readonly source: Source;
  readonly edits: readonly Edit[];
  /** Every statement that the edits add. */
  readonly statements: readonly NewStatement[];
  readonly cautions?: readonly string[] | undefined;
}

/** One place for a grant. It throws `Unfixable` if the grant cannot go there. */
export type Way = () => Proposal;

export function outOfScope(source: string): Unfixable {
  return new Unfixable(
    `the grant needs ${code(source)}, which cannot be written where the grant belongs`,
    grantByHand("by hand, and pass that value in, as a parameter or a variable"),
  );
}

export function notGiven({ path }: Source): Unfixable {
  return new Unfixable(
    `the grant belongs in ${code(path)}, which is not among the paths given`,
    "Run `fix` on that file too",
  );
}

/** For a target whose type of policy `fix` cannot write. */
export function unknownPolicy({ templateType, alias }: Resource): Unfixable {
  return new Unfixable(
    `the policy of an ${code(templateType)} is not edited`,
    grantByHand(`to the policy of ${code(alias)}`),
  );
}

export function notOnePermission(): Unfixable {
  return new Unfixable(
    "one Lambda permission cannot give that grant",
    grantByHand("by hand, as one permission for each action and source"),
  );
}

export function cycleThrough(address: string): Unfixable {
  return new Unfixable(
    `a reference to ${code(address)} there would make a dependency cycle`,
    grantByHand("by hand, with an ARN that is written out from a fixed name in place of that reference"),
  );
}

export function notWaiting(user: string, policy: string): string {
  return `${code(user)} does not wait for ${policy}. In a new deployment, it lacks the permission until that is created.`;
}

/** Some of a proposal's edits, and what to check because of them. */
export type Edited = Pick<Proposal, "edits" | "cautions">;

export function freeName(name: string, isTaken: (name: string) => boolean): string {
  let free = name;
  for (let number = 2; isTaken(free); number++) free = `${name}${number}`;
  return free;
}

/** The statement that a target has while no policy is set. The first policy repeats it, so that nobody loses access. */
export function defaultStatements({ owner }: Site, { byDefault }: TargetPolicy): NewStatement[] {
  if (!byDefault) return [];
  const [{ sid, actions, ownerKey }, account] = [byDefault, stackHome("account")];
  if (!ownerKey) {
    const value = textOf(["arn:", stackHome("partition"), ":iam::", account, ":root"]);
    return [{ sid, principal: { type: "AWS", value }, actions, resources: [plainText("*")], keys: {} }];
  }
  const arn = referenceTo(owner.address, owner.templateType.includes("::") ? undefined : "arn");
  const keys = { [ownerKey]: textOf([account]) };
  return [{ sid, principal: { type: "AWS", value: plainText("*") }, actions, resources: [arn], keys }];
}

export function defaultCautions({ owner }: Site, { byDefault }: TargetPolicy): string[] {
  if (!byDefault) return [];
  return [
    `The new policy of ${code(owner.alias)} replaces its default policy, so ${code(byDefault.sid)} repeats that.`,
  ];
}
