// Works out which resources each open action could be limited to, and whether `fix --infer` may write them.
import { actionsOf, spansServices } from "../../src/access/grants/actions.js";
import { resourcesFor } from "../../src/access/resources/of-type.js";
import { bestCandidates, discoveryBy, namesElsewhere, neededBy, type Candidate } from "../../src/advice/candidates.js";
import { purposeOf } from "../../src/advice/purpose.js";
import { Speller, type Spelling } from "../../src/advice/spelling.js";
import { isWideOpen } from "../../src/advice/tag-scope.js";
import { onlyServicesOf, trustedServices } from "../../src/advice/trust.js";
import { waysOfHolding } from "../../src/deployment/holdings.js";
import type { Deployment, Holder } from "../../src/deployment/model.js";
import { isCustom, workloadsOf } from "../../src/deployment/workloads.js";
import type { Policy, Statement, Value } from "../../src/policy/model.js";
import { both } from "../../src/policy/presence.js";
import { knownAction } from "../../src/reference/aws/actions.js";
import type { Action, Target } from "../../src/reference/aws/types.js";
import { onlyReads } from "../../src/reference/calls/gravity.js";
import { ALTERNATIVE_TYPES, IMAGE_PULL, namingOf, ONE_TYPE_SERVICES } from "../../src/reference/resources/parts.js";
import { CODE_HOSTS, WORKFLOW_RUNNERS } from "../../src/reference/roles/service-roles.js";
import { cached, collect, memoize, memoizeWeakly, unique, uniqueBy } from "../../src/support/collections.js";
import { code, codeList } from "../../src/support/phrases.js";
import type { Move } from "../repairs.js";

export interface Site {
  readonly policy: Policy;
  readonly statement: Statement;
  readonly holders: readonly Holder[];
  readonly deployment: Deployment;
}

/** The resources that one entry of `Action` could be limited to. */
export interface Naming extends Move {
  readonly evidence: Candidate["evidence"];
  /** The workloads that are given the resources. */
  readonly users: readonly string[];
  readonly obstacle: Spelling["obstacle"];
  readonly presence: readonly string[];
  readonly passed: readonly string[];
  /** What the holder uses beside `resources`, but whose ARN the file has no way to write, such as a queue that it knows by URL. */
  readonly unwritten: readonly string[];
  /** Why the resources may not be all that the holder uses. Completes "Check first, since ...". */
  readonly doubt: string | undefined;
  /** True if the entry is a wildcard with too many actions on other resources to spell them out. */
  readonly isTooWide: boolean;
}

interface Found {
  readonly candidate: Candidate;
  readonly spelling: Spelling | undefined;
}

/** A wildcard is moved only if at most this many of its actions have to be spelt out to keep working. */
const MAX_STAYING = 8;
const MAX_RESOURCES = 12;

function typeOf({ service }: Action, { type }: Target): string {
  return `${type.service || service}:${type.name}`;
}

/** Whether the action makes a new revision, whose ARN is not that of the revision which the unit has. */
function makesRevision({ name, targets }: Action): boolean {
  return name.startsWith("Register") && targets.every(({ part }) => part === "created");
}

/** Whether the role serves a service that runs none of the user's code, and so reaches only what the template points it to. */
function servesFixedPurpose(holder: Holder): boolean {
  const runsAnything = [...CODE_HOSTS, ...WORKFLOW_RUNNERS, "lambda", "codebuild", "glue", "sagemaker", "batch"];
  return onlyServicesOf(holder) !== undefined && !trustedServices(holder).some((each) => runsAnything.includes(each));
}

