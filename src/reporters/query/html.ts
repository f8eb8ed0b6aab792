// A query's report as one HTML file for an auditor. The page loads nothing, and is complete without its script.
import type * as Crypto from "node:crypto";
import { readFileSync } from "node:fs";
import type { QueryReport } from "../../query/report.js";
import { load, packagePath } from "../../support/package.js";
import { listOf } from "../../support/phrases.js";
import { answersSection, asksAboutAccess } from "./page/answers.js";
import { gridSection } from "./page/grid.js";
import { headline, unreadSection } from "./page/headline.js";
import { holdersSections, riskiestFirst } from "./page/holders.js";
import { Markup, markup } from "./page/markup.js";
import type { Section } from "./page/parts.js";
import { searchBox } from "./page/search-box.js";
import { trustSection } from "./page/trust.js";

/** Reads the page's script or style, which stay out of the bundle. A browser turns CRLF into LF before it checks a hash. */
function asset(name: string): string {
  return readFileSync(packagePath(`src/reporters/query/page/assets/${name}`), "utf8").replaceAll("\r\n", "\n");
}

/** A Content Security Policy that allows this script and this style, and nothing else. */
function securityPolicy(script: string, style: string): string {
  const hash = (text: string): string =>
    `'sha256-${(load("node:crypto") as typeof Crypto).hash("sha256", text, "base64")}'`;
  return `default-src 'none'; script-src ${hash(script)}; style-src ${hash(style)}; base-uri 'none'; form-action 'none'`;
}

function sectionMarkup({ id, title, body }: Section, next: Section | undefined): Markup {
  // A section may have hundreds of links, which a keyboard must be able to pass.
  const skip = next && markup`<a class="skip" href="#${next.id}">Skip to ${next.title}</a>`;
  return markup`<section id="${id}" aria-labelledby="${id}-title"><h2 id="${id}-title">${title}</h2>${skip}\n${body}</section>\n`;
}

export function queryPage(report: QueryReport): string {
  const holders = riskiestFirst(report.holders ?? []);
  const sections = [
    asksAboutAccess(report) ? answersSection(report) : undefined,
    ...(holders.length > 0
      ? [gridSection(holders, report.question.actions), trustSection(holders), ...holdersSections(holders)]
      : []),
    unreadSection(report),
  ].filter((section) => section !== undefined);
  const paths = report.question.paths.filter((path) => path !== ".");
  const [script, style] = [asset("search.js"), asset("style.css")];
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="policy-lint">
<meta http-equiv="Content-Security-Policy" content="${new Markup(securityPolicy(script, style))}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Who can do what${paths.length > 0 && `: ${listOf(paths, 3)}`}</title>
<style>${new Markup(style)}</style>
</head>
<body>
<header>${searchBox(holders)}<nav aria-label="Sections">${sections.map(({ id, title }) => markup`<a href="#${id}">${title}</a> `)}</nav></header>
<main>
${headline(report, holders)}
${sections.map((section, index) => sectionMarkup(section, sections[index + 1]))}</main>
<script type="module">${new Markup(script)}</script>
</body>
</html>
`.html;
}
