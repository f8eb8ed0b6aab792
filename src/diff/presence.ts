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

/** A holder, or one of its links, that both sides have, with the conditions under which each side deploys it. */
export interface Deployed {
  readonly role: string;
  /** The role's attachment, boundary or membership that is meant, in words. Undefined for the role itself. */
  readonly of?: string | undefined;
  readonly span: Span;
  /** The alternative sets of conditions under which each side deploys it. Any one set is enough. */
  readonly old: readonly Presence[];
  readonly now: readonly Presence[];
  /** True for something that takes access away, such as a boundary: deploying it in more cases narrows access. */
  readonly isLimit?: boolean | undefined;
}

/** Reports something that both sides have, but that one side deploys in more cases than the other. */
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
