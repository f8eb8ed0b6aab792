// An access diff as text, Markdown or JSON.
import {
  CHANGE_KINDS,
  contentOf,
  kindsOf,
  type AccessDiff,
  type Change,
  type ChangeKind,
  type Side,
} from "../diff/changes.js";
import { groupBy, unique, uniqueBy } from "../support/collections.js";
import { code, codeList, grouped, listOf } from "../support/phrases.js";
import { formatJson } from "./json.js";
import { bullets, paragraphs } from "./markup.js";
import { compressPaths } from "./summary.js";
import { colorsOf, wrap, type Colors } from "./terminal.js";
import type { AnswerReporters, View } from "./view.js";

const KIND_COLORS = {
  gained: "green",
  widened: "green",
  changed: "yellow",
  narrowed: "red",
  lost: "red",
} as const satisfies Record<ChangeKind, keyof Colors>;

interface Item {
  readonly kind: ChangeKind;
  readonly title: string;
  readonly details: readonly string[];
}

interface Section {
  readonly heading: string;
  readonly items: readonly Item[];
}

function reach({ resources, except, where }: Side, limit: number): string {
  return except
    ? `on all but ${codeList(except, limit)}`
    : `on ${codeList(resources, limit)}${where ? ` ${where}` : ""}`;
}

function when(terms: readonly string[]): string {
  return terms.length > 0 ? ` when ${terms.join(", and ")}` : "";
}

function whole(side: Side, limit: number): string {
  return `${side.effect === "Deny" ? "denied " : ""}${reach(side, limit)}${when(side.terms)}`;
}

function without<T>(items: readonly T[], others: readonly T[]): T[] {
  return items.filter((item) => !others.includes(item));
}

/** For one statement that became another, only what differs. */
function contrast(before: Side, after: Side, limit: number): string[] {
  const [dropped, added] = [without(before.terms, after.terms), without(after.terms, before.terms)];
  if (reach(before, Infinity) === reach(after, Infinity)) {
    if (dropped.length === 0) return [`${reach(after, limit)}, now only${when(added)}`];
    return added.length === 0
      ? [`${reach(after, limit)}, no longer only${when(dropped)}`]
      : [reach(after, limit), `was:${when(dropped)}`, `now:${when(added)}`];
  }
  const [gone, come] = [without(before.resources, after.resources), without(after.resources, before.resources)];
  if (
    dropped.length + added.length === 0 &&
    !before.except &&
    !after.except &&
    !before.where &&
    gone.length < before.resources.length
  ) {
    return [
      gone.length > 0 && `no longer on ${codeList(gone, limit)}`,
      come.length > 0 && `now also on ${codeList(come, limit)}`,
    ].filter((line) => line !== false);
  }
  return [`was: ${reach(before, limit)}${when(dropped)}`, `now: ${reach(after, limit)}${when(added)}`];
}

function detailsOf({ change, before, after }: Change, limit: number): string[] {
  const differing = (sides: readonly Side[], others: readonly Side[]): Side[] =>
    uniqueBy(sides, contentOf).filter((side) => !others.map(contentOf).includes(contentOf(side)));
  const [old, now] = [differing(before, after), differing(after, before)];
  const [first, second] = [old[0], now[0]];
  if (first?.effect === "Allow" && second?.effect === "Allow" && old.length + now.length === 2)
    return contrast(first, second, limit);
  const isPlain = (change === "gained" && old.length === 0) || (change === "lost" && now.length === 0);
  const [was, is] = isPlain
    ? ["", ""]
    : old.length > 0 && now.length > 0
      ? ["was: ", "now: "]
      : ["no longer ", "now also "];
  const still =
    change === "narrowed" && now.length === 0 && after.length === 1
      ? after.map((side) => `still ${whole(side, limit)}`)
      : [];
  return [...old.map((side) => was + whole(side, limit)), ...now.map((side) => is + whole(side, limit)), ...still];
}

