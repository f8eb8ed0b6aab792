// Words the advice for actions whose resources can be named: the value to paste, and what it rests on.
import type { Wait } from "../../src/advice/cycles.js";
import { collect, groupBy, unique, type Some } from "../../src/support/collections.js";
import { agree, code, codeList } from "../../src/support/phrases.js";
import type { Names } from "./inference.js";
import { groundsOf, type Naming } from "./naming.js";

/** The whole `Resource` element. One that `code` would cut short is quoted entry by entry. */
function elementOf(group: readonly Naming[], { notation, isBlock }: Names): string {
  const values = unique(collect(group, ({ resources }) => resources.map((each) => each.code)));
  const [only = ""] = values;
  const list = group.some(({ obstacle }) => obstacle === "list")
    ? values.length > 1
      ? `flatten([${values.join(", ")}])`
      : only
    : values.length > 1 || isBlock
      ? `[${values.join(", ")}]`
      : only;
  const label = isBlock
    ? "resources ="
    : { hcl: "Resource =", yaml: "Resource:", json: '"Resource":', heredoc: '"Resource":' }[notation];
  const whole = code(`${label} ${list}`);
  return whole.endsWith("…`") ? codeList(values, Infinity) : whole;
}

function obstacleNote({ obstacle, presence, passed }: Naming, { notation }: Names): string {
  if (obstacle === "cycle")
    return `Here that would make a dependency cycle, so put it in a separate ${code(notation === "hcl" ? "aws_iam_role_policy" : "AWS::IAM::Policy")} that the resource does not wait for.`;
  if (obstacle === "condition")
    return `Deploy that statement only ${presence[0]?.startsWith("count =") ? "with" : "when"} ${codeList(presence)}, as the resource is.`;
  if (obstacle !== "template") return "";
  return passed.length > 0
    ? `Pass ${codeList(passed, Infinity)} to this template.`
    : "Move the statement into the template, since this file cannot refer to that.";
}

function waitNote({ waiter, policy, heirs }: Wait): string {
  const where =
    heirs.length > 0
      ? `Move ${code(policy)} to the \`DependsOn\` of ${codeList(heirs)} from that`
      : `Take ${code(policy)} out of the \`DependsOn\``;
  return `${where} of ${code(waiter)}, where it would close a cycle.`;
}

function adviceOn(group: Some<Naming>, names: Names): string[] {
  const [first] = group;
  const entries = group.map(({ entry }) => entry);
  const staying = unique(collect(group, (each) => each.staying));
  const wide = collect(group, ({ entry, isTooWide }) => (isTooWide ? entry : undefined));
  const doubt = collect(group, (each) => each.doubt)[0];
  const unwritten = unique(collect(group, (each) => each.unwritten));
  if (first.actions?.length === 0)
    return [`Replace ${code(first.entry)} with ${codeList(staying)}.`, `${groundsOf(first)}.`];
  const subject = first.actions ? `${codeList(first.actions)}, in place of ${code(first.entry)}` : codeList(entries, 6);
  return [
    `Write ${elementOf(group, names)} for ${subject}${unwritten.length > 0 ? `, and add the ARN of ${codeList(unwritten, 4)}, which the holder also uses` : ""}.`,
    obstacleNote(first, names),
    ...first.waits.map(waitNote),
    `${groundsOf(first)}${doubt ? `, but check first: ${doubt}` : ""}.`,
    staying.length > 0 ? `${codeList(staying, 12)} must stay on \`*\`.` : "",
    wide.length > 0
      ? `That drops what ${codeList(wide)} ${agree(wide, "allows", "allow")} on anything else. Better still, list the actions that are needed.`
      : "",
  ];
}

/** `entries` are those that the finding still lists, and `mustStay` the statement's actions that take only `*`. */
export function namingHelp(names: Names, entries: readonly string[], mustStay: readonly string[]): string[] {
  const shown = names.namings.filter(({ entry }) => entries.includes(entry));
  if (shown.length === 0) return [];
  const isWhole = shown.length === names.namings.length;
  const groups = groupBy([...shown, ...(isWhole ? names.companions : [])], (each) =>
    JSON.stringify([each.names, each.actions]),
  );
  const isSplit = names.others.length > 0 || !isWhole || groups.size > 1;
  const moving = shown.filter(({ resources }) => resources.length > 0);
  return [
    ...collect([...groups.values()], (group) => adviceOn(group, names)),
    isSplit && moving.length > 0
      ? `Give ${groups.size > 1 ? "each group" : agree([...groups.values()].flat(), "it", "them")} a statement apart from the other actions.`
      : "",
    names.hasOtherArns && moving.length > 0
      ? "Keep any ARN of the statement that is for another type or names one resource."
      : "",
    mustStay.length > 0 && moving.length > 0 && entries.length === shown.length
      ? `${codeList(mustStay, 2)} must stay on \`*\`.`
      : "",
  ];
}
