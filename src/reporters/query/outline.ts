// Words the answer to a query, as headings and entries that both the terminal and Markdown can lay out.
import type { Assumer, HolderSummary, Located, QueryAnswer, QueryReport, ShownStatement } from "../../query/report.js";
import { LEVELS } from "../../query/report.js";
import { collect, groupBy, unique, uniqueBy, type Some } from "../../support/collections.js";
import { agree, code, codeList, listOf, plural } from "../../support/phrases.js";
import { hasWildcard } from "../../support/wildcard.js";
import { actionList, resourceList } from "../changes/lists.js";
import type { View } from "../view.js";

/** A phrase, and the line that it is about. */
export interface Line {
  readonly text: string;
  readonly at?: Located | undefined;
}

export interface Entry extends Line {
  readonly details: readonly Line[];
}

export interface Section {
  readonly title: string | undefined;
  readonly entries: readonly Entry[];
}

export interface Outline {
  readonly headline: string;
  readonly sections: readonly Section[];
  readonly closing: readonly string[];
}

/** How many of each thing are listed without `--verbose`. */
const ROOM = { entries: 40, doubtful: 15, statements: 3, names: 4 };

type Room = typeof ROOM;

function within<T extends Line>(lines: readonly T[], room: number, noun: string): (T | Entry)[] {
  if (lines.length <= room + 1) return [...lines];
  return [
    ...lines.slice(0, room),
    { text: `${plural(lines.length - room, `more ${noun}`)}, which \`--verbose\` lists`, details: [] },
  ];
}

function statementLine(statement: ShownStatement): Line {
  const { effect, sid, from, when } = statement;
  const name = sid === undefined || from.startsWith("AWS's") ? from : `statement ${code(sid)} of ${from}`;
  return {
    text: `${effect === "Deny" ? "unless denied by" : "by"} ${name}${when.length > 0 ? `, if ${listOf(when)}` : ""}`,
    at: statement,
  };
}

/** A condition is told with its statement, so a doubt about the condition's key is left out unless the statement is. */
function doubtLines({ causes, statements }: QueryAnswer, room: Room): Line[] {
  const keys = collect(statements.slice(0, room.statements), ({ conditions }) =>
    Object.values(conditions).flatMap(Object.keys),
  );
  const untold = causes.filter(({ reason }) => !keys.some((key) => reason === `the request's ${code(key)}`));
  return within(
    untold.map((cause) => ({ text: `depends on ${cause.reason}`, at: cause })),
    room.statements,
    "doubt",
  );
}

const throughOf = ({ via }: QueryAnswer): string =>
  via.length > 0 ? `, by assuming ${via.map(code).join(" and then ")}` : "";

function nameOf({ holder, type }: Pick<QueryAnswer, "holder" | "type">): string {
  if (type === "principal") return holder === "*" ? "anyone (`*`)" : `outside principal ${code(holder)}`;
  return `${type === "permission-set" ? "permission set" : type} ${code(holder)}`;
}

/** One entry for answers that differ only in their holder. */
function answerEntry(answers: Some<QueryAnswer>, { question }: QueryReport, room: Room): Entry {
  const [first] = answers;
  const isOneAction = question.actions.length === 1 && !hasWildcard(question.actions[0] ?? "");
  const isAsAsked =
    first.resources.join() === question.resources.join() ||
    (question.resources.length === 0 && first.statements.every(({ resources = ["*"] }) => resources.includes("*")));
  const what = [
    !isOneAction && actionList(first.actions, room.names),
    !isAsAsked && `on ${resourceList(first.resources, room.names - 2)}`,
  ].filter(Boolean);
  const names =
    answers.length > 1
      ? `${plural(answers.length, "holder")}, ${codeList(unique(answers.map(({ holder }) => holder)), room.names)}`
      : nameOf(first);
  const statements = uniqueBy(first.statements.map(statementLine), ({ text }) => text);
  return {
    text: names + throughOf(first),
    at: answers.length > 1 ? undefined : first,
    details: [
      ...(what.length > 0 ? [{ text: what.join(" ") }] : []),
      ...within(statements, room.statements + 2 * first.via.length, "statement"),
      ...doubtLines(first, room),
    ],
  };
}

