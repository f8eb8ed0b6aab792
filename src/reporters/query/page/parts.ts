// The small pieces that several sections of the page share.
import type { ActorType, Doubt, HolderSummary, Located } from "../../../query/report.js";
import { grouped } from "../../../support/phrases.js";
import { joined, markup, quoted, sentence, type Content, type Markup } from "./markup.js";

export interface Section {
  readonly id: string;
  readonly title: string;
  readonly body: Content;
}

const LIST_ROOM = 8;

export function place({ file, line }: Located): Markup {
  return markup`<code class="place">${file}:${line}</code>`;
}

export function holderLink({ id, holder }: HolderSummary): Markup {
  return markup`<a href="#holder-${id}">${quoted(holder)}</a>`;
}

export function tag(text: string, tone: "plain" | "error" | "warning" | "info" = "plain"): Markup {
  return markup` <span class="tag ${tone}">${text}</span>`;
}

export function typeLabel(type: ActorType): Markup {
  return markup` <small>${type.replace("-", " ")}</small>`;
}

/** The warnings that go beside a holder's name. */
export function holderTags({ isAdministrator, unseen }: HolderSummary): Content {
  return isAdministrator ? tag("administrator", "error") : unseen.length > 0 && tag("may have more", "warning");
}

/** Shows the first items of a list, and folds the rest away. Items are one to a line unless `separator` is given. */
export function folded(items: readonly Content[], separator: Content = markup`<br>`): Markup {
  if (items.length <= LIST_ROOM + 2) return joined(items, separator);
  const rest = disclosure(`${grouped(items.length - LIST_ROOM)} more`, joined(items.slice(LIST_ROOM), separator));
  return markup`${joined(items.slice(0, LIST_ROOM), separator)}${rest}`;
}

export function disclosure(summary: string, body: Content): Markup {
  return markup`<details class="more"><summary>${summary}</summary>${body}</details>`;
}

export function bullets(items: readonly Content[]): Markup {
  return markup`<ul>${items.map((item) => markup`<li>${item}</li>`)}</ul>`;
}

export function doubts(items: readonly Doubt[]): Markup {
  return bullets(items.map((doubt) => markup`${sentence(doubt.reason)} ${place(doubt)}`));
}

export function table(name: string, columns: readonly string[], rows: Content): Markup {
  const head = columns.map((column) => markup`<th scope="col">${column}</th>`);
  return markup`<table class="${name}"><thead><tr>${head}</tr></thead><tbody>\n${rows}</tbody></table>`;
}

/** A list of terms and their descriptions. A term whose description is `false` is left out. */
export function facts(items: readonly (readonly [string, Content])[]): Markup {
  return markup`<dl>${items.map(([term, text]) => text !== false && markup`<dt>${term}</dt><dd>${text}</dd>`)}</dl>`;
}
