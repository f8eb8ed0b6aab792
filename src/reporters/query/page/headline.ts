// The top of the page: what was asked about, the figures that an auditor looks for first, and what was not read.
import type { HolderSummary, QueryReport } from "../../../query/report.js";
import { collect, unique } from "../../../support/collections.js";
import { grouped } from "../../../support/phrases.js";
import { asksAboutAccess } from "./answers.js";
import { joined, markup, quoted, type Content, type Markup } from "./markup.js";
import { disclosure, doubts, folded, holderLink, type Section } from "./parts.js";

function figure(count: number, one: string, many: string, detail: Content): Markup {
  return markup`<li><b>${grouped(count)}</b> ${count === 1 ? one : many}<div>${detail}</div></li>`;
}

/** Lists names under a figure, folded away unless they are few and short. */
function names(texts: readonly string[], items = texts.map(quoted)): Markup {
  const list = joined(items, markup`<br>`);
  return texts.length <= 3 && texts.every(({ length }) => length <= 40) ? list : disclosure("Names", list);
}

function outsidePrincipals({ answers }: QueryReport, holders: readonly HolderSummary[]): string[] {
  const trusted = collect(holders, ({ assumedBy }) => assumedBy.filter(({ kind }) => kind === "outside"));
  const answered = answers.filter(({ type }) => type === "principal");
  return unique([...answered.map(({ holder }) => holder), ...trusted.map(({ name }) => name)]);
}

function scope({ question }: QueryReport): Markup {
  const paths = question.paths.some((path) => path !== ".")
    ? folded(question.paths.map(quoted), ", ")
    : "the working folder";
  const holders =
    question.holders.length > 0 && markup`, for holders that match ${joined(question.holders.map(quoted), " or ")}`;
  const context = Object.entries(question.context).map(([key, values]) => quoted(`${key}=${values.join(",")}`));
  return markup`<div>Read by policy-lint from ${paths}${holders}${context.length > 0 && [", given ", joined(context)]}.
A holder is a role, user, group or permission set, or a policy that none of those holds.</div>`;
}

export function headline(report: QueryReport, holders: readonly HolderSummary[]): Markup {
  const administrators = holders.filter(({ isAdministrator }) => isAdministrator);
  const outside = outsidePrincipals(report, holders);
  const incomplete = holders.filter(({ unseen }) => unseen.length > 0).length;
  const figures = [
    figure(holders.length, "holder", "holders", [
      asksAboutAccess(report) && markup`<p>in the answer, of ${grouped(report.asked)} asked about</p>`,
      incomplete > 0 && markup`<p>${grouped(incomplete)} may have more access than is shown.</p>`,
    ]),
    figure(
      administrators.length,
      "administrator",
      "administrators",
      names(
        administrators.map(({ holder }) => holder),
        administrators.map(holderLink),
      ),
    ),
    figure(outside.length, "outside principal", "outside principals", names(outside)),
    figure(
      report.unseen.length,
      "part not read",
      "parts not read",
      report.unseen.length > 0 && markup`<a href="#unread">There may be more holders.</a>`,
    ),
  ];
  return markup`<h1>Who can do what</h1>${scope(report)}<ul class="figures">${figures}</ul>`;
}

export function unreadSection({ unseen }: QueryReport): Section | undefined {
  if (unseen.length === 0) return undefined;
  const body = markup`<p>Holders and access that are not on this page may come from:</p>${doubts(unseen)}`;
  return { id: "unread", title: "Not read", body };
}