function doubtAbout(holder: Holder, type: string, found: readonly Found[]): string | undefined {
  const candidates = found.map(({ candidate }) => candidate);
  if (!holder.declaration || holder.type !== "role") return "the input does not show what runs with this policy";
  const open = candidates.find(({ isOpen }) => isOpen);
  if (open) return `${code(open.user?.alias ?? holder.name)} also picks a target at run time`;
  if (purposeOf(holder)) return "the holder's access is broad on purpose";
  // A workload that is given the name of something that the unit does not make is told what to make.
  const isTold = candidates.every(({ form, resource, user }) => form === "name" && !resource && user && isCustom(user));
  const discovery = isTold ? undefined : discoveryBy(holder, type);
  if (discovery) return `${code(discovery)} suggests that the holder finds or makes others at run time`;
  const isGuess = candidates[0]?.evidence === "own" && (candidates.length > 1 || !servesFixedPurpose(holder));
  return isGuess ? "nothing shows which the holder uses" : undefined;
}

/** A sign that the statement was written for some resource other than the candidates. */
function otherPurposeOf(
  statement: Statement,
  holder: Holder,
  type: string,
  ids: readonly string[],
  candidates: readonly Candidate[],
): string | undefined {
  if (candidates.some(({ actions }) => actions?.some((id) => ids.includes(id)))) return undefined;
  const isSourceOnly = candidates.every(({ actions }) => actions?.length === 0);
  if (isSourceOnly && ids.every((id) => /:(Publish|Put|Send)/.test(id)))
    return "that is where its events come from, and it may write elsewhere";
  if (namesElsewhere(holder, statement, type, ids))
    return "another statement already names resources for this, so this one may be for others";
  const comesWithStatement = ({ resource, value }: Candidate): boolean =>
    both(resource?.presence, value?.presence).some((label) => statement.presence.includes(label));
  return statement.presence.length > 0 && !candidates.some(comesWithStatement)
    ? `the statement is only for ${codeList(statement.presence)}, which may bring others`
    : undefined;
}

function nameOf({ resource, value }: Candidate): string {
  return resource?.alias ?? value?.written.replace(/^\$\{([^{}]*)\}$/, "$1") ?? "";
}

function hasIndexes({ resource }: Candidate): boolean {
  const names = ["GlobalSecondaryIndexes", "LocalSecondaryIndexes", "GlobalSecondaryIndex", "LocalSecondaryIndex"];
  return !resource || names.some((name) => resource.property(name).length > 0);
}

/** A role made elsewhere that a condition puts in place of the unit's own is taken to do the same work. */
function holdersToAsk({ holders, policy }: Site): readonly Holder[] {
  const own = holders.filter(
    (each) => each.declaration ?? waysOfHolding(each, policy).some(({ length }) => length === 0),
  );
  return own.length > 0 ? own : holders;
}

/** Lets conditional resources be listed with an `Fn::If` each, if some other keeps the list from ever being empty. */
function besideOthers(found: readonly Found[]): readonly Found[] {
  const sure = found.filter(({ spelling }) => !spelling?.obstacle);
  if (sure.length === 0) return found;
  return collect(found, (each) => {
    const { candidate, spelling } = each;
    // One resource may be found in several ways, of which only some have an obstacle.
    if (
      spelling?.obstacle &&
      candidate.resource &&
      sure.some((other) => other.candidate.resource === candidate.resource)
    )
      return undefined;
    return spelling?.ifPresent ? { candidate, spelling: { values: spelling.ifPresent, wait: spelling.wait } } : each;
  });
}

