// Suppressions, from the configuration and from comments.
import { isRuleId, namesRule } from "../../rules/index.js";
import { contains, type Offsets } from "../support/source.js";
import { covers } from "../support/wildcard.js";
import { atomsOf, narrowTo, type Atom } from "./atoms.js";
import type { IgnoreComment } from "./comments.js";
import { matchesAny, type Config, type Suppression } from "../workspace/config.js";
import type { Detection } from "./detection.js";

/** Which atoms of a finding it excuses, if it applies to the finding at all. */
export interface Excuse {
  readonly origin: Suppression | IgnoreComment;
  readonly rules: readonly string[];
  readonly on: (detection: Detection) => ((atom: Atom) => boolean) | undefined;
}

export function coversFile(config: Config, { files }: Suppression, absolute: string): boolean {
  return !files || matchesAny(config, files, absolute);
}

export function configuredExcuse(suppression: Suppression): Excuse {
  const { rule, sid, actions, resourceTypes } = suppression;
  const excuses = ({ action, resourceType }: Atom): boolean =>
    (actions?.some((pattern) => covers(pattern.toLowerCase(), action)) ?? true) &&
    (resourceTypes?.includes(resourceType) ?? true);
  return {
    origin: suppression,
    rules: [rule],
    on: ({ statement }) => (sid === undefined || sid === statement?.sid?.written ? excuses : undefined),
  };
}

export function isWellFormed({ rules, reason }: IgnoreComment): boolean {
  return reason !== "" && rules.every(isRuleId);
}

function startsIn(scope: Offsets, { start }: Offsets): boolean {
  return contains(scope, { start, end: start });
}

/** A comment on one action excuses that action. One on something that has no finding of its own speaks for its statement. */
export function commentExcuse(comment: IgnoreComment, detections: readonly Detection[]): Excuse {
  const { rules, scope, firstLine } = comment;
  const on: Excuse["on"] = ({ rule, span, statement, policy, only }) => {
    const entries = statement?.actions?.values ?? [];
    const inScope = entries.filter((entry) => startsIn(scope, entry.span)).map(({ written }) => written.toLowerCase());
    if (inScope.length > 0 && inScope.length < entries.length) {
      return startsIn(scope, span) && !only ? () => true : ({ action }) => inScope.includes(action);
    }
    const isAboutStatement =
      statement &&
      (startsIn(statement.node.span, firstLine) || startsIn(firstLine, statement.node.span)) &&
      !detections.some((other) => other.rule === rule && startsIn(scope, other.span));
    return startsIn(scope, span) || isAboutStatement || (policy && startsIn(firstLine, policy.document.span))
      ? () => true
      : undefined;
  };
  return { origin: comment, rules, on };
}

/** Adds the origin of each excuse that matched something to `used`. */
export function suppress(
  detections: readonly Detection[],
  excuses: readonly Excuse[],
  used: Set<Excuse["origin"]>,
): Detection[] {
  return detections.flatMap((detection) => {
    const excused = new Set<Atom>();
    for (const { origin, rules, on } of excuses) {
      const test = rules.some((name) => namesRule(name, detection.rule)) ? on(detection) : undefined;
      for (const atom of test ? atomsOf(detection).filter(test) : []) {
        excused.add(atom);
        used.add(origin);
      }
    }
    return excused.size === 0
      ? [detection]
      : (narrowTo(
          detection,
          atomsOf(detection).filter((atom) => !excused.has(atom)),
        ) ?? []);
  });
}
