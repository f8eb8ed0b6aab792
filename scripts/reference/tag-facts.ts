// What an action creates, and which tag can confine each of its rows. The data does not state this, so it is worked out once, at build time.
import { tagRoleOf, type TagRole } from "../../src/reference/aws/condition-keys.js";
import { lookUp, NOT_TAG_CONDITIONABLE } from "../../src/reference/corrections.js";
import { tagKeysOf } from "../../src/reference/aws/key-support.js";
import { hasRequestTag, isTaggingAction, sendsTags } from "../../src/reference/aws/tagging.js";
import type { Action, Creation, Target } from "../../src/reference/aws/types.js";

type Row = Pick<Target, "required" | "conditionKeys"> & { type: Pick<Target["type"], "name" | "conditionKeys"> };
type Call = Pick<Action, "id" | "name" | "accessLevels" | "conditionKeys">;

const CREATING_VERB =
  /^(Create|Run|Allocate|Copy|Import|Register|Request|Restore|Purchase|Provision|Clone|Launch|Submit)/;

function isNamedAfter({ name }: Call, { type }: Row): boolean {
  return name
    .toLowerCase()
    .replace(/s$/, "")
    .endsWith(
      type.name
        .toLowerCase()
        .replace(/[^a-z0-9]/g, "")
        .replace(/s$/, ""),
    );
}

function createdRows(call: Call, rows: readonly Row[]): readonly Row[] {
  if (isTaggingAction(call) || !call.accessLevels.includes("Write")) return [];
  const tagged = rows.filter((row) => hasRequestTag(row.conditionKeys));
  if (tagged.length > 0 || !CREATING_VERB.test(call.name)) return tagged;
  const named = rows.filter((row) => isNamedAfter(call, row));
  if (!hasRequestTag(call.conditionKeys)) return call.name.startsWith("Create") ? named : [];
  return named.length > 0 ? named : rows.length === 1 ? rows : [];
}

/** The key without its tag. The global one is preferred to a service's own. */
function stemOf(keys: readonly string[], role: TagRole): string | undefined {
  const fitting = keys.filter((key) => tagRoleOf(key) === role);
  return (fitting.find((key) => key.startsWith("aws:")) ?? fitting[0])?.replace(/\/.*/, "");
}

/** A call that sends tags may make something that no row names, or only when it does not exist yet. */
function creationOf(call: Call, rows: readonly Row[], created: readonly Row[]): Creation {
  const tagsItsWork = !isTaggingAction(call) && sendsTags({ ...call, targets: rows });
  if (isPurposeToCreate(call, created) || (tagsItsWork && call.name.startsWith("Create"))) return "always";
  return created.length > 0 || (tagsItsWork && /^(Put|Start)/.test(call.name)) ? "sometimes" : "never";
}

/** Authorising ingress makes a rule, but its purpose is to change a group. */
function isPurposeToCreate({ name }: Call, created: readonly Row[]): boolean {
  return created.some(({ required }) => required || CREATING_VERB.test(name));
}

/** The source of a copy exists already, so it has tags of its own, and the tags that the call sends are not for it. */
export function sourceRowOf(call: Call, row: Row): Pick<Target, "conditionKeys" | "part" | "tagKey"> {
  const conditionKeys = row.conditionKeys.filter((key) => (tagRoleOf(key) ?? "resource") === "resource");
  const tagKey = stemOf(tagKeysOf(call, { ...row, conditionKeys }), "resource");
  return { conditionKeys, part: "referred-to", tagKey };
}

export function tagFactsOf(
  call: Call,
  rows: readonly Row[],
): { creates: Creation; rows: Pick<Target, "part" | "tagKey">[] } {
  const created = createdRows(call, rows);
  const isCreateCall = isPurposeToCreate(call, created);
  const factsOf = (row: Row): Pick<Target, "part" | "tagKey"> => {
    const keys = lookUp(NOT_TAG_CONDITIONABLE, call.id).length > 0 ? [] : tagKeysOf(call, row);
    const request = stemOf(keys, "request");
    // What does not exist yet has no tags of its own, whatever the type's record lists.
    if (created.includes(row)) return { part: isCreateCall ? "created" : "by-product", tagKey: request };
    return {
      part: isCreateCall ? "referred-to" : "acted-on",
      tagKey: stemOf(keys, "resource") ?? (isTaggingAction(call) ? undefined : request),
    };
  };
  return { creates: creationOf(call, rows, created), rows: rows.map(factsOf) };
}
