// Builds HTML and SVG so that a string is always text. Only a `Markup` is written as it is.
import { printable } from "../../../support/phrases.js";

export class Markup {
  constructor(readonly html: string) {}
}

/** `false` and `undefined` write nothing, so that a part can be conditional. */
export type Content = Markup | string | number | false | undefined | readonly Content[];

const ENTITIES: Readonly<Record<string, string>> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "'": "&#39;",
};

function htmlOf(content: Content): string {
  if (content === false || content === undefined) return "";
  if (content instanceof Markup) return content.html;
  if (typeof content === "object") return content.map(htmlOf).join("");
  return printable(String(content)).replace(/[&<>"']/g, (char) => ENTITIES[char] ?? char);
}

/** A template tag that escapes each value, for an element's content or a quoted attribute. Prettier would reformat a tag named `html`. */
export function markup(literals: TemplateStringsArray, ...values: readonly Content[]): Markup {
  return new Markup(literals.map((literal, index) => literal + htmlOf(values[index])).join(""));
}

/** Text from the user's files. The search box reads these elements and no others, so it does not match the page's own words. */
export function quoted(text: string): Markup {
  return markup`<code>${text}</code>`;
}

/** A sentence that quotes the user's text in backticks, as `code()` does. */
export function sentence(text: string): Markup {
  return markup`${text.split(/`([^`]*)`/).map((part, index) => (index % 2 === 1 ? quoted(part) : part))}`;
}

export function joined(items: readonly Content[], separator: Content = ", "): Markup {
  return markup`${items.map((item, index) => [index > 0 && separator, item])}`;
}
