// Looks among the requests that a pattern matches for one that is allowed, or for one that is not. An answer either way rests on
// the evaluator: a request is its own proof, and "none" is proved by splitting the pattern until each part is decided.
import type { Entries, Policy } from "../../policy/model.js";
import type { Action } from "../../reference/aws/types.js";
import { OVER_TLS } from "../../reference/keys/global.js";
import { cached, collect, unique } from "../../support/collections.js";
import { hasWildcard } from "../../support/wildcard.js";
import { all } from "../answer.js";
import { wholeResource } from "../can/resources-side.js";
import type { Judged } from "../request/evaluation-order.js";
import { filledIn, matchValue } from "../request/match-value.js";
import { splitFields } from "../resources/arn.js";
import type { Actor } from "./actors.js";
import { KEYS_IN_ARN } from "./classes.js";
import type { Context } from "./context.js";
import { decide, type Decided } from "./decide.js";
import { NOWHERE, type Inventory, type Surroundings } from "./inventory.js";
import { commonTo, type Common } from "./patterns.js";

/** A pattern of requests, and how the evaluator decided it. */
export interface Witness extends Decided {
  readonly pattern: string;
}

/** Caps the evaluations for one pattern. Parts that are left over then count as undecided. */
const MAX_EVALUATIONS = 400;

/** Stand for "any other name" in a sample request. */
const SAMPLE_NAMES = ["example", "zq9"];
const SAMPLE_REGION = "us-east-1";

/** Statements such that every allowed request matches an entry of one. If not `isSure`, there may be more that we cannot see. */
interface Cover {
  readonly statements: readonly Judged[];
  readonly isSure: boolean;
}

function coversOf({ judged, bindings }: Decided): Cover[] {
  const live = judged.filter(({ applies, binding }) => applies !== "no" && binding.applies !== "no");
  const allowsIn = (test: (binding: Judged["binding"]) => boolean): Cover => ({
    statements: live.filter(({ statement, binding }) => statement.effect !== "Deny" && test(binding)),
    isSure: !bindings.some((binding) => test(binding) && typeof binding.unseen?.allows === "object"),
  });
  const isOwn = ({ layer }: Judged["binding"]): boolean => layer === "resource" || layer === "trust";
  const limits = bindings.filter(({ layer }) => layer === "boundary" || layer === "scp");
  const sparing = live.filter(({ statement }) => statement.effect === "Deny" && statement.resources?.isNegated);
  return [
    allowsIn((binding) => binding.layer === "identity" || isOwn(binding)),
    ...limits.map((limit) => {
      const { statements, isSure } = allowsIn((binding) => binding === limit || isOwn(binding));
      return { statements, isSure: isSure && limit.layer === "boundary" && limit.applies === "yes" };
    }),
    ...sparing.map((deny) => ({ statements: [deny], isSure: appliesButForResource(deny) })),
  ];
}

function appliesButForResource({ statement, action, conditions, binding, naming }: Judged): boolean {
  const isAsWritten =
    statement.presence.length === 0 &&
    !statement.hasUnknownConditions &&
    binding.parts.every(({ isDeployed }) => isDeployed === "yes");
  return (
    isAsWritten && all([action, binding.applies, naming.itself, ...conditions.map(({ holds }) => holds)]) === "yes"
  );
}

/** The parts of the pattern that each of a statement's entries matches. */
function partsMatching({ pattern, question }: Witness, { statement, binding }: Judged, { values }: Entries): Common[] {
  const request = { ...question, fill: binding.fill };
  return collect(values, (value): Common | undefined => {
    const answer = matchValue(value, question.resource ?? "", "resource", {
      request,
      hasVariables: statement.hasVariables,
    });
    if (typeof answer === "string") return answer === "yes" ? { patterns: [pattern], isComplete: true } : undefined;
    const entry = filledIn(value, request).masked;
    const withVariables = entry.replace(
      /\$\{([^}]*)\}/g,
      (variable, key: string) => question.context.get(key.toLowerCase())?.[0] ?? variable,
    );
    return commonTo(pattern, statement.hasVariables ? withVariables : entry);
  });
}

function split(witness: Witness, { statements, isSure }: Cover): Common {
  const parts = collect(statements, (judged): Common[] => {
    const { resources, effect } = judged.statement;
    const isListed = resources && resources.isNegated === (effect === "Deny");
    return isListed ? partsMatching(witness, judged, resources) : [{ patterns: [witness.pattern], isComplete: true }];
  });
  return {
    patterns: unique(collect(parts, ({ patterns }) => patterns)),
    isComplete: isSure && parts.every(({ isComplete }) => isComplete),
  };
}

/** Whether another resource in the pattern may get another answer. If not, the doubt is about something else, such as MFA. */
function turnsOnResource({ judged }: Decided): boolean {
  return judged.some(
    ({ statement, applies, resource }) =>
      applies !== "no" && (resource !== "yes" || statement.conditions.some(({ name }) => KEYS_IN_ARN[name])),
  );
}

/** One actor's requests for one action. */
export class Search {
  /** The policies on the resource's side that the search has met. */
  readonly resourcePolicies = new Set<Policy>();
  private evaluations = 0;
  private readonly known = new Map<Surroundings, Map<string, Witness>>();

  constructor(
    private readonly inventory: Inventory,
    private readonly actor: Actor,
    private readonly action: Action,
    private readonly context: Context,
  ) {}

