import { actionsOf, spansServices } from "../src/access/actions.js";
import type { Statement, Value } from "../src/policy/model.js";
import { isKnown } from "../src/policy/text.js";
import { actionsMatching, splitAction } from "../src/reference/actions.js";
import { citeAction, citeTable } from "../src/reference/citations.js";
import { lookUp, UNLISTED_ACTIONS } from "../src/reference/corrections.js";
import { referenceDate, servicePrefixes } from "../src/reference/data.js";
import { suggestActions } from "../src/reference/suggestions.js";
import { collect, mapSome, type Some } from "../src/support/collections.js";
import { UNKNOWN } from "../src/support/masks.js";
import { agree, codeList } from "../src/support/phrases.js";
import { extentOf } from "../src/support/source.js";
import { hasWildcard, matches } from "../src/support/wildcard.js";
import { actionsIn, type Item } from "./finding.js";
import { byCause } from "./helpers.js";
import type { FindingOf, Messages, Rule, Wording } from "./rule.js";

interface Stray {
  readonly entry: Value;
  readonly service: string;
  readonly suggestions: string[];
  readonly isApiName: boolean;
  /** Why the action may be real although the reference omits it. */
  readonly doubt: string | undefined;
}

type Unknown = Omit<Stray, "entry" | "isApiName"> & { readonly effect: "grants" | "denies" | "exempts" };

function message(summaryOf: (names: string[]) => string): (data: Unknown, items: Some<Item>) => Wording {
  return ({ service, suggestions, doubt, effect }, items) => {
    const [action] = suggestions[0] ? actionsMatching(suggestions[0]) : [];
    return {
      summary: summaryOf(actionsIn(items)),
      consequence:
        doubt ??
        `${agree(items, "It", "Each")} ${effect} nothing, unless AWS added it after ${referenceDate()}, the date of the reference data.`,
      help:
        suggestions.length > 0
          ? `Write ${codeList(suggestions, 3, "or")}.`
          : "Check the name against the reference, and remove it if it is retired or never existed.",
      citations: [action ? citeAction(action) : citeTable(service, "actions")],
    };
  };
}

const MESSAGES = {
  malformed: message((names) => `${codeList(names)} is not of the form \`service:Action\`.`),
  "no-such-service": message(
    (names) => `${codeList(names, 2)} ${agree(names, "names", "name")} a service that the reference does not have.`,
  ),
  "api-operation": message((names) => `${codeList(names)} is an API operation, not an IAM action.`),
  "no-such-action": message(
    (names) => `${codeList(names, 3)} ${agree(names, "matches", "match")} no action in the reference.`,
  ),
} satisfies Messages;

export const unknownAction: Rule = {
  id: "unknown-action",
  description: "No such service or action exists, or a wildcard matches none",
  severity: "warning",
  messages: MESSAGES,
  check: ({ statements }) =>
    collect(statements, (statement) => {
      const strays = (statement.actions?.values ?? []).filter(matchesNothing).map(toStray);
      // Each misspelling has its own remedy; the rest of a service's strays share one.
      return byCause(
        strays,
        ({ entry, service, suggestions, doubt }) => (suggestions.length > 0 ? entry : `${service} ${doubt ?? ""}`),
        (group) => report(statement, group),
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

function messageIdOf({ entry, service, isApiName }: Stray): keyof typeof MESSAGES {
  if (!entry.written.includes(":")) return "malformed";
  if (!servicePrefixes().has(service)) return "no-such-service";
  return isApiName ? "api-operation" : "no-such-action";
}

function report(statement: Statement, group: Some<Stray>): FindingOf<typeof MESSAGES> {
  const [{ entry, service, suggestions, doubt }] = group;
  const effect = statement.actions?.isNegated ? "exempts" : statement.effect === "Deny" ? "denies" : "grants";
  const [meant, ...alternatives] = suggestions;
  const index = statement.actions?.values.indexOf(entry) ?? 0;
  return {
    severity: doubt ? "info" : "warning",
    statement,
    span: entry.span,
    messageId: messageIdOf(group[0]),
    data: { service, suggestions, doubt, effect },
    items: mapSome(group, (each) => ({
      action: each.entry.written,
      resourceTypes: [],
      extent: extentOf(each.entry.span),
    })),
    repair:
      meant && alternatives.length === 0 && isKnown(entry)
        ? { kind: "rename-action", entry: index, name: meant }
        : undefined,
  };
}
