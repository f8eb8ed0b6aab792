// Words a `tag-conditionable` finding: the harm, why it may be intended, and which ARN or tag key would limit each action.
import { onlyReads } from "../../src/reference/calls/gravity.js";
import { collect, unique, uniqueBy, type Some } from "../../src/support/collections.js";
import { agree, code, codeList, listOf } from "../../src/support/phrases.js";
import { hasWildcard } from "../../src/support/wildcard.js";
import { actionsIn } from "../finding.js";
import { callerNote, citeEach } from "../shared/helpers.js";
import type { Messages } from "../rule.js";
import { adviceFor } from "./advice.js";
import { lookedUp, ownTargets, type Open, type OpenItem, type OpenStatement } from "./open.js";
import type { Provisioning } from "./provisioning.js";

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

const PURPOSES = {
  cloudformation: "CloudFormation assumes this role to make what its templates declare",
  people: "This is a permission set for people",
  deployer: "The holder's grants are those of a role that deploys infrastructure",
};

function provisioningNote({ purpose, isGravest, others }: Provisioning): string {
  const places = listOf(
    others.map((place) => (place.startsWith("line ") ? place : code(place))),
    5,
  );
  if (!isGravest) return `${PURPOSES[purpose]}, so it has one warning in all, at ${places}.`;
  const rest = `Its other ${agree(others, "statement", "statements")} at ${places} ${agree(others, "is", "are")} as open.`;
  return `${PURPOSES[purpose]}, so this may be intended. ${others.length > 0 ? rest : ""}`;
}

function sentences(all: readonly (string | undefined)[]): string {
  return all.filter(Boolean).join(" ").trim();
}

export const TAG_MESSAGES = {
  "no-tag-condition"(statement: OpenStatement, items: Some<OpenItem>) {
    const { hasNotAction, hasNotResource, provisioning, unseen } = statement;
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
        provisioning && provisioningNote(provisioning),
      ]),
      help: sentences([...adviceFor(taggable, statement), ...unique(stops.map(({ instead }) => instead))]),
      citations: [...citeEach(items), ...stops.map(({ source }) => source)],
    };
  },
} satisfies Messages;
