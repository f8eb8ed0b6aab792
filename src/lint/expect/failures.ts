// Judges one expectation, and makes a finding for each holder that breaks it or cannot be shown to keep it.
import { dataOf, type EXPECT_MESSAGES, type RequestData } from "../../../rules/expect.js";
import type { Finding } from "../../../rules/finding.js";
import type { MessageOf, RuleFinding } from "../../../rules/rule.js";
import type { Judged } from "../../access/request/evaluation-order.js";
import { Access, type Outcome } from "../../access/who/access.js";
import { actorForPolicies, actorsNamed, policiesNamed, type Actor } from "../../access/who/actors.js";
import { Chains, type Step } from "../../access/who/chains.js";
import { bestOf, evidenceFor } from "../../access/who/evidence.js";
import type { Inventory } from "../../access/who/inventory.js";
import { mismatchOf, noSuchResource, resourcesNamed, takes, type Requests } from "../../access/who/requests.js";
import { mayCover } from "../../access/who/classes.js";
import { unseenPoliciesOf } from "../../deployment/holdings.js";
import { suppliedIn } from "../../deployment/model.js";
import { nameOf } from "../../policy/describe.js";
import { valueAt } from "../../policy/tree.js";
import { actionsMatching } from "../../reference/aws/actions.js";
import { collect, unique } from "../../support/collections.js";
import { code, codeList } from "../../support/phrases.js";
import type { Span } from "../../support/source.js";
import { didYouMean } from "../../support/spelling.js";
import { hasWildcard, matches, overlaps } from "../../support/wildcard.js";
import { stringsAt, type Expectation } from "../../workspace/expectations.js";
import { faultsIn, unseenIn, type UnitOfFiles, type Unseen } from "../../workspace/inventory.js";
import { toFinding } from "../findings.js";

/** What an expectation is judged on. */
export interface Subject {
  readonly inventory: Inventory;
  readonly units: readonly UnitOfFiles[];
  /** Whether the entry's `files` match a file itself, and not only another file of its unit. */
  readonly isMatched: (absolute: string) => boolean;
}

export interface Failure {
  readonly finding: Finding;
  /** The units that have a part in the failure. */
  readonly units: readonly UnitOfFiles[];
}

type Message = MessageOf<typeof EXPECT_MESSAGES> & Omit<RuleFinding, "severity" | "messageId" | "data">;

function findingOf({ id }: Expectation, message: Message): Finding {
  return toFinding({ id }, { severity: "error", ...message });
}

/** The failure of an entry that checks nothing. */
function idle(expectation: Expectation, span: Span, cause: string): Failure {
  return {
    finding: findingOf(expectation, { messageId: "idle", data: { ...dataOf(expectation.data), cause }, span }),
    units: [],
  };
}

function unproved(expectation: Expectation, { reason, span, address, unit }: Unseen): Failure {
  const data = { ...dataOf(expectation.data), doubt: reason, address };
  return {
    finding: findingOf(expectation, { messageId: "unseen", data, span, subject: address ?? reason }),
    units: [unit],
  };
}

/** One actor for the identity policies of each file. */
function filesAsActors({ inventory, units, isMatched }: Subject): Actor[] {
  return collect(units, (unit) =>
    collect(
      unit.files.filter(({ absolute }) => isMatched(absolute)),
      (file) => {
        const policies = [...file.policies, ...suppliedIn(file)].filter(({ kind }) => kind === "identity");
        const unseen = collect(unit.deployment.holders, unseenPoliciesOf).filter(
          ({ arn }) => arn.span.source === file.source,
        );
        return actorForPolicies(file.path, policies, unit, inventory.names, unseen);
      },
    ),
  );
}

function holdersFor({ data: { holder, can } }: Expectation, subject: Subject, access: Access): Actor[] {
  if (holder === undefined) return filesAsActors(subject);
  const { actors, units, names } = subject.inventory;
  const named = actorsNamed(can ? actors : access.everyone, holder);
  const typed = can ? named.filter(({ type }) => type !== "policy") : named;
  return typed.length > 0 ? typed : named.length > 0 ? named : policiesNamed(units, names, holder);
}

/** Where a lack would be mended: at a statement that has the action and misses the resource, or else at the holder. */
function placeOfLack(actor: Actor, { actions: [action] }: Outcome): Span {
  const statements = collect(actor.holders ?? [], ({ policies }) => collect(policies, (policy) => policy.statements));
  const near = statements.find((each) => each.effect === "Allow" && !each.supplier && mayCover(each, action));
  return near?.resources?.member.key.span ?? actor.span;
}

