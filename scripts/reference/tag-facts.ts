// Infers what each action creates, and which tag condition key can limit each of its resource types (its rows in AWS's
// reference). AWS's data does not state this, so it is worked out once, at build time.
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

/** The tag key in `keys` for `role`, up to its slash: `aws:ResourceTag`. An `aws:` key is preferred to a service's own. */
function stemOf(keys: readonly string[], role: TagRole): string | undefined {
  const fitting = keys.filter((key) => tagRoleOf(key) === role);
  return (fitting.find((key) => key.startsWith("aws:")) ?? fitting[0])?.replace(/\/.*/, "");
}

/** Whether the action creates a resource. One that sends tags may create an unlisted type, or only create what is missing. */
function creationOf(call: Call, rows: readonly Row[], created: readonly Row[]): Creation {
  const tagsItsWork = !isTaggingAction(call) && sendsTags({ ...call, targets: rows });
  if (isPurposeToCreate(call, created) || (tagsItsWork && call.name.startsWith("Create"))) return "always";
  return created.length > 0 || (tagsItsWork && /^(Put|Start)/.test(call.name)) ? "sometimes" : "never";
}

/** Whether creating is the action's purpose. `AuthorizeSecurityGroupIngress` creates a rule only to change a group. */
function isPurposeToCreate({ name }: Call, created: readonly Row[]): boolean {
  return created.some(({ required }) => required || CREATING_VERB.test(name));
}

/** The row for the source of a copy, as in `CopySnapshot`. The source already exists, so request tags do not apply to it. */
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
    // A resource being created has no tags yet, so only a request tag can limit it, whatever keys its type lists.
    if (created.includes(row)) return { part: isCreateCall ? "created" : "by-product", tagKey: request };
    return {
      part: isCreateCall ? "referred-to" : "acted-on",
      tagKey: stemOf(keys, "resource") ?? (isTaggingAction(call) ? undefined : request),
    };
  };
  return { creates: creationOf(call, rows, created), rows: rows.map(factsOf) };
}
