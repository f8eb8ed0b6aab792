// Wording shared by `guard-bypass`, `passrole-scope` and `privilege-escalation`, on how a role can gain more access.
import path from "node:path";
import { widestOf, type Ability } from "../../src/access/grants/abilities.js";
import { isAdministrator } from "../../src/advice/administrator.js";
import { buildsAnything } from "../../src/advice/purpose.js";
import { unseenBoundaryOf } from "../../src/deployment/holdings.js";
import type { Holder } from "../../src/deployment/model.js";
import type { Statement } from "../../src/policy/model.js";
import { code, codeList } from "../../src/support/phrases.js";
import { positionOf } from "../../src/support/source.js";
import { written } from "./helpers.js";

/** Why a role's way to gain more access is reported only as info. `named`: its name, like `PowerUser`, suggests it is meant. */
export type Excuse =
  | { readonly kind: "administrator" | "deployer" | "named" | "service" | "controller" }
  | { readonly kind: "boundary"; readonly arn: string };

export const BROAD: Excuse = { kind: "deployer" };

export function excuseFor(holder: Holder): Excuse | undefined {
  if (isAdministrator(holder)) return { kind: "administrator" };
  const boundary = unseenBoundaryOf(holder);
  if (boundary) return { kind: "boundary", arn: boundary.written };
  if (buildsAnything(holder)) return BROAD;
  return /full[-_]?access|power[-_]?user/i.test(holder.name) ? { kind: "named" } : undefined;
}

export function excuseNote(excuse: Excuse | undefined): string {
  if (!excuse) return "";
  if (excuse.kind === "boundary") return ` The boundary ${code(excuse.arn)}, which is not in the input, may stop this.`;
  if (excuse.kind === "named") return " Its name says that it has full access, so this may be intended.";
  if (excuse.kind === "controller")
    return " This is a controller's own policy, and the controller also works on what it did not tag.";
  if (excuse.kind === "service")
    return " AWS wrote the policy for the service that assumes the role, which runs no code of yours.";
  return excuse.kind === "deployer"
    ? " The holder's grants are those of one that deploys or operates infrastructure, so this may be intended."
    : " The holder is an administrator anyway.";
}

/** Picks which holder to report when several share one statement: the first that earns a warning, or else the first. */
export function gravestOf<T extends { readonly isWarning: boolean }>(group: readonly [T, ...T[]]): T {
  return group.find(({ isWarning }) => isWarning) ?? group[0];
}

export interface Whereabouts {
  readonly sid: string | undefined;
  readonly line: number;
  /** The file's base name. Undefined if the statement is in the same file as the finding. */
  readonly file: string | undefined;
  /** The name of the managed policy or template that has the statement, if the user did not write it. */
  readonly supplier: string | undefined;
}

export function whereabouts({ sid, supplier, node: { span } }: Statement, from: Statement): Whereabouts {
  const isHere = span.source.path === from.node.span.source.path;
  return {
    sid: sid?.written,
    supplier: supplier?.name,
    line: positionOf(span.source, span.start).line,
    file: isHere ? undefined : path.basename(span.source.path),
  };
}

function placeName({ line, file, supplier }: Whereabouts): string {
  if (supplier !== undefined) return `in ${code(supplier)}`;
  return file ? code(`${file}:${line}`) : `line ${line}`;
}

/** Names a statement for a message: "`Launch` (line 12)", or without a `Sid`, "the statement at line 12". */
export function statementName(where: Whereabouts): string {
  if (where.supplier !== undefined) return `a statement ${placeName(where)}`;
  return where.sid ? `${code(where.sid)} (${placeName(where)})` : `the statement at ${placeName(where)}`;
}

export interface Step {
  readonly action: string;
  readonly resources: readonly string[];
  readonly where: Whereabouts;
}

export function stepOf(ability: Ability, from: Statement): Step {
  const widest = widestOf(ability);
  return {
    action: ability.action.id,
    resources: written(widest ? [widest] : ability.resources),
    where: whereabouts(ability.statement, from),
  };
}

/** Words a series of calls: "`iam:CreateRole` on `*` (line 4), then `iam:PutRolePolicy` on `*` (line 9)". Steps in `supplier` need no place. */
export function describeSteps(steps: readonly Step[], supplier?: string): string {
  const place = (where: Whereabouts): string =>
    supplier && where.supplier === supplier ? "" : ` (${placeName(where)})`;
  return steps
    .map(({ action, resources, where }) => `${code(action)} on ${codeList(resources, 1)}${place(where)}`)
    .join(", then ");
}
