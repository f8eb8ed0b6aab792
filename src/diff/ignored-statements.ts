// Finds the statements that have no effect, such as one with no `Resource` in a key's policy. They are left out of a comparison,
// so that mending an `Allow` is a gain, and breaking one is a loss.
import type { Statement } from "../policy/model.js";
import { isKnown } from "../policy/text.js";
import { isOpaque, memberOf, serialize } from "../policy/tree.js";
import { splitAction } from "../reference/aws/actions.js";
import { mainServiceOf, WITHOUT_RESOURCE } from "../reference/resources/own-policies.js";
import { collect, unique, without } from "../support/collections.js";
import { code, codeList } from "../support/phrases.js";
import type { Placed } from "./governed.js";

interface Fault {
  readonly statement: Statement;
  /** What is wrong, as in "has no `Resource`". */
  readonly what: string;
  /** Whether AWS accepts the policy and ignores the statement, or refuses the policy. */
  readonly outcome: "ignores" | "refuses";
}

/** The service of the resource that a statement is for: by the resource's type, or else by the statement's actions. */
function serviceOf({ actions }: Statement, types: readonly string[]): string | undefined {
  const named = actions?.values.map(({ masked }) => splitAction(masked.toLowerCase())[0]) ?? [];
  const [service, ...others] = unique(types.length > 0 ? types.map(mainServiceOf) : named);
  return others.length === 0 ? service : undefined;
}

function faultOf(statement: Statement, { policy, types }: Placed): Fault | undefined {
  const { kind, syntax, isForHandler, isBare } = policy;
  const { node, resources, principals, supplier } = statement;
  // A tool or a handler may fill in what is missing, and an unknown key may be the missing element.
  if (syntax.form ?? supplier ?? (isForHandler || !node.members.every(({ key }) => isKnown(key)))) return undefined;
  const refused = (what: string): Fault => ({ statement, what, outcome: "refuses" });
  if (!memberOf(node, "Effect")) return refused("has no `Effect`");
  if (kind === "trust" && resources && !isOpaque(resources.member.value)) return refused("has a `Resource`");
  // A document that nothing here deploys may be a piece for a module to complete.
  if (kind !== "trust" && (kind !== "resource" || (types.length === 0 && !isBare))) return undefined;
  if (!principals) return refused("has no `Principal`");
  const outcome = kind === "trust" || resources ? undefined : WITHOUT_RESOURCE.get(serviceOf(statement, types) ?? "");
  return outcome && { statement, what: "has no `Resource`", outcome };
}

function actionsOf({ actions }: Statement): string[] {
  return actions?.values.map(({ written }) => written) ?? [];
}

/** `notes` tell of the ignored statements that were added, edited or removed. */
export function ignoredStatements(
  name: string,
  policies: Record<"old" | "now", readonly Placed[]>,
): { ignored: Set<Statement>; notes: string[] } {
  const faultsIn = (own: readonly Placed[]): Fault[] =>
    collect(own, (each) => collect(each.policy.statements, (statement) => faultOf(statement, each)));
  const [old, all] = [faultsIn(policies.old), faultsIn(policies.now)];
  if (old.length + all.length === 0) return { ignored: new Set(), notes: [] };
  // A new statement that AWS would refuse is compared as written: its author will mend it, and a reviewer should see it now.
  const earlier = new Set(
    collect(policies.old, ({ policy }) => policy.statements.map((each) => actionsOf(each).join())),
  );
  const now = all.filter(({ statement, outcome }) => outcome === "ignores" || earlier.has(actionsOf(statement).join()));
  const textOf = ({ statement }: Fault): string => serialize(statement.node, ({ written }) => written);
  const [gone, come] = [without(old, now, textOf), without(now, old, textOf)];
  const noteOf = ({ statement, what, outcome }: Fault): string => {
    const which = come.length > 0 ? "the statement" : "the old statement";
    const why = outcome === "ignores" ? "AWS ignores it" : "AWS refuses it";
    return `In ${code(name)}, ${which} for ${codeList(actionsOf(statement), 2)} ${what}, so ${why}. It was taken to have no effect.`;
  };
  return {
    ignored: new Set([...old, ...now].map(({ statement }) => statement)),
    notes: (come.length > 0 ? come : gone).filter(({ statement }) => statement.actions).map(noteOf),
  };
}
