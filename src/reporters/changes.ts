// An access diff as text, Markdown or JSON.
import { CHANGE_KINDS, type Change, type ChangeKind, type Side } from "../access/changes.js";
import { kindsOf, type AccessDiff, type BoundaryChange } from "../diff/changes.js";
import { groupBy, unique } from "../support/collections.js";
import { code, codeList, grouped, listOf } from "../support/phrases.js";
import { detailsOf } from "./change-details.js";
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

/** A bare policy is named after its file, which says it all. */
function headingOf(policy: string, scopes: readonly string[]): string {
  if (scopes.length === 0) return code(policy);
  return scopes.every((scope) => `/${scope}`.includes(`/${policy}.`))
    ? codeList(scopes)
    : `${code(policy)} in ${codeList(scopes)}`;
}

function boundaryTitle({ change, before, after }: BoundaryChange): string {
  const [was, now] = [codeList(before, 4, "or"), codeList(after, 4, "or")];
  return `permissions boundary ${{ widened: `${was} removed`, changed: `${was} replaced by ${now}`, narrowed: `${now} set` }[change]}`;
}

function sectionsOf({ changes, attachments, boundaries, bindings }: AccessDiff, { isVerbose }: View): Section[] {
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
        heading: headingOf(group[0].policy, scopes),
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
    ...boundaries.map((boundary) => ({ ...boundary, title: boundaryTitle(boundary) })),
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

export function changesAsData({ changes, attachments, boundaries, bindings, notes }: AccessDiff): object {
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
    boundaries,
    bindings,
    notes: unique(notes),
  };
}

export const CHANGE_REPORTERS: AnswerReporters<AccessDiff> = {
  text: changesAsText,
  markdown: (diff, view) => `${paragraphs([`**${changeSentence(diff)}**`, ...changesAsMarkdown(diff, view)])}\n`,
  json: (diff) => formatJson({ version: 1, ...changesAsData(diff) }),
};
