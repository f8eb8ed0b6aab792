// Plans the repair that moves actions from `*` to the resources that the holder is seen to use.
import type { Move, StatementRepair } from "../../../rules/repairs.js";
import { actionsOf, listedEntries, targetsOf } from "../../access/grants/actions.js";
import { canBeTarget } from "../../access/resources/of-type.js";
import { isWideOpen } from "../../advice/tag-scope.js";
import type { Deployment } from "../../deployment/model.js";
import type { Statement, Value } from "../../policy/model.js";
import { plainText } from "../../policy/text.js";
import { splitAction } from "../../reference/aws/actions.js";
import { collect, groupBy, unique, uniqueBy } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import type { Source } from "../../support/source.js";
import { Unfixable, type Copy } from "../edit/edit.js";
import { editsAgainstCycles } from "./cycles.js";
import { remainder } from "./index.js";
import type { Plan } from "./plan.js";

/** `named` lists the entries that the finding still has, since suppressions may have removed some. */
export function planNaming(
  statement: Statement,
  repair: StatementRepair & { kind: "name-resources" },
  named: readonly string[],
  deployment: Deployment,
  module: readonly Source[],
): Plan {
  const wanted = repair.moves.filter(({ entry }) => named.includes(entry));
  if (wanted.length === 0)
    throw new Unfixable("nothing shows which resources these actions use", "Name them in `Resource` by hand");
  const moves = wanted.length === repair.moves.length ? [...wanted, ...repair.companions] : wanted;
  const edits = editsAgainstCycles(statement, moves, deployment, module);
  const entriesOf = (some: readonly Move[]): Value[] =>
    listedEntries(statement).filter(({ written }) => some.some(({ entry }) => entry === written));
  const listed = listedEntries(statement).map(({ written }) => written);
  const staying = unique(collect(moves, (move) => move.staying)).filter((id) => !listed.includes(id));
  const rest = remainder(
    statement,
    entriesOf(moves),
    staying.map((id) => ({ ...plainText(id), kind: "string", span: statement.node.span })),
  );
  // A bucket and its objects, or a table and its indexes, share a statement.
  const groups = groupBy(
    moves.filter(({ resources }) => resources.length > 0),
    ({ entry }) => splitAction(entry)[0].toLowerCase(),
  );
  const parts = collect([...groups], ([service, ofService]) =>
    [...groupBy(ofService, ({ names }) => names.join()).values()].map((group): Copy => {
      const targets = entriesOf(group).flatMap(actionsOf).flatMap(targetsOf);
      const kept = statement.resources?.values.filter(
        (resource) =>
          targets.some((target) => canBeTarget(resource, target)) &&
          !targets.some((target) => target && isWideOpen(resource, target)),
      );
      const added = uniqueBy(
        collect(group, ({ resources }) => resources),
        (each) => each.code,
      );
      return {
        name: `Named${service.replace(/\W/g, "").replace(/^./, (letter) => letter.toUpperCase())}Resources`,
        actions: [
          ...entriesOf(group.filter(({ actions }) => !actions)),
          ...collect(group, ({ actions }) => actions?.map(plainText)),
        ],
        resources: [...(kept ?? []), ...added.filter(({ written }) => !kept?.some((each) => each.written === written))],
      };
    }),
  );
  return {
    rewrites: [{ statement, parts: [...rest, ...parts] }],
    actions: entriesOf(moves).flatMap((entry) => [entry.written, ...actionsOf(entry).map(({ id }) => id)]),
    effect: moves.some(({ actions }) => actions) ? "corrects" : "narrows",
    edits,
    cautions: unique(
      collect(moves, ({ waits }) => waits).map(
        ({ waiter, policy }) => `${code(waiter)} no longer waits for ${code(policy)}, which now refers to it.`,
      ),
    ),
    entries: wanted.map(({ entry }) => entry),
  };
}
