// Traces a service's refusal to the role or policy at fault, and to the first request of the link that fails.
import type { HolderMatches } from "../../access/can/holders.js";
import type { KnownPolicies } from "../../access/can/known-policies.js";
import { isKnown } from "../../policy/text.js";
import { groupBy, unique } from "../../support/collections.js";
import { agree, code, codeList } from "../../support/phrases.js";
import type { Denial, Refusal } from "../denial.js";
import { badnessOf, suspectOf, suspectsInMessage, type Check, type Suspect } from "./checks.js";
import { remedyFor } from "./remedy.js";
import { linksFitting, rolesFitting } from "./suspects.js";

export interface Traced {
  /** The request to answer. */
  readonly denial: Denial;
  readonly search: HolderMatches;
  /** Sentences that say who made the request, and what the link needs. */
  readonly lead: string;
  /** Sentences on the link's other requests that no policy allows, each with the actions that it is about. */
  readonly next: readonly { readonly actions: readonly string[]; readonly sentence: string }[];
}

interface Ranked {
  readonly suspect: Suspect;
  readonly main: Check;
}

function isDenied(check: Check): boolean {
  return badnessOf(check) > 1;
}

/** The check of the action that the message names. If it names none, the check that fares worst. */
function mainOf({ checks }: Suspect, given: Denial, { action }: Refusal): Check | undefined {
  const isFirst = ({ denial }: Check): number => Number(denial.action === given.action);
  const named = checks.find(({ denial }) => denial.action === action);
  const needed = checks.filter(({ need }) => !need.isOnlyAdvised);
  return named ?? needed.toSorted((a, b) => badnessOf(b) - badnessOf(a) || isFirst(b) - isFirst(a))[0];
}

/** The suspects, likeliest first. The refusal shows that one of them failed, so one whose request is denied is the likeliest. */
function rank(suspects: readonly Suspect[], given: Denial, refusal: Refusal): Ranked[] {
  const all = suspects.flatMap((suspect) => {
    const main = mainOf(suspect, given, refusal);
    return main ? { suspect, main } : [];
  });
  // S3 does not say whether a function, a queue or a topic refused. Without a link, it is taken to be one whose policy was given.
  const seen = all.filter(({ suspect, main }) => suspect.link ?? suspect.candidate ?? main.outcome.judged.length > 0);
  return (seen.length > 0 ? seen : all).toSorted((a, b) => badnessOf(b.main) - badnessOf(a.main));
}

function leadFor({ suspect: { link, checks }, main }: Ranked, { wording }: Refusal): string {
  const actions = unique(checks.filter(({ need }) => !need.isOnlyAdvised).map(({ denial }) => denial.action));
  const who = wording.role?.noun ?? code(main.denial.caller.name ?? "");
  const needs = actions.length > 1 ? `, which needs ${codeList(actions, Infinity)}` : "";
  if (!link) return `The request was made by ${who}${needs}.`;
  const { from, kind, to, through } = link;
  const target = through ? ` ${code(through.to.shown)}, whose key is` : "";
  return `${code(from.address)} ${kind.does}${target}${to ? ` ${code(to.shown)}` : ""}. The request was made by ${who}${needs}.`;
}

function nextFor(main: Check, lacking: readonly Check[]): Traced["next"] {
  const others = lacking.filter((each) => each !== main);
  const groups = groupBy(others, ({ need, denial }) => JSON.stringify([denial.shown?.resource, need.isOnlyAdvised]));
  return [...groups.values()].map((checks) => {
    const [{ need, denial }] = checks;
    const actions = checks.map((each) => each.denial.action);
    const what = codeList(actions, Infinity) + (denial.shown?.resource ? ` on ${code(denial.shown.resource)}` : "");
    const sentence = need.isOnlyAdvised
      ? `The message also lists ${what}, which ${agree(actions, "is", "are")} not allowed, though it may work without.`
      : `It also needs ${what}, which ${agree(actions, "is", "are")} not allowed.`;
    return { actions, sentence };
  });
}

/** Says which resource the message's ARN was taken for, if the template leaves its name open. */
function noteOnTarget({ link }: Suspect, { target }: Refusal): string[] {
  const to = link?.through?.to ?? link?.to;
  const isNamed = to?.name !== undefined && isKnown(to.name);
  return target && to?.resource && !isNamed ? [`${code(target)} is taken to be ${code(to.shown)}.`] : [];
}

/** Says which link was chosen, if several fit the message. */
function noteOnChoice([first, ...others]: readonly Ranked[]): string[] {
  const nameOf = ({ suspect: { link } }: Ranked): string => link?.from.address ?? "";
  const rivals = others.filter((each) => first && nameOf(each) !== nameOf(first));
  if (!first || rivals.length === 0) return [];
  const alike = unique(rivals.filter(({ main }) => isDenied(main)).map(nameOf));
  const rest = !isDenied(first.main)
    ? `It may also be ${codeList(unique(rivals.map(nameOf)), 4, "or")}, for which nothing is sure to be missing either.`
    : alike.length > 0
      ? `${codeList(alike, 4)} would be refused too.`
      : `${code(nameOf(first))} is the only one that is sure to be refused.`;
  return [`The message does not say which resource failed. ${rest}`];
}

export function traceRefusal(seen: KnownPolicies, given: Denial, refusal: Refusal): Traced | undefined {
  const links = linksFitting(seen, given, refusal).map((link) => suspectOf(seen, given, refusal, link));
  const roles = rolesFitting(seen, given, refusal);
  const linked = rank(links, given, refusal);
  const ranked = linked.length > 0 ? linked : rank(suspectsInMessage(seen, given, refusal, roles), given, refusal);
  const [first] = ranked;
  if (!first) return undefined;
  const { suspect, main } = first;
  const lacking = suspect.checks.filter(isDenied);
  // If the policy that matters is not in the paths, every action is in doubt, and the advice has them all.
  const decision = main.outcome.decision === "depends" ? "depends" : "implicit-deny";
  const needed = suspect.checks.filter(({ need, outcome }) => !need.isOnlyAdvised && outcome.decision === decision);
  const exception = isDenied(main) ? main.need.exception : undefined;
  const notes = [
    ...given.notes,
    ...noteOnTarget(suspect, refusal),
    ...noteOnChoice(ranked),
    ...(exception ? [`${code(main.denial.action)} is needed unless ${exception}.`] : []),
  ];
  const candidates = unique((suspect.link ? [first] : ranked).map((each) => each.suspect.candidate));
  return {
    denial: { ...main.denial, notes, remedy: remedyFor(suspect, main, needed) },
    search: { candidates: candidates.filter((each) => each !== undefined), by: suspect.link ? "exact" : roles.by },
    lead: leadFor(first, refusal),
    next: nextFor(main, lacking),
  };
}
