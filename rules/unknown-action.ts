import { actionsOf, spansServices } from "../src/access/actions.js";
import type { Statement, Value } from "../src/policy/model.js";
import { isKnown } from "../src/policy/text.js";
import { actionsMatching, splitAction } from "../src/reference/actions.js";
import { citeAction, citeTable } from "../src/reference/citations.js";
import { lookUp, UNLISTED_ACTIONS } from "../src/reference/corrections.js";
import { referenceDate, servicePrefixes } from "../src/reference/data.js";
import { suggestActions } from "../src/reference/suggestions.js";
import { collect, type Some } from "../src/support/collections.js";
import { UNKNOWN } from "../src/support/masks.js";
import { agree, code, codeList } from "../src/support/phrases.js";
import { hasWildcard, matches } from "../src/support/wildcard.js";
import { aboutCauses, written } from "./helpers.js";
import type { Problem, Rule } from "./rule.js";

interface Stray {
  readonly entry: Value;
  readonly service: string;
  readonly suggestions: string[];
  readonly isApiName: boolean;
  /** Why the action may be real although the reference omits it. */
  readonly doubt: string | undefined;
}

export const unknownAction: Rule = {
  id: "unknown-action",
  description: "No such service or action exists, or a wildcard matches none",
  severity: "warning",
  check: ({ statements }) =>
    collect(statements, (statement) => {
      const strays = (statement.actions?.values ?? []).filter(matchesNothing).map(toStray);
      // Each misspelling has its own remedy; the rest of a service's strays share one.
      return aboutCauses(
        strays,
        ({ entry, service, suggestions, doubt }) => (suggestions.length > 0 ? entry : `${service} ${doubt ?? ""}`),
        (items) => describe(statement, items),
      );
    }),
};

function matchesNothing(entry: Value): boolean {
  if (actionsOf(entry).length > 0) return false;
  const [prefix] = splitAction(entry.masked.toLowerCase());
  if (!isKnown(entry)) return !prefix.includes(UNKNOWN) && !hasWildcard(prefix) && !servicePrefixes().has(prefix);
  if (!spansServices(entry)) return true;
  return (
    entry.written !== "*" &&
    (!entry.written.includes(":") || ![...servicePrefixes()].some((service) => matches(prefix, service)))
  );
}

function toStray(entry: Value): Stray {
  const [doubt] = lookUp(UNLISTED_ACTIONS, entry.written);
  const { names, isApiName } = doubt ? { names: [], isApiName: false } : suggestActions(entry.written);
  return { entry, service: splitAction(entry.written.toLowerCase())[0], suggestions: names, isApiName, doubt };
}

function summaryOf(items: Some<Stray>): string {
  const [{ entry, service, isApiName }] = items;
  const names = written(items.map((item) => item.entry));
  if (!entry.written.includes(":")) return `${codeList(names)} is not of the form \`service:Action\`.`;
  if (!servicePrefixes().has(service))
    return `${codeList(names, 2)} ${agree(names, "names", "name")} a service that the reference does not have.`;
  if (isApiName) return `${code(entry.written)} is an API operation, not an IAM action.`;
  return `${codeList(names, 3)} ${agree(names, "matches", "match")} no action in the reference.`;
}

function describe(statement: Statement, items: Some<Stray>): Problem {
  const [{ entry, service, suggestions, doubt }] = items;
  const effect = statement.actions?.isNegated ? "exempts" : statement.effect === "Deny" ? "denies" : "grants";
  const [meant, ...alternatives] = suggestions;
  const [action] = meant ? actionsMatching(meant) : [];
  return {
    severity: doubt ? "info" : "warning",
    statement,
    span: entry.span,
    summary: summaryOf(items),
    consequence:
      doubt ??
      `${agree(items, "It", "Each")} ${effect} nothing, unless AWS added it after ${referenceDate()}, the date of the reference data.`,
    help: meant
      ? `Write ${codeList(suggestions, 3, "or")}.`
      : "Check the name against the reference, and remove it if it is retired or never existed.",
    citations: [action ? citeAction(action) : citeTable(service, "actions")],
    repair:
      meant && alternatives.length === 0 && isKnown(entry) ? { kind: "rename-action", entry, name: meant } : undefined,
  };
}