function namingFor(site: Site, entry: string, actions: readonly Action[]): Naming | undefined {
  const { deployment, policy, statement } = site;
  const [holders, ids] = [holdersToAsk(site), actions.map(({ id }) => id)];
  const lookUp = memoize((type: string) => {
    const naming = namingOf(type);
    const each = holders.map((holder) => {
      const best = bestCandidates(deployment, holder, naming.whole, ids);
      // Of a role whose work is out of sight, only one action on the unit's one resource is worth a guess.
      const isWild =
        best[0]?.evidence === "own" &&
        best.length * ids.length > 1 &&
        !servesFixedPurpose(holder) &&
        workloadsOf(deployment, holder).length === 0;
      // What another statement names is a guess too, if nothing is seen to run as the holder or that statement has these actions.
      const isBorrowed =
        best[0]?.evidence === "sibling" && (holder.type !== "role" || namesElsewhere(holder, statement, type, ids));
      const candidates = isWild || isBorrowed ? [] : best;
      const all = candidates.map((candidate) => ({
        candidate,
        spelling: candidate.isOpen
          ? undefined
          : new Speller(deployment, policy, statement, holder).spell(candidate, naming),
      }));
      // One resource may be found in several ways, of which only some can be written.
      const written = new Set(collect(all, ({ candidate, spelling }) => spelling && candidate.resource));
      const found = all.filter(
        ({ candidate: { resource }, spelling }) => spelling ?? !(resource && written.has(resource)),
      );
      const doubt =
        found.length > 0
          ? (doubtAbout(holder, naming.whole, found) ?? otherPurposeOf(statement, holder, type, ids, candidates))
          : `nothing shows what ${code(holder.name)} uses`;
      return { found, doubt };
    });
    const all = collect(each, ({ found }) => found);
    return {
      found: all.filter(({ spelling }) => spelling),
      unwritten: collect(all, ({ candidate, spelling }) =>
        spelling || candidate.isOpen ? undefined : nameOf(candidate),
      ),
      doubt: collect(each, ({ doubt }) => doubt)[0],
    };
  });
  const typesOf = (action: Action): string[] =>
    collect(action.targets, (target) => {
      const isOpen = resourcesFor(statement, target).some((resource) => isWideOpen(resource, target));
      return isOpen && !ALTERNATIVE_TYPES.test(typeOf(action, target)) ? typeOf(action, target) : undefined;
    });
  const isNamed = (action: Action): boolean =>
    !makesRevision(action) &&
    typesOf(action).length > 0 &&
    typesOf(action).every((type) => lookUp(type).found.length > 0);
  // Of a wildcard's actions, one on another service's resource, such as a role that it passes, is not what the wildcard is for.
  const isAtHome = (action: Action): boolean => typesOf(action).every((type) => type.startsWith(`${action.service}:`));
  const moving = actions.filter((action) => isNamed(action) && (isAtHome(action) || !actions.some(isAtHome)));
  const types = unique(collect(moving, typesOf));
  const found = besideOthers(
    collect(types, (type) =>
      lookUp(type).found.filter(({ candidate }) => type !== "dynamodb:index" || hasIndexes(candidate)),
    ),
  );
  const resources = uniqueBy(
    collect(found, ({ spelling }) => spelling?.values),
    (each) => each.code,
  );
  const [first] = found;
  if (!first || resources.length > MAX_RESOURCES) return undefined;
  const isGranted = ({ targets }: Action): boolean =>
    (targets.length > 0 ? targets : [undefined]).some((target) => resourcesFor(statement, target).length > 0);
  const staying = actions.filter((action) => !moving.includes(action) && isGranted(action));
  const isTooWide = staying.length > MAX_STAYING || staying.some((each) => each.targets.length > 0 && !onlyReads(each));
  if (isTooWide && !ONE_TYPE_SERVICES.includes(actions[0]?.service ?? "")) return undefined;
  const needed = isTooWide ? collect(holders, (holder) => neededBy(deployment, holder)) : [];
  const blocked = found.find(({ spelling }) => spelling?.obstacle)?.spelling;
  const alike = found.filter(({ candidate }) => candidate.evidence === first.candidate.evidence);
  return {
    entry,
    resources,
    staying: staying.map(({ id }) => id).filter((id) => !isTooWide || needed.includes(id)),
    waits: uniqueBy(
      collect(found, ({ spelling }) => spelling?.wait),
      ({ waiter }) => waiter,
    ),
    isTooWide,
    evidence: first.candidate.evidence,
    users: unique(collect(alike, ({ candidate }) => candidate.user?.alias)),
    names: unique(alike.map(({ candidate }) => nameOf(candidate))),
    obstacle: blocked?.obstacle,
    presence: blocked?.presence ?? [],
    passed: unique(collect(found, ({ spelling }) => spelling?.passed)),
    unwritten: unique(collect(types, (type) => lookUp(type).unwritten)),
    doubt: collect(types, (type) => lookUp(type).doubt)[0],
  };
}