/** What a policy gives to anyone is told once, and the holders that have nothing more are counted. */
function allowedEntries(answers: readonly QueryAnswer[], report: QueryReport, room: Room): Entry[] {
  const anyone = answers.find(({ holder, via }) => holder === "*" && via.length === 0);
  const placeOf = ({ file, line }: Located): string => `${file}:${line}`;
  const isPublic = new Set(anyone?.statements.map(placeOf));
  const others = answers
    .filter((each) => each !== anyone)
    .map((each) => ({ ...each, statements: each.statements.filter((own) => !isPublic.has(placeOf(own))) }));
  const own = others
    .filter(({ statements }) => !anyone || statements.length > 0)
    .map((each) => answerEntry([each], report, room));
  if (!anyone) return own;
  const [entry, count] = [answerEntry([anyone], report, room), others.length - own.length];
  return [
    {
      ...entry,
      details: [
        ...entry.details,
        ...(count > 0 ? [{ text: `${plural(count, "other is", "others are")} allowed only by that` }] : []),
      ],
    },
    ...own,
  ];
}

function requestOutline(report: QueryReport, room: Room): Omit<Outline, "closing"> {
  const {
    answers,
    question: { actions, resources, holders },
  } = report;
  const [sure, open] = [
    answers.filter(({ decision }) => decision === "allowed"),
    answers.filter(({ decision }) => decision === "depends"),
  ];
  // One value that is not known may put hundreds of holders in doubt. They are told as one.
  const alike = groupBy(open, (each) =>
    room.entries === Infinity || each.type === "principal"
      ? each
      : JSON.stringify([each.via, each.statements, each.causes.map(({ file, line }) => [file, line])]),
  );
  // A doubt about a statement that grants the request says more than one about a policy that nobody has seen.
  const doubtful = [...alike.values()].sort(
    ([a], [b]) => a.via.length - b.via.length || Number(b.statements.length > 0) - Number(a.statements.length > 0),
  );
  const request = `${actions.length > 0 ? `call ${codeList(actions, 4, "or")}` : "act"}${resources.length > 0 ? ` on ${codeList(resources, 4, "or")}` : ""}`;
  const nobody = holders.length > 0 ? `${codeList(holders)} cannot ${request}` : `Nobody in the paths can ${request}`;
  const counts = [sure.length > 0 && `${sure.length} allowed`, open.length > 0 && `${open.length} in doubt`]
    .filter(Boolean)
    .join(", ");
  return {
    headline: answers.length === 0 ? `${nobody}.` : `Who can ${request}: ${counts}.`,
    sections: [
      {
        title: "Allowed",
        entries: within(allowedEntries(sure, report, room), room.entries, "holder"),
      },
      {
        title: "May be allowed",
        entries: within(
          doubtful.map((own) => answerEntry(own, report, room)),
          room.doubtful,
          "doubt",
        ),
      },
    ],
  };
}

function assumerName({ name, kind, decision }: Assumer): string {
  return (
    (kind === "account" ? "whom this account allows" : name === "*" ? "anyone" : code(name)) +
    (decision === "depends" ? " (on conditions)" : "")
  );
}

function extentOf({ isAdministrator, actionCount, services, unseen }: HolderSummary, room: Room): string {
  if (isAdministrator) return "is an administrator";
  const byLevel = groupBy(Object.entries(services), ([, level]) => level);
  const verbs = { permissions: "manages permissions in", write: "writes in", read: "reads in", list: "lists in" };
  const levels = collect(LEVELS.toReversed(), (level) => {
    const own = byLevel.get(level)?.map(([service]) => service);
    return own && `${verbs[level]} ${codeList(own, room.names)}`;
  });
  if (actionCount === 0) return unseen.length > 0 ? "has no access that is in the paths" : "has no access of its own";
  return `has ${plural(actionCount, "action")}: ${levels.join("; ")}`;
}

function summaryEntry(summary: HolderSummary, room: Room): Entry {
  const { assumedBy, workloads, boundaries, unseen } = summary;
  const lines = [
    assumedBy.length > 0 && `assumed by ${listOf(assumedBy.map(assumerName), room.names)}`,
    workloads.length > 0 && `used by ${codeList(workloads, room.names)}`,
    boundaries.length > 0 && `limited by the boundary ${codeList(boundaries, room.names, "or")}`,
  ];
  const details = [{ text: extentOf(summary, room) }, ...collect(lines, (text) => (text ? { text } : undefined))];
  return {
    text: nameOf(summary),
    at: summary,
    details: [
      ...details,
      ...within(
        unseen.map((each) => ({ text: `not seen: ${each.reason}`, at: each })),
        room.statements,
        "thing",
      ),
    ],
  };
}

function grantEntry(answer: QueryAnswer, room: Room): Entry {
  const { actions, resources, statements } = answer;
  const [{ notResources, notActions } = {}] = statements;
  const what = notActions
    ? `every action but ${codeList(notActions, room.names)}`
    : actionList(actions, room.names + 2);
  const where = notResources
    ? `all but ${resourceList(notResources, room.names)}`
    : resourceList(resources, room.names - 1);
  return {
    text: `${what} on ${where}${throughOf(answer)}`,
    details: [...within(statements.map(statementLine), room.statements, "statement"), ...doubtLines(answer, room)],
  };
}

