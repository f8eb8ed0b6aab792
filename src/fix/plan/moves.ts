// Plans the repairs of what a statement can never match: moving or removing its actions, and replacing its resources.
import type { Destination, StatementRepair } from "../../../rules/repairs.js";
import { actionsOf, listedEntries } from "../../access/grants/actions.js";
import type { Policy, Statement, Value } from "../../policy/model.js";
import { plainText, type Text } from "../../policy/text.js";
import { collect, groupBy, uniqueBy } from "../../support/collections.js";
import { Unfixable, type Copy, type Rewrite } from "../edit/edit.js";
import { takes } from "../verify/by-type.js";
import type { Plan } from "./plan.js";

function effectOf({ effect }: Statement, entries: readonly Value[]): Omit<Plan, "rewrites"> {
  return {
    reliesOnTypes: true,
    actions: collect(entries, (entry) => [entry.written, ...actionsOf(entry).map(({ id }) => id)]),
    effect: effect === "Deny" || entries.length === 0 ? "narrows" : "adds",
  };
}

/** The resources with `added`, less any that the statement has already. */
function withArns(resources: readonly Value[], added: readonly Text[]): Pick<Copy, "resources" | "isAsTyped"> {
  return { resources: uniqueBy<Text>([...resources, ...added], ({ written }) => written), isAsTyped: true };
}

/** The resources less those that only `leaving` takes, unless that leaves none. */
function trimmed(resources: readonly Value[], staying: readonly Value[], leaving: readonly Value[]): readonly Value[] {
  const needed = resources.filter(
    (each) => staying.some((entry) => takes(entry, each)) || !leaving.some((entry) => takes(entry, each)),
  );
  return needed.length > 0 ? needed : resources;
}

function ownStatement(
  { conditions, actions, resources }: Statement,
  to: Destination & { kind: "own" },
  entries: readonly Value[],
): Copy {
  const [action] = collect(entries, actionsOf);
  const others = actions?.values.filter((entry) => !entries.includes(entry)) ?? [];
  const renamed = to.key && conditions[to.key.condition]?.key;
  return {
    name: action?.name ?? "Moved",
    actions: entries,
    ...(to.arns && withArns([], to.arns)),
    ...(!to.arns && resources?.isNegated === false && { resources: trimmed(resources.values, entries, others) }),
    ...(to.without?.length && { without: collect(to.without, (index) => conditions[index]) }),
    ...(to.key && renamed && { rename: { of: renamed, name: to.key.name } }),
    ...(to.prefixes && { conditions: [{ operator: "StringLike", key: "s3:prefix", values: to.prefixes }] }),
  };
}

/** `named` are the entries of `Action` that the finding is still about, after suppressions. */
export function moveActions(
  policy: Policy,
  statement: Statement,
  { moves, unused }: StatementRepair & { kind: "move-actions" },
  named: readonly string[],
): Plan {
  const [entries, resources] = [statement.actions?.values ?? [], statement.resources?.values ?? []];
  const moving = collect(entries, (entry) => {
    const to = named.includes(entry.written) && moves.find(({ action }) => action === entry.written)?.to;
    return to ? { entry, to } : undefined;
  });
  const staying = entries.filter((entry) => !moving.some((each) => each.entry === entry && each.to.kind !== "beside"));
  const added = collect(moving, ({ to }) => (to.kind === "beside" ? to.arns : undefined));
  const used = moving.length < moves.length ? resources : resources.filter((_, index) => !unused.includes(index));
  const leaving = entries.filter((entry) => !staying.includes(entry));
  const kept = statement.resources?.isNegated ? resources : trimmed(used, staying, leaving);
  const changesResources = added.length > 0 || kept.length < resources.length;
  const parts: Copy[] =
    staying.length > 0 ? [{ name: "", actions: staying, ...(changesResources && withArns(kept, added)) }] : [];
  const homes: Rewrite[] = [];
  for (const group of groupBy(moving, ({ to }) => JSON.stringify(to)).values()) {
    const [[{ to }], own] = [group, group.map(({ entry }) => entry)];
    if (to.kind === "own") parts.push(ownStatement(statement, to, own));
    const home = to.kind === "statement" ? policy.statements[to.index] : undefined;
    if (!home) continue;
    const actions = [...(home.actions?.values ?? []), ...own.map(({ written }) => plainText(written))];
    homes.push({ statement: home, parts: [{ name: "", actions: uniqueBy(actions, ({ written }) => written) }] });
  }
  if (parts.length === 0 && statement.node.isRepeated)
    throw new Unfixable("a loop makes the statement", "Remove it from what the loop goes over");
  const revived = collect(moving, ({ entry, to }) => (to.kind === "nowhere" ? undefined : entry));
  return { rewrites: [{ statement, parts }, ...homes], ...effectOf(statement, revived) };
}

export function replaceResource(
  statement: Statement,
  { resource, arns }: StatementRepair & { kind: "replace-resource" },
): Plan {
  const others = statement.resources?.values.filter((_, index) => index !== resource) ?? [];
  return {
    rewrites: [{ statement, parts: [{ name: "", ...withArns(others, arns) }] }],
    ...effectOf(statement, arns.length > 0 ? listedEntries(statement) : []),
  };
}
