// Something that both sides have, and that one deploys in more cases than the other.
import { mayBeSameLogic } from "../access/compare/doubts.js";
import type { Perspective, Perspectives } from "../access/compare/perspective.js";
import { allOf, anyOf, entails, testsIn, TRUE, type Logic } from "../policy/logic.js";
import type { Presence } from "../policy/presence.js";
import { unique } from "../support/collections.js";
import { code, listOf } from "../support/phrases.js";
import type { Span } from "../support/source.js";
import { dependsAt, type AccessDiff } from "./changes.js";
import { sayCondition } from "./describe.js";
import { sayOtherCondition } from "./doubts.js";

export function logicOfPresence(presence: Presence, { logicOf }: Perspective): Logic {
  return allOf(presence.map(logicOf));
}

export interface Deployed {
  readonly role: string;
  /** What of the role's it is, in words. */
  readonly of?: string | undefined;
  readonly span: Span;
  /** Each way in which a side deploys it. */
  readonly old: readonly Presence[];
  readonly now: readonly Presence[];
  /** It takes access away, as a boundary does. */
  readonly isLimit?: boolean | undefined;
}

export function comparePresence(
  { role, of, span, old, now, isLimit = false }: Deployed,
  perspectives: Perspectives,
): Partial<AccessDiff> {
  const was = anyOf(old.map((presence) => logicOfPresence(presence, perspectives.old)));
  const is = anyOf(now.map((presence) => logicOfPresence(presence, perspectives.now)));
  const { given = TRUE } = perspectives;
  const [isKept, addsNothing] = [entails(allOf([given, was]), is), entails(allOf([given, is]), was)];
  if (isKept && addsNothing) return {};
  const earlier = new Set(testsIn(was).map(({ subject }) => subject));
  const shared = new Set(
    testsIn(is)
      .map(({ subject }) => subject)
      .filter((subject) => earlier.has(subject)),
  );
  if (!isKept && !addsNothing && mayBeSameLogic(was, is, shared)) {
    const what = of ? `The ${of} of ${code(role)}` : code(role);
    return { uncertain: [dependsAt(span, "presence", `${what} ${sayOtherCondition(old.flat(), now.flat())}.`)] };
  }
  const say = (ways: readonly Presence[], logic: Logic): string[] =>
    logic === TRUE ? [] : unique(ways.map((presence) => listOf(presence.map(sayCondition))));
  const change = isKept === addsNothing ? "changed" : isKept === isLimit ? "narrowed" : "widened";
  return { presence: [{ change, role, of, before: say(old, was), after: say(now, is) }] };
}
