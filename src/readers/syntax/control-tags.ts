// The loops, conditionals and comments of Helm and Jinja, inside text that is JSON once they are rendered.
import type { Presence } from "../../policy/presence.js";
import { collect } from "../../support/collections.js";
import type { Span } from "../../support/source.js";
import { splitSegment, stretchesOf, type Segment } from "./segments.js";

export const CONTROL_TAG =
  /\{\{-?\s*(?:if|else|end|range|with)\b[^{}]*\}\}|\{%-?\s*(?:if|elif|else|endif|for|endfor|set|raw|endraw)\b[^{}]*%\}|\{\{-?\s*\/\*[^]{0,4000}?\*\/\s*-?\}\}|\{#[^]{0,4000}?#\}/g;

/** A template's loop or conditional. */
export interface Directive {
  readonly span: Span;
  readonly presence: Presence;
  readonly isRepeated: boolean;
}

export interface Rendering {
  readonly segments: Segment[];
  readonly directives: Directive[];
  readonly hasElse: boolean;
}

/** With the body of each tag once, and either every first branch or every later one. */
export function withoutControlTags(segments: readonly Segment[], takesElse: boolean): Rendering {
  const items = segments.flatMap((segment) =>
    splitSegment(segment, stretchesOf(segment.part, CONTROL_TAG), (tag, span) => ({ tag, span })),
  );
  const open: { tag: string; span: Span; from: number; isElse: boolean }[] = [];
  const [kept, directives]: [Segment[], Directive[]] = [[], []];
  let hasElse = false;
  for (const item of items) {
    const [word, top] = ["tag" in item ? /^\{[{%]-?\s*([a-z]+)/.exec(item.tag)?.[1] : undefined, open.at(-1)];
    if (!("tag" in item)) {
      if (takesElse || !open.some(({ isElse }) => isElse)) kept.push(item);
    } else if (/^(if|range|with|for)$/.test(word ?? "")) open.push({ ...item, from: kept.length, isElse: false });
    else if (top && /^el/.test(word ?? "")) {
      hasElse = top.isElse = true;
      if (takesElse) kept.length = top.from;
    } else if (top && /^end(if|for)?$/.test(word ?? "")) {
      open.pop();
      directives.push({ span: { ...top.span, end: item.span.end }, presence: [top.tag], isRepeated: true });
    } else directives.push({ span: item.span, presence: [], isRepeated: false });
  }
  return {
    segments: kept,
    hasElse,
    directives: [...directives, ...collect(open, ({ span }) => ({ span, presence: [], isRepeated: false }))],
  };
}
