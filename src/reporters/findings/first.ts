import { SEVERITIES, type Finding } from "../../../rules/finding.js";
import { HOUSE_PREFIX } from "../../../rules/house/messages.js";
import { compareText, groupBy, type Some } from "../../support/collections.js";

/** Rules listed first within a severity: they find policies that cannot be deployed, give everything away or cannot work. */
const GRAVEST_RULES = ["policy-grammar", "privilege-escalation", "passrole-service", "kms-create-grant"];
const MILDEST_RULE = "tag-conditionable";

function rankOf(rule: string): number {
  // House rules come before all built-in rules, because the team wrote them and so cares most about them.
  if (rule.startsWith(HOUSE_PREFIX)) return -1;
  const rank = GRAVEST_RULES.indexOf(rule);
  return rank >= 0 ? rank : GRAVEST_RULES.length + Number(rule === MILDEST_RULE);
}

/** Groups items into one section for each severity and rule, the most serious first. Items keep their order in a section. */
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
 * Formats items from each section in turn until `lines` lines are used; every section gets at least one item. Items that
 * do not fit are never formatted, which saves most of the work of a long report.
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
