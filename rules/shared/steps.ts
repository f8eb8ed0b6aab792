// How `guard-bypass`, `passrole-scope` and `privilege-escalation` describe a holder's way to more access than was meant.
import path from "node:path";
import { widestOf, type Ability } from "../../src/access/grants/abilities.js";
import type { Statement } from "../../src/policy/model.js";
import { code, codeList } from "../../src/support/phrases.js";
import { positionOf } from "../../src/support/source.js";
import { written } from "./helpers.js";

/** Where another statement is, for a message to mention it. */
export interface Whereabouts {
  readonly sid: string | undefined;
  readonly line: number;
  /** The file's base name. Undefined if the statement is in the same file as the finding. */
  readonly file: string | undefined;
}

export function whereabouts({ sid, node: { span } }: Statement, from: Statement): Whereabouts {
  const isHere = span.source.path === from.node.span.source.path;
  return {
    sid: sid?.written,
    line: positionOf(span.source, span.start).line,
    file: isHere ? undefined : path.basename(span.source.path),
  };
}

function placeName({ line, file }: Whereabouts): string {
  return file ? code(`${file}:${line}`) : `line ${line}`;
}

/** Names a statement for a message: "`Launch` (line 12)", or without a `Sid`, "the statement at line 12". */
export function statementName(where: Whereabouts): string {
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

/** Words a series of calls: "`iam:CreateRole` on `*` (line 4), then `iam:PutRolePolicy` on `*` (line 9)". */
export function describeSteps(steps: readonly Step[]): string {
  return steps
    .map(({ action, resources, where }) => `${code(action)} on ${codeList(resources, 1)} (${placeName(where)})`)
    .join(", then ");
}