/** The task definitions that use the holders, if each uses them only as its execution role. */
function executedBy({ holders, deployment }: Site): string[] {
  const runners = holders.map((holder) => workloadsOf(deployment, holder));
  const isCertain = runners.every(
    (own) => own.length > 0 && own.every(({ path }) => /^execution_?role_?arn$/i.test(path.join())),
  );
  return isCertain ? unique(runners.flat().map(({ owner }) => owner.alias)) : [];
}

/** An execution role only pulls. It keeps every repository, since a task's images change more often than its role. */
function pullingFor(site: Site, entry: string): Naming | undefined {
  const users = entry.toLowerCase() === IMAGE_PULL.entry ? executedBy(site) : [];
  if (users.length === 0) return undefined;
  const { onRepository, onStar } = IMAGE_PULL;
  const named = namingFor(site, entry, onRepository.map(knownAction));
  const images = collect(
    collect(site.holders, (holder) => workloadsOf(site.deployment, holder)),
    ({ owner }) => owner.property("ContainerDefinitions.Image"),
  );
  // An image that is a variable may be in any repository.
  const isAllKnown = images.every(
    (image) =>
      image.kind === "string" &&
      (image.unknowns.length === 0 || image.unknowns[0]?.refersTo?.type || image.masked.includes(".dkr.ecr.")),
  );
  if (named?.evidence === "given" && isAllKnown && isSafe(named))
    return { ...named, users, actions: onRepository, staying: onStar };
  const none = {
    resources: [],
    passed: [],
    unwritten: [],
    waits: [],
    names: [],
    presence: [],
    obstacle: undefined,
    doubt: undefined,
    isTooWide: false,
  };
  return { ...none, entry, users, evidence: "given", actions: [], staying: [...onStar, ...onRepository] };
}

const namingsAmong = memoizeWeakly<readonly Holder[], Map<string, Naming | undefined>>(() => new Map());

/** A key for an entry as one call of a module, or one turn of a loop, has it. Those with one key get one naming. */
function keyOf({ policy, statement }: Site, entry: Value): string {
  const resources = statement.resources?.values.map(({ written, span }) => [written, span.start]);
  return JSON.stringify([statement.node.span.start, entry.written, resources, policy.presence, statement.presence]);
}

export function namingOfEntry(site: Site, entry: Value): Naming | undefined {
  const { statement, policy } = site;
  if (policy.isBare && site.holders.every(({ type }) => !type)) return undefined;
  if (policy.syntax.form || statement.actions?.isNegated || statement.resources?.isNegated || spansServices(entry))
    return undefined;
  const find = (): Naming | undefined =>
    pullingFor(site, entry.written) ?? namingFor(site, entry.written, actionsOf(entry));
  // A naming must suit every holder of the text, so working it out for each of them would take quadratic time.
  const isShared = site.holders.length > 1 && site.holders.every(({ declaration }) => declaration);
  return isShared ? cached(namingsAmong(site.holders), keyOf(site, entry), find) : find();
}

export function isSafe({ obstacle, doubt, unwritten, isTooWide }: Naming): boolean {
  return !obstacle && !doubt && unwritten.length === 0 && !isTooWide;
}

/** Says what a naming rests on, as a sentence without its full stop. */
export function groundsOf({ evidence, users, names, actions }: Naming): string {
  if (actions) return `The role is only the execution role of ${codeList(users, 2)}, and so only pulls images`;
  if (evidence === "given") return `${codeList(users, 2)} ${users.length > 1 ? "use" : "uses"} ${codeList(names, 3)}`;
  if (evidence === "sibling") return `The holder's other statements point to ${codeList(names, 3)}`;
  return `${codeList(names, 3)} ${names.length > 1 ? "are the only ones" : "is the only one"} made here`;
}
