// Formats the answer of `explain` as text, Markdown or JSON.
import type { ActionFacts, Explanation, Row } from "../explain/index.js";
import type { Policy } from "../policy/model.js";
import { supplierName } from "../policy/supplied.js";
import { managedPoliciesDate } from "../reference/aws/managed-policies.js";
import { code, codeList } from "../support/phrases.js";
import { placeOf } from "../support/source.js";
import { actionList } from "./changes/lists.js";
import { formatJson } from "./json.js";
import { link, paragraphs, table } from "./markup.js";
import { precedentAsMarkdown, precedentAsText, precedentsAsData } from "./precedent.js";
import { colorsOf, wrap } from "./terminal.js";
import type { AnswerReporters, View } from "./view.js";

function verdictOf({ needsStar, tagConditionable, caveats, cautions }: ActionFacts): string {
  if (needsStar) return "Needs `*`: it takes no resource, so no ARN or resource tag can scope it.";
  return [
    `Can be scoped by ARN${tagConditionable ? " and conditioned by tag" : ", but not conditioned by tag"}.`,
    ...caveats,
    ...cautions,
  ].join(" ");
}

function labelOf({ name, copy, required }: ActionFacts["resourceTypes"][number]): string {
  return `${copy ? `${copy} ` : ""}${name}${required ? " (required)" : ""}`;
}

function keyList(keys: readonly string[]): string {
  return codeList(keys, Infinity) || "none";
}

function headingOf({ name, kind, source, supplier, document }: Policy): string {
  if (!supplier) return `${code(name)}, ${kind} policy in ${code(source.path)}`;
  const [title, date] =
    supplier.kind === "aws" ? ["", ` as of ${managedPoliciesDate()}`] : [`${code(name)}, from `, ""];
  return `${title}${supplierName(supplier)}${date}, ${kind} policy at ${code(`${source.path}:${placeOf(document.span).line}`)}`;
}

/** How many entries of a supplied policy get a row. Some of AWS's policies have thousands, which the user cannot edit. */
const MAX_SUPPLIED_ROWS = 12;

/** One sentence to show in place of the rows of a long supplied policy. */
function abridged(policy: Policy, rows: readonly Row[], { isVerbose }: View): string | undefined {
  if (isVerbose || !policy.supplier || rows.length <= MAX_SUPPLIED_ROWS) return undefined;
  return `It names ${actionList(
    rows.map(({ entry }) => entry),
    MAX_SUPPLIED_ROWS,
  )}. \`--verbose\` explains each.`;
}

function labelled(depth: number, label: string, body: string, { width }: View): string {
  return `${" ".repeat(depth)}${`${label}:`.padEnd(7)}${wrap(body, width, " ".repeat(depth + 7))}`;
}

function actionAsText(facts: ActionFacts, view: View): string {
  const { action, accessLevel, description, resourceTypes, conditionKeys, citations } = facts;
  return [
    `${colorsOf(view).bold(action)} (${accessLevel})`,
    ...[description.replace(/\.?$/, "."), verdictOf(facts)].map((sentence) => `  ${wrap(sentence, view.width, "  ")}`),
    ...resourceTypes.flatMap((type) => [
      `  ${labelOf(type)}`,
      labelled(4, "arn", type.arn, view),
      labelled(4, "tags", keyList(type.tagKeys), view),
      ...(type.conditionKeys.length > 0 ? [labelled(4, "keys", keyList(type.conditionKeys), view)] : []),
    ]),
    ...(conditionKeys.length > 0 ? [labelled(2, "keys", keyList(conditionKeys), view)] : []),
    ...citations.map(({ url }) => labelled(2, "see", url, view)),
  ].join("\n");
}

function actionAsMarkdown(facts: ActionFacts): string {
  const { accessLevel, resourceTypes, conditionKeys, citations } = facts;
  const rows = resourceTypes.map((type) => [
    labelOf(type),
    code(type.arn),
    keyList(type.tagKeys),
    keyList(type.conditionKeys),
  ]);
  return paragraphs([
    `#### ${citations.map(link).join(" ")} (${accessLevel})`,
    verdictOf(facts),
    rows.length > 0 && table(["Resource type", "ARN", "Tag keys", "Other keys"], rows),
    conditionKeys.length > 0 && `Keys of the call: ${keyList(conditionKeys)}.`,
  ]);
}

export const EXPLANATION_REPORTERS: AnswerReporters<Explanation> = {
  text({ named, tables, precedents = [] }, view) {
    const policies = tables.map(({ policy, rows }) => {
      const [heading, summary] = [colorsOf(view).bold(headingOf(policy)), abridged(policy, rows, view)];
      if (summary) return `${heading}\n  ${wrap(summary, view.width, "  ")}`;
      return [
        heading,
        ...rows.flatMap(({ entry, today, could, citation }) => [
          `  ${code(entry)}`,
          labelled(4, "today", today, view),
          labelled(4, "could", could, view),
          labelled(4, "see", citation.url, view),
        ]),
      ].join("\n");
    });
    return `${paragraphs([...named.map((facts) => actionAsText(facts, view)), ...policies, ...precedents.map((each) => precedentAsText(each, view))])}\n`;
  },
  markdown({ named, tables, precedents = [] }, view) {
    const policies = tables.flatMap(({ policy, rows }) => [
      `#### ${headingOf(policy)}`,
      abridged(policy, rows, view) ??
        table(
          ["Action", "Scoped today to", "Could be scoped", "Reference"],
          rows.map(({ entry, today, could, citation }) => [
            code(entry),
            today,
            could,
            link({ ...citation, title: "AWS" }),
          ]),
        ),
    ]);
    return `${paragraphs([...named.map(actionAsMarkdown), ...policies, ...precedents.map((each) => precedentAsMarkdown(each, view))])}\n`;
  },
  json: ({ named, tables, precedents }) =>
    formatJson({
      version: 1,
      actions: [...named, ...tables.flatMap(({ actions }) => actions)],
      precedents: precedents && precedentsAsData(precedents),
    }),
};
