// Decides whether the purpose of a name that matches no action is met without it.
import { actionsOf } from "../../src/access/grants/actions.js";
import { grantsOf, mayWork } from "../../src/access/grants/grants.js";
import { areCovered, policiesBeside, type HeldStatement } from "../../src/advice/covered.js";
import type { Statement, Value } from "../../src/policy/model.js";
import { actionsMatching, isReadOnly, splitAction } from "../../src/reference/aws/actions.js";
import type { Action } from "../../src/reference/aws/types.js";
import { wordsOf } from "../../src/reference/aws/words.js";
import type { Meaning } from "../../src/reference/names/meaning.js";
import { collect } from "../../src/support/collections.js";

export function isGranting({ effect, actions }: Statement): boolean {
  return effect === "Allow" && actions?.isNegated === false;
}

/** Whether the real name is in the same list, wherever `entry` is. Writing it there again would change nothing. */
export function isListedBeside(entry: Value, { actions }: Statement, meaning: Meaning): boolean {
  const beside = (actions?.values ?? []).filter(({ presence = [] }) =>
    presence.every((label) => entry.presence?.includes(label)),
  );
  return meaning.actions.every((name) => beside.some(({ written }) => written.toLowerCase() === name.toLowerCase()));
}

/** Whether the name is on `*`, and every holder has the real actions on the resources that the author chose to name. */
export function isGrantedWhereNamed(held: HeldStatement, actions: readonly Action[]): boolean {
  const { holders, statement } = held;
  const isOnAll =
    statement.resources?.isNegated === false && statement.resources.values.some(({ written }) => written === "*");
  return (
    isOnAll &&
    isGranting(statement) &&
    holders.every((holder) => actions.every((action) => grantsOf(policiesBeside(held, holder), action).some(mayWork)))
  );
}

function nounsOf(name: string): string[] {
  return wordsOf(name)
    .slice(1)
    .map((word) => word.replace(/s$/, ""));
}

/** Whether a `Deny` already exempts another way to change the same thing, as `iam:AttachUserPolicy` beside `iam:PutPolicy`. */
function exemptsAnotherWay({ effect, actions }: Statement, service: string, name: string): boolean {
  const isAlike = (action: Action): boolean =>
    action.service === service && !isReadOnly(action) && nounsOf(action.name).at(-1) === nounsOf(name).at(-1);
  return effect === "Deny" && actions?.isNegated === true && collect(actions.known, actionsOf).some(isAlike);
}

/** Says why nothing is lost by a name whose meaning we can at most `guess`, or returns undefined if something may be. */
export function whyNothingIsLost(
  { written }: Value,
  held: HeldStatement,
  guess: Meaning | undefined,
): string | undefined {
  const [{ statement }, [prefix, name]] = [held, splitAction(written)];
  const service = prefix.toLowerCase();
  const all = actionsMatching(`${service}:*`);
  if (all.length === 0 || !written.includes(":")) return undefined;
  if (isGranting(statement))
    return areCovered(held, all) === "yes"
      ? "It is harmless: every action of the service is granted anyway."
      : undefined;
  if (guess)
    return exemptsAnotherWay(statement, service, name)
      ? "It exempts nothing, but the list has another action that changes the same thing."
      : undefined;
  // A garbled name leaves a hole if it stands for a real action, which would share its verb and another word.
  const [[verb], nouns] = [wordsOf(name), nounsOf(name)];
  const isAlike = (action: Action): boolean =>
    wordsOf(action.name)[0] === verb && nounsOf(action.name).some((noun) => nouns.includes(noun));
  return nouns.length > 0 && areCovered(held, all.filter(isAlike)) === "yes"
    ? "It does nothing, and no action with a name like it is left out."
    : undefined;
}