function broken(
  expectation: Expectation,
  subject: Subject,
  actor: Actor,
  steps: readonly Step[],
  outcomes: readonly Outcome[],
): Failure[] {
  const [first] = outcomes;
  if (!first) return [];
  const [{ data }, [witness], [action]] = [expectation, first.witnesses, first.actions];
  const { statements, causes } = evidenceFor({ steps, outcomes: [{ ...first, witnesses: [witness] }] });
  const telling = data.can ? statements : statements.filter(({ statement }) => statement.effect !== "Deny");
  const spanOf = ({ statement }: Judged): Span => statement.node.span;
  const span = telling[0] ? spanOf(telling[0]) : (causes[0]?.span ?? placeOfLack(actor, first));
  const say = ({ statement }: Judged): string => {
    const { source } = statement.node.span;
    return (
      nameOf(statement) + (source.path === span.source.path || statement.supplier ? "" : ` in ${code(source.path)}`)
    );
  };
  const actions = collect(outcomes, (each) => each.actions);
  const request: RequestData = {
    ...dataOf(data),
    holder: actor.name,
    action: action.id,
    others: actions.length - 1,
    resource: subject.inventory.names.show(witness.pattern),
    via: steps.map(({ role }) => role.name),
    statements: unique(telling.map(say)),
    doubts: causes.map(({ reason }) => reason),
    needsKeys: causes.some(({ needs }) => needs === "key"),
    lacking: witness.lacking,
    canExcept: data.holder !== undefined && hasWildcard(data.holder),
  };
  const messageId = `${causes.length > 0 ? "maybe-" : ""}${data.can ? "denied" : "allowed"}` as const;
  const finding = findingOf(expectation, {
    messageId,
    data: request,
    span,
    subject: actor.name,
    // One value that is not known may put every holder in doubt, and is mended once.
    cause: causes.length > 0 ? JSON.stringify([span.source.path, span.start, request.doubts]) : undefined,
    actions: (data.can ?? data.cannot ?? []).filter((written) =>
      actions.some(({ lowerId }) => matches(written.toLowerCase(), lowerId)),
    ),
    resources: unique(
      collect(outcomes, ({ witnesses }) => witnesses.map(({ pattern }) => subject.inventory.names.show(pattern))),
    ),
    related: [
      ...(actor.type === "policy" || actor.span === span ? [] : [{ name: actor.name, span: actor.span }]),
      { name: expectation.id, span: expectation.node.span },
    ],
  });
  const involved = new Set<unknown>([actor.unit, ...actor.units, ...collect(steps, ({ role }) => role.units)]);
  const sources = new Set(
    [...statements.map(spanOf), ...causes.map((cause) => cause.span)].map(({ source }) => source.path),
  );
  return [
    {
      finding,
      units: subject.units.filter(
        (unit) => involved.has(unit) || unit.files.some(({ source }) => sources.has(source.path)),
      ),
    },
  ];
}

/** The requests that the entry is about, or else why it is about none. */
function requestsOf(expectation: Expectation, inventory: Inventory): Requests | Failure {
  const { data, node } = expectation;
  const on = stringsAt(node, "on").map((value) => ({ value, own: resourcesNamed(inventory, value.written) }));
  const lost = on.find(({ own }) => own.length === 0)?.value;
  if (lost) return idle(expectation, lost.span, noSuchResource(inventory, lost.written));
  const resources = data.on ? collect(on, ({ own }) => own) : [{ pattern: "*" }];
  const entries = stringsAt(node, data.can ? "can" : "cannot");
  for (const { written, span } of entries) {
    const mismatch = mismatchOf(written, resources, data.on ?? []);
    if (mismatch) return idle(expectation, span, mismatch);
  }
  const actions = unique(collect(entries, ({ written }) => actionsMatching(written)));
  return { actions: actions.filter((action) => resources.some((asked) => takes(action, asked))), resources };
}

function noHolder(expectation: Expectation, { inventory, units }: Subject): Failure {
  const {
    data: { holder, files = ["**"] },
    node,
  } = expectation;
  const at = (name: string): Span => (valueAt(node, name) ?? node).span;
  if (units.length === 0) return idle(expectation, at("files"), `No file matches ${codeList(files, 4, "or")}.`);
  if (holder === undefined)
    return idle(expectation, at("files"), `There is no identity policy in ${codeList(files, 4, "or")}.`);
  const hint = didYouMean(
    holder,
    inventory.actors.map(({ name }) => name),
  );
  return idle(expectation, at("holder"), `No holder in ${codeList(files, 4, "or")} matches ${code(holder)}.${hint}`);
}

/** What was not read, and may make a holder that the entry is about. */
function unseenHolders({ data: { holder, except = [] } }: Expectation, { units }: Subject): Unseen[] {
  if (holder === undefined || !hasWildcard(holder)) return [];
  return unseenIn(units).filter(
    ({ address }) =>
      address === undefined ||
      (overlaps(holder, `${address}*`) &&
        !except.some((pattern) => matches(pattern, address) || matches(pattern, `${address}.`))),
  );
}

export function failuresOf(expectation: Expectation, subject: Subject): Failure[] {
  const {
    data: { can, except = [], context = {} },
  } = expectation;
  const faults = faultsIn(subject.units);
  if (faults.length > 0) return faults.map((fault) => unproved(expectation, fault));
  const keys = Object.entries(context).map(([key, values]) => [key, [values].flat().map(String)] as const);
  const access = new Access(subject.inventory, Object.fromEntries(keys));
  const [named, unseen] = [holdersFor(expectation, subject, access), unseenHolders(expectation, subject)];
  if (named.length + unseen.length === 0) return [noHolder(expectation, subject)];
  const requests = requestsOf(expectation, subject.inventory);
  if ("finding" in requests) return [requests];
  const excepted = new Set(collect(except, (pattern) => actorsNamed([...named, ...access.everyone], pattern)));
  const actors = named.filter((actor) => !excepted.has(actor));
  const reaches = can ? undefined : new Chains(access).reaching(requests, actors);
  const failures = collect(actors, (actor) => {
    if (!reaches) {
      const outcomes = access.denied(actor, requests);
      const sure = outcomes.filter(({ witnesses }) => witnesses[0].isAllowed === "no");
      return broken(expectation, subject, actor, [], sure.length > 0 ? sure : outcomes);
    }
    const reach = reaches.get(actor);
    // Who may assume a role from outside the paths is that role's own matter: the role fails the entry, or is excepted from it.
    return reach && (actor.holders ?? reach.steps.length === 0)
      ? broken(expectation, subject, actor, reach.steps, bestOf(reach.outcomes))
      : undefined;
  });
  return [...failures, ...unseen.map((each) => unproved(expectation, each))];
}