  /** The parts of the pattern that are allowed, or may be. Empty if it is proved that no request in the pattern is. */
  allowedIn(pattern: string, around?: Surroundings): Witness[] {
    this.evaluations = 0;
    return this.narrow(pattern, around, undefined);
  }

  /** A part of the pattern that is denied or, failing that, the pattern as undecided. Undefined if every request is allowed. */
  deniedIn(pattern: string, given?: Surroundings): Witness | undefined {
    const open = collect(given ? [given] : this.inventory.surroundingsOf(pattern), (around) => {
      const whole = this.decide(pattern, around);
      if (typeof whole.isAllowed === "string") return whole.isAllowed === "yes" ? undefined : whole;
      const holes = collect(whole.judged, (judged) => {
        const { resources, effect } = judged.statement;
        return resources && resources.isNegated !== (effect === "Deny")
          ? partsMatching(whole, judged, resources)
          : undefined;
      });
      const parts = unique([pattern, ...collect(holes, ({ patterns }) => patterns)]).slice(0, MAX_EVALUATIONS);
      for (const part of [...parts, ...collect(parts, (each) => this.samplesOf(each, whole))]) {
        const denied = this.witnessesFor(part, given).find(({ isAllowed }) => isAllowed === "no");
        if (denied) return denied;
      }
      return whole;
    });
    return open.find(({ isAllowed }) => isAllowed === "no") ?? open[0];
  }

  private decide(pattern: string, around: Surroundings, usual?: Context): Witness {
    const { inventory, actor, action, context } = this;
    return cached(
      cached(this.known, around, () => new Map<string, Witness>()),
      `${usual ? "+" : ""}${pattern}`,
      () => {
        this.evaluations++;
        const decided = decide(inventory, actor, action, pattern, around, { ...usual, ...context });
        for (const { layer, parts } of decided.bindings)
          if (layer === "resource" || layer === "rcp")
            for (const { policy } of parts) this.resourcePolicies.add(policy);
        return { ...decided, pattern };
      },
    );
  }

  private surroundingsFor(pattern: string, given: Surroundings | undefined): readonly Surroundings[] {
    if (given) return [given];
    // A pattern for many resources also matches some of which the paths know nothing. `Access` asks about the others one by one.
    return hasWildcard(splitFields(wholeResource(pattern)).resource)
      ? [NOWHERE]
      : this.inventory.surroundingsOf(pattern);
  }

  private witnessesFor(pattern: string, given: Surroundings | undefined, usual?: Context): Witness[] {
    return this.surroundingsFor(pattern, given).map((around) => this.decide(pattern, around, usual));
  }

  private narrow(pattern: string, given: Surroundings | undefined, left: readonly Cover[] | undefined): Witness[] {
    return collect(this.witnessesFor(pattern, given), (whole) => {
      if (typeof whole.isAllowed === "string") return whole.isAllowed === "yes" ? whole : undefined;
      if (this.evaluations > MAX_EVALUATIONS) return whole;
      const [cover, ...rest] = left ?? coversOf(whole);
      if (!cover) return this.sampled(whole, given);
      const { patterns, isComplete } = split(whole, cover);
      return collect(unique([...patterns, ...(isComplete ? [] : [pattern])]), (part) => this.narrow(part, given, rest));
    });
  }

  /** An ordinary request in the pattern that is allowed. Failing that, the pattern, with the doubts that such a request leaves. */
  private sampled(whole: Witness, given: Surroundings | undefined): Witness {
    const tried: Witness[] = [];
    const isGranted = whole.judged.some(
      ({ statement, resource, binding }) =>
        statement.effect === "Allow" && binding.applies === "yes" && resource === "yes",
    );
    const samples =
      turnsOnResource(whole) && (isGranted || whole.pattern.includes("?")) ? this.samplesOf(whole.pattern, whole) : [];
    for (const sample of [whole.pattern, ...samples]) {
      const own = this.witnessesFor(sample, given, OVER_TLS);
      const allowed = own.find(({ isAllowed }) => isAllowed === "yes");
      if (allowed) return { ...allowed, pattern: whole.pattern };
      tried.push(...own);
    }
    const doubtsOf = ({ isAllowed }: Witness): number =>
      typeof isAllowed === "string" ? Infinity : isAllowed.causes.length;
    return {
      ...[...tried, whole].reduce((least, each) => (doubtsOf(each) < doubtsOf(least) ? each : least)),
      pattern: whole.pattern,
    };
  }

  /** Single ARNs that the pattern matches: in the actor's account, and in a region that a condition names, if one does. */
  private samplesOf(pattern: string, { judged }: Decided): string[] {
    if (!pattern.startsWith("arn:") || !hasWildcard(pattern)) return [];
    const { partition, service, region, account, resource } = splitFields(pattern);
    const tests = collect(judged, ({ statement }) => statement.conditions).filter(
      ({ name }) => name === "aws:requestedregion",
    );
    const regions =
      region === "*"
        ? unique([
            SAMPLE_REGION,
            ...collect(tests, ({ values }) => (values[0]?.unknowns.length ? undefined : values[0]?.masked)),
          ])
        : [region];
    const owner = account === "*" ? (this.actor.holders ? this.actor.account : this.inventory.names.account) : account;
    const arns = regions.map((each) => ["arn", partition, service, each, owner, resource].join(":"));
    return unique(collect(SAMPLE_NAMES, (name) => arns.map((arn) => arn.replaceAll("*", name).replaceAll("?", "x"))));
  }
}
