// Removes Helm's and Jinja's loops, conditionals and comments from a template, so that the rest can be parsed as JSON.
import type { Presence } from "../../policy/presence.js";
import { collect } from "../../support/collections.js";
import type { Span } from "../../support/source.js";
import { splitSegment, stretchesOf, type Segment } from "./segments.js";

export const CONTROL_TAG =
  /\{\{-?\s*(?:if|else|end|range|with)\b[^{}]*\}\}|\{%-?\s*(?:if|elif|else|endif|for|endfor|set|raw|endraw)\b[^{}]*%\}|\{\{-?\s*\/\*[^]{0,4000}?\*\/\s*-?\}\}|\{#[^]{0,4000}?#\}/g;

/** A loop or conditional in a template. JSON values within `span` exist only when `presence` holds. */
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

/** Removes the tags, keeping each loop's body once. Keeps every `if` branch or, with `takesElse`, the last `else` branch. */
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