function holderOutline({ answers, holders = [], question }: QueryReport, room: Room): Omit<Outline, "closing"> {
  const keyOf = ({ holder, file, line }: Located & { holder: string }): string => `${file}:${line} ${holder}`;
  const [summaries, grants] = [new Map(holders.map((each) => [keyOf(each), each])), groupBy(answers, keyOf)];
  const sections = collect(unique([...summaries.keys(), ...grants.keys()]), (key): Section[] => {
    const [summary, own = []] = [summaries.get(key), grants.get(key)];
    const denies = collect(summary?.statements ?? [], (each): Entry | undefined => {
      const { effect, actions, notActions = [], resources, notResources = [] } = each;
      if (effect !== "Deny") return undefined;
      const what = actions ? actionList(actions, room.names) : `every action but ${codeList(notActions, room.names)}`;
      const where = resources
        ? resourceList(resources, room.names)
        : `all but ${resourceList(notResources, room.names)}`;
      return { text: `${what} on ${where}`, details: [statementLine({ ...each, effect: "Allow" })] };
    });
    return [
      {
        title: undefined,
        entries: summary
          ? [summaryEntry(summary, room)]
          : own.slice(0, 1).map((each) => ({ text: nameOf(each), at: each, details: [] })),
      },
      {
        title: "Can, riskiest first",
        entries: within(
          own.map((each) => grantEntry(each, room)),
          room.entries,
          "grant",
        ),
      },
      { title: "Is denied", entries: within(denies, room.entries, "statement") },
    ];
  });
  return { headline: `What ${codeList(question.holders)} can do.`, sections };
}

function inventoryOutline({ holders = [] }: QueryReport, room: Room): Omit<Outline, "closing"> {
  const weightOf = ({ services }: HolderSummary): number =>
    Math.max(-1, ...Object.values(services).map((level) => LEVELS.indexOf(level)));
  const ordered = holders.toSorted(
    (a, b) =>
      Number(b.isAdministrator) - Number(a.isAdministrator) ||
      weightOf(b) - weightOf(a) ||
      b.actionCount - a.actionCount,
  );
  const nouns = { role: "role", user: "user", group: "group", "permission-set": "permission set" };
  const counts = [...groupBy(holders, ({ type }) => type)].map(([type, { length }]) =>
    type === "policy"
      ? plural(length, "policy that nothing holds", "policies that nothing holds")
      : plural(length, nouns[type]),
  );
  const administrators = holders.filter(({ isAdministrator }) => isAdministrator);
  const note =
    administrators.length > 0
      ? ` ${administrators.length} ${agree(administrators, "is an administrator", "are administrators")}.`
      : "";
  return {
    headline:
      holders.length > 0
        ? `The paths have ${listOf(counts)}.${note}`
        : "The paths have no role, user, group or identity policy.",
    sections: [{ title: undefined, entries: ordered.map((each) => summaryEntry(each, room)) }],
  };
}

function closingOf({ asked, unseen, question, organizationPolicies = [] }: QueryReport, room: Room): string[] {
  const isRequest = question.actions.length + question.resources.length > 0;
  const granted = isRequest
    ? " A resource is taken to be in the holder's account unless the files show otherwise."
    : "";
  const places = unique(unseen.map(({ file, line }) => `${file}:${line}`));
  const limits = unique(organizationPolicies.map(({ file, line }) => `${file}:${line}`));
  const notRead = `Not read: ${plural(places.length, "module or other part", "modules or other parts")} that may make more holders, at ${room.names === Infinity ? codeList(places, Infinity) : `${code(places[0] ?? "")}${places.length > 1 ? " and others, which `--verbose` lists" : ""}`}.`;
  return [
    `Asked about ${plural(asked, "holder")}.${granted}`,
    ...(limits.length > 0 ? [`Counted as SCPs or RCPs: ${codeList(limits, room.names)}.`] : []),
    ...(unseen.length > 0 ? [notRead] : []),
  ];
}

export function outlineOf(report: QueryReport, { isVerbose }: View): Outline {
  const room = isVerbose ? { entries: Infinity, doubtful: Infinity, statements: Infinity, names: Infinity } : ROOM;
  const { actions, resources, holders } = report.question;
  const make =
    actions.length + resources.length > 0 ? requestOutline : holders.length > 0 ? holderOutline : inventoryOutline;
  const { headline, sections } = make(report, room);
  return { headline, sections: sections.filter(({ entries }) => entries.length > 0), closing: closingOf(report, room) };
}
