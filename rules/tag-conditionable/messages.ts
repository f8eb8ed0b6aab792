// Words a `tag-conditionable` finding: the harm, and why it may be intended. The two kinds of help have files of their own.
import { onlyReads } from "../../src/reference/calls/gravity.js";
import { collect, unique, uniqueBy, type Some } from "../../src/support/collections.js";
import { agree, code, codeList } from "../../src/support/phrases.js";
import { hasWildcard } from "../../src/support/wildcard.js";
import { actionsIn } from "../finding.js";
import type { Messages } from "../rule.js";
import { callerNote, citeEach } from "../shared/helpers.js";
import { lookedUp, ownTargets, type Open, type OpenItem, type OpenStatement } from "./items.js";
import { namingHelp } from "./naming-help.js";
import type { Leniency } from "./severity.js";
import { tagHelp } from "./tag-help.js";

function harmOf(items: readonly Open[]): string {
  const typesOf = (some: readonly Open[]): string => {
    const types = unique(collect(some, ownTargets).map(({ type }) => type.name));
    return types.length > 3 || some.some(({ entry }) => hasWildcard(entry))
      ? "resource that these actions take"
      : codeList(types, 3, "or");
  };
  const creates = ({ targets }: Open): boolean => targets.some(({ part }) => part === "created");
  if (items.every(creates)) return `create any ${typesOf(items)} without the tag that would mark it as its own`;
  return `${items.every(({ action }) => onlyReads(action)) ? "read" : "act on"} any ${typesOf(items)}, whoever it belongs to`;
}

const LENIENCIES: Record<Leniency, string> = {
  cloudformation: "CloudFormation assumes this role to make what its templates declare, so this may be intended.",
  people: "This is a permission set for people, so this may be intended.",
  deployer: "The holder's grants are those of a role that deploys infrastructure, so this may be intended.",
  administrator: "The holder is an administrator anyway.",
  operators: "Only people can assume this role, and they choose the targets.",
  vendor: "A vendor's software makes these calls, and chooses the targets.",
  "run-time": "No such resource is made here, so the targets may be chosen at run time.",
};

function sentences(all: readonly (string | undefined)[]): string {
  return all.filter(Boolean).join(" ").trim();
}

function helpFor(statement: OpenStatement, items: readonly OpenItem[]): string {
  const { names, mustStay } = statement;
  const unnamed = items.filter(({ action }) => !names.namings.some(({ entry }) => entry === action));
  return sentences([
    ...namingHelp(names, actionsIn(items), mustStay),
    ...tagHelp(unnamed.filter(({ stopped }) => !stopped).map(lookedUp), statement),
    ...unique(collect(unnamed, ({ stopped }) => stopped?.instead)),
  ]);
}

export const TAG_MESSAGES = {
  "no-tag-condition"(statement: OpenStatement, items: Some<OpenItem>) {
    const { hasNotAction, hasNotResource, leniency, unseen } = statement;
    const [{ guard }] = items;
    const taggable = items.filter(({ stopped }) => !stopped).map(lookedUp);
    const stops = uniqueBy(
      collect(items, ({ stopped }) => stopped),
      ({ reason }) => reason,
    );
    const names = hasNotAction ? ["NotAction"] : actionsIn(items);
    const where = hasNotResource
      ? "all but its `NotResource`"
      : codeList(unique(collect(items, ({ resources }) => resources)), 1);
    const isStopped = taggable.length === 0;
    return {
      summary: `${codeList(names, 2)} ${agree(names, "is", "are")} granted on ${where}${isStopped ? "" : " with no tag condition"}.`,
      consequence: sentences([
        `${guard ? `${code(guard)} narrows the call, but the` : "The"} holder can ${harmOf(items.map(lookedUp))}.${callerNote(unseen)}`,
        ...(isStopped ? ["A tag cannot confine it.", ...stops.map(({ reason }) => reason)] : []),
        leniency && LENIENCIES[leniency],
      ]),
      help: helpFor(statement, items),
      citations: [...citeEach(items), ...stops.map(({ source }) => source)],
    };
  },
} satisfies Messages;
