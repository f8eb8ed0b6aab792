// Gives each holder in a report the lint's findings on its policies, for the HTML page.
import type { Finding } from "../../rules/finding.js";
import type { Actor } from "../access/who/actors.js";
import { holdingsOf } from "../deployment/holdings.js";
import { messageOf, wordingOf } from "../lint/findings.js";
import { collect, groupBy, unique } from "../support/collections.js";
import type { HolderFinding } from "./report.js";

/** Returns the findings that lie in a holder's declaration or in one of its policies. */
export function findingsByHolder(findings: readonly Finding[]): (actor: Actor) => HolderFinding[] {
  const byFile = groupBy(findings, ({ place }) => place.file);
  return ({ holders = [] }) => {
    const policies = collect(holders, (holder) => [
      ...collect(holdingsOf(holder), (each) => each.policies),
      ...holder.trust,
    ]);
    const spans = [
      ...collect(holders, ({ declaration }) => declaration),
      ...policies.map(({ document }) => document.span),
    ];
    const own = collect(spans, ({ source, start, end }) =>
      byFile.get(source.path)?.filter(({ place }) => start <= place.start && place.start < end),
    );
    return unique(own).map((finding) => {
      const { rule, severity, place } = finding;
      return { rule, severity, message: messageOf(wordingOf(finding)), file: place.file, line: place.line };
    });
  };
}
