// The `privilege-escalation` rule: a holder that is an administrator, or that has a way to raise its own rights.
import { administrationsOf, type Administration } from "../../src/advice/administrator.js";
import type { Holder } from "../../src/deployment/model.js";
import { POLICY_WRITING_ACTIONS } from "../../src/reference/roles/administration.js";
import { collect, groupBy, unique, type Some } from "../../src/support/collections.js";
import { agree, code, codeList } from "../../src/support/phrases.js";
import { ESCALATION_MESSAGES, escalationsIn } from "./findings.js";
import { cite } from "../shared/helpers.js";
import type { FindingOf, Messages, Rule, Wording } from "../rule.js";

interface Administrators {
  /** The names of the holders. Empty if the input does not attach the policy to anyone. */
  readonly names: readonly string[];
  /** The entry of `Action` that makes the holder an administrator, or the word `NotAction`. */
  readonly entry: string;
  readonly keys: readonly string[];
  readonly hasOptionalBoundary: boolean;
}

function administrators({ names, entry, keys, hasOptionalBoundary }: Administrators, unless: string): Wording {
  const who = names.length > 0 ? codeList(names, 2) : "the holder";
  const what = names.length > 0 ? agree(names, "an administrator", "administrators") : "an administrator";
  const when = keys.length > 0 ? `, whenever the condition on ${codeList(keys, 2)} holds` : "";
  return {
    summary: `${code(entry)} on \`*\` makes ${who} ${what}${unless}.`,
    consequence: `It can give any permission to itself or to anyone else${when}.${hasOptionalBoundary ? " A permissions boundary may confine it, but the template lets it be deployed without one." : ""}`,
    help: "List the IAM actions that are needed, on the roles and policies that it manages. If it must make roles, require `iam:PermissionsBoundary`. If it is meant to be an administrator, suppress this with that reason.",
    citations: POLICY_WRITING_ACTIONS.slice(0, 2).map(cite),
  };
}

const MESSAGES = {
  administrator: (data: Administrators) => administrators(data, ""),
  "administrator-within-boundary": (data: Administrators & { boundary: string }) =>
    administrators(data, `, unless the boundary ${code(data.boundary)}, which is not in the input, confines it`),
} satisfies Messages;

export const privilegeEscalation: Rule = {
  id: "privilege-escalation",
  description: "The holder is an administrator, or can raise its own rights",
  severity: "error",
  kinds: ["identity"],
  judgesExcess: true,
  degrees: /^(administrator|escalation)$/,
  messages: { ...MESSAGES, ...ESCALATION_MESSAGES },
  check(policy, context) {
    const found = collect(context.holders, (holder) => {
      const [administration] = administrationsOf(holder);
      return administration && policy.statements.includes(administration.statement)
        ? { ...administration, holder }
        : undefined;
    });
    const administrators = [...groupBy(found, ({ statement }) => statement).values()].map(report);
    return [...administrators, ...escalationsIn(policy, context)];
  },
};

function report(group: Some<Administration & { holder: Holder }>): FindingOf<typeof MESSAGES> {
  const certain = group.filter(({ unseenBoundary }) => !unseenBoundary);
  const { statement, entry, keys, unseenBoundary, hasOptionalBoundary } = certain[0] ?? group[0];
  const names = collect(certain.length > 0 ? certain : group, ({ holder }) => holder.type && holder.name);
  const data = { names: unique(names), entry: entry.written, keys: unique(keys), hasOptionalBoundary };
  const identity = {
    statement,
    span: entry.span,
    subject: "administrator",
    actions: [statement.actions?.isNegated ? "*" : entry.written],
    holderActions: ["iam:*"],
  };
  return unseenBoundary
    ? {
        ...identity,
        severity: "info",
        messageId: "administrator-within-boundary",
        data: { ...data, boundary: unseenBoundary.written },
      }
    : { ...identity, severity: "error", messageId: "administrator", data };
}