function sectionsOf({ changes, attachments, bindings }: AccessDiff, { isVerbose }: View): Section[] {
  const [actionLimit, resourceLimit] = isVerbose ? [Infinity, Infinity] : [12, 4];
  const toItem = (change: Change): Item => ({
    kind: change.change,
    title: codeList((!isVerbose && change.shortActions) || change.actions, actionLimit),
    details: [...detailsOf(change, resourceLimit), ...(change.kept ?? [])],
  });
  const perPolicy = [...groupBy(changes, ({ scope, policy }) => `${scope ?? ""}\n${policy}`).values()].map((group) => ({
    ...group[0],
    items: group.map(toItem),
  }));
  // The same change to copies of a policy is told once.
  const policies = [...groupBy(perPolicy, ({ policy, items }) => JSON.stringify([policy, items])).values()].map(
    (group) => {
      const scopes = compressPaths(group.flatMap(({ scope }) => scope ?? []));
      return {
        heading: `${code(group[0].policy)}${scopes.length > 0 ? ` in ${codeList(scopes)}` : ""}`,
        items: group[0].items,
      };
    },
  );
  const links = [
    ...attachments.map(({ change, role, policyArn }) => ({
      change,
      role,
      title: `managed policy ${code(policyArn)} ${change === "gained" ? "attached" : "detached"}`,
    })),
    ...bindings.map(({ change, role, subject }) => ({
      change,
      role,
      title: `${change === "gained" ? "now" : "no longer"} bound to ${code(subject)}`,
    })),
  ];
  const roles = [...groupBy(links, ({ role }) => role)].map(([role, group]) => ({
    heading: code(role),
    items: group.map(({ change, title }) => ({ kind: change, title, details: [] })),
  }));
  return [...groupBy<Section, string>([...policies, ...roles], ({ heading }) => heading)].map(([heading, group]) => ({
    heading,
    items: group.flatMap(({ items }) => items),
  }));
}

export function changeSentence(diff: AccessDiff): string {
  const counts = groupBy(kindsOf(diff), (kind) => kind);
  const parts = CHANGE_KINDS.filter((kind) => counts.has(kind)).map(
    (kind) => `${grouped(counts.get(kind)?.length ?? 0)} ${kind}`,
  );
  return parts.length > 0 ? `Access changes: ${listOf(parts)}.` : "No change in access.";
}

export function changesAsText(diff: AccessDiff, view: View): string {
  const colors = colorsOf(view);
  const indent = " ".repeat(12);
  const sections = sectionsOf(diff, view).map(({ heading, items }) =>
    [
      colors.bold(heading),
      ...items.flatMap(({ kind, title, details }) => [
        `  ${colors[KIND_COLORS[kind]](kind.padEnd(10))}${wrap(title, view.width, indent)}`,
        ...details.map((detail) => `${indent}  ${wrap(detail, view.width, `${indent}    `)}`),
      ]),
    ].join("\n"),
  );
  return `${paragraphs([...sections, [colors.bold(changeSentence(diff)), ...diff.notes.map((note) => wrap(note, view.width, ""))].join("\n")])}\n`;
}

/** One block for each policy, then the notes. */
export function changesAsMarkdown(diff: AccessDiff, view: View): string[] {
  const toBullet = ({ kind, title, details }: Item): string =>
    [`**${kind}** ${title}`, ...details].join(details.length > 1 ? "\n  - " : " ");
  return [
    ...sectionsOf(diff, view).map(({ heading, items }) => `${heading}\n\n${bullets(items.map(toBullet))}`),
    ...diff.notes.map((note) => `_Note:_ ${note}`),
  ];
}

export function changesAsData({ changes, attachments, bindings, notes }: AccessDiff): object {
  const plain = (sides: readonly Side[]): object[] =>
    sides.map((side) => ({ ...side, where: undefined, terms: undefined }));
  return {
    changes: changes.map(({ change, policy, actions, resources, before, after }) => ({
      change,
      policy,
      actions,
      resources,
      before: plain(before),
      after: plain(after),
    })),
    attachments,
    bindings,
    notes: unique(notes),
  };
}

export const CHANGE_REPORTERS: AnswerReporters<AccessDiff> = {
  text: changesAsText,
  markdown: (diff, view) => `${paragraphs([`**${changeSentence(diff)}**`, ...changesAsMarkdown(diff, view)])}\n`,
  json: (diff) => formatJson({ version: 1, ...changesAsData(diff) }),
};
