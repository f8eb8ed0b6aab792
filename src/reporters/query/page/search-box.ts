// The search box, which is hidden until assets/search.js runs.
import type { HolderSummary } from "../../../query/report.js";
import { collect, unique } from "../../../support/collections.js";
import { markup, type Markup } from "./markup.js";

export function searchBox(holders: readonly HolderSummary[]): Markup {
  // The script takes a word that is a service's prefix, such as `s3`, to mean `s3:*`.
  const services = unique(collect(holders, (holder) => Object.keys(holder.services))).join(" ");
  return markup`<div role="search" hidden><label for="search">Search <kbd>/</kbd></label>
<input id="search" type="search" placeholder="Holder, file, service, action or resource" aria-keyshortcuts="/" autocomplete="off" spellcheck="false" data-services="${services}">
<output id="count" for="search"></output></div>`;
}
