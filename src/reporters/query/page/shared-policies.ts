// Writes a long policy once when several holders have it. AWS's `ReadOnlyAccess` alone names thousands of actions.
import type { HolderSummary, ShownStatement } from "../../../query/report.js";
import { cached, groupBy, type Some } from "../../../support/collections.js";
import { plural } from "../../../support/phrases.js";
import { markup, sentence } from "./markup.js";
import type { Section } from "./parts.js";
import { statementsTable, type Row } from "./statements.js";

/** The length, as JSON, from which a policy is worth a link in place of its text. */
const LONG = 2000;

interface SharedPolicy {
  readonly id: number;
  readonly statements: Some<ShownStatement>;
  readonly holders: HolderSummary[];
}

/** Whether all of a policy's statements are at one line, as they are when that line attaches text from elsewhere. */
function isAtOneLine([first, ...rest]: Some<ShownStatement>): boolean {
  return rest.every(({ file, line }) => file === first.file && line === first.line);
}

export class SharedPolicies {
  readonly #byText = new Map<string, SharedPolicy>();
  readonly #byStatement = new Map<HolderSummary, Map<ShownStatement, SharedPolicy>>();

  constructor(holders: readonly HolderSummary[]) {
    for (const holder of holders) {
      const policies = new Map<ShownStatement, SharedPolicy>();
      this.#byStatement.set(holder, policies);
      for (const statements of groupBy(holder.statements, ({ from }) => from).values()) {
        const text = JSON.stringify(
          isAtOneLine(statements) ? statements.map((each) => ({ ...each, file: "", line: 0 })) : statements,
        );
        if (text.length < LONG) continue;
        const policy = cached(this.#byText, text, () => ({ id: this.#byText.size, statements, holders: [] }));
        policy.holders.push(holder);
        for (const statement of statements) policies.set(statement, policy);
      }
    }
  }

  /** A row for each of the holder's statements, except that a shared policy has one row, where its first statement would be. */
  rowsOf(holder: HolderSummary): Row[] {
    const linked = new Set<SharedPolicy>();
    return holder.statements.flatMap((statement) => {
      const policy = this.#byStatement.get(holder)?.get(statement);
      if (!policy || policy.holders.length < 2) return statement;
      if (linked.has(policy)) return [];
      linked.add(policy);
      return { ...statement, shared: { id: policy.id, count: policy.statements.length } };
    });
  }

  section(): Section | undefined {
    const shared = [...this.#byText.values()].filter(({ holders }) => holders.length > 1);
    if (shared.length === 0) return undefined;
    const entries = shared.map(({ id, statements, holders }) => {
      const isPlaced = !isAtOneLine(statements);
      const summary = markup`<summary>${sentence(statements[0].from)} <small>${plural(holders.length, "holder")}</small></summary>`;
      return markup`<details class="entry" id="policy-${id}" data-holders="${holders.map((holder) => holder.id).join(" ")}">${summary}${statementsTable(statements, isPlaced)}</details>\n`;
    });
    const body = markup`<p>Long policies that several holders have.</p>${entries}`;
    return { id: "policies", title: "Shared policies", body };
  }
}
