// What a long report shows: the worst first, and of each rule as many findings as there is room for.
import { SEVERITIES, type Finding } from "../../../rules/finding.js";
import { HOUSE_PREFIX } from "../../../rules/house/messages.js";
import { compareText, groupBy, type Some } from "../../support/collections.js";

/** Within a severity: what cannot be deployed or gives everything away, then what cannot work, and last what is only broad. */
const GRAVEST_RULES = ["policy-grammar", "privilege-escalation", "passrole-service", "kms-create-grant"];
const MILDEST_RULE = "tag-conditionable";

function rankOf(rule: string): number {
  // A team asked for its own rules, so they lead.
  if (rule.startsWith(HOUSE_PREFIX)) return -1;
  const rank = GRAVEST_RULES.indexOf(rule);
  return rank >= 0 ? rank : GRAVEST_RULES.length + Number(rule === MILDEST_RULE);
}

/** One section for each severity of each rule, the worst first. Each keeps the order that it was given. */
export function sectionsOf<T>(items: readonly T[], findingOf: (item: T) => Finding): Some<T>[] {
  const sections = groupBy(items, (item) => `${findingOf(item).severity} ${findingOf(item).rule}`);
  return [...sections.values()].sort(([first], [second]) => {
    const [a, b] = [findingOf(first), findingOf(second)];
    return (
      SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
      rankOf(a.rule) - rankOf(b.rule) ||
      compareText(a.rule, b.rule)
    );
  });
}

/**
 * The first blocks of each section, taken in turns until the lines run out. Every section has at least one.
 * Only those are formatted, which is most of the work of a long report.
 */
export function firstBlocks<T>(sections: readonly Some<T>[], format: (item: T) => string, lines: number): string[][] {
  const blocks = sections.map((): string[] => []);
  let room = lines;
  for (let turn = 0; sections.some(({ length }) => turn < length); turn++) {
    for (const [index, section] of sections.entries()) {
      const item = section[turn];
      if (item === undefined) continue;
      const block = format(item);
      room -= block.split("\n").length + 1;
      if (room < 0 && turn > 0) return blocks;
      blocks[index]?.push(block);
    }
  }
  return blocks;
}
