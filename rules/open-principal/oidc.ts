// Works out whose OIDC tokens a trust policy accepts, and reports if that is too many or none. A "claim" is a field of the
// token, and the "subject" is its `sub` claim, such as `repo:acme/widgets:ref:refs/heads/main`.
import { unknown, type Answer } from "../../src/access/answer.js";
import { narrowsValues } from "../../src/access/conditions/guards.js";
import { entryForId } from "../../src/access/grants/actions.js";
import { failsWhenAbsent } from "../../src/policy/conditions.js";
import type { Condition, Policy, Statement, Value } from "../../src/policy/model.js";
import type { Citation } from "../../src/reference/aws/citations.js";
import {
  COMMON_CLAIMS,
  PROVIDERS,
  SHARED_PROVIDERS,
  STS_AUDIENCE,
  type Subjects,
} from "../../src/reference/roles/oidc.js";
import { collect } from "../../src/support/collections.js";
import { UNKNOWN, widest } from "../../src/support/masks.js";
import { code } from "../../src/support/phrases.js";
import { hasWildcard, overlaps } from "../../src/support/wildcard.js";
import type { Severity } from "../finding.js";
import type { FindingOf, Messages } from "../rule.js";
import { cite } from "../shared/helpers.js";
import {
  claimOf,
  hasReadableClaims,
  isForeignClaim,
  issuerOf,
  keyOf,
  testsClaim,
  valuesOfClaim,
  type Issuer,
} from "./issuers.js";
import { keepsStrangersOut, undeniedEntries } from "./outsiders.js";
import { missingRequiredClaim, REFUSED, REQUIRED_CLAIM_MESSAGES } from "./required-claims.js";

/**
 * Whom a wildcard in the `sub` claim lets in. `repo:*` is anyone. `repo:acme*` is lookalikes, such as `acme-evil`. `repo:acme/*`
 * is one owner's repositories. `system:serviceaccount:*:app` is one name in any namespace.
 */
type Breadth = "anyone" | "lookalikes" | "one-owner" | "one-name";

function breadthOf({ masked }: Value, subjects: Subjects | undefined): Breadth | undefined {
  if (/^\*+$/.test(masked)) return "anyone";
  if (!subjects || !hasWildcard(masked)) return undefined;
  const { start, ownerEnd, customClaims, forms } = subjects;
  const head = masked.slice(0, masked.search(/[*?]/));
  if (head.includes(UNKNOWN) || !forms.some((form) => overlaps(widest(masked), form))) return undefined;
  if (customClaims.some((claim) => /_id$|owner|_ref$/.test(claim) && masked.includes(`:${claim}:`))) return undefined;
  const rest = masked.slice(head.length);
  if (start.startsWith("system:")) {
    if (head.length > start.length) return undefined;
    return /^[*:]+$/.test(rest.replace("serviceaccount", "")) ? "anyone" : "one-name";
  }
  // Despite its leading `*`, `*:acme/widgets:*` admits only the owner `acme`: no other owner's name can contain `:` or `/`.
  if (head.length < start.length)
    return /:(?!refs\/)[^*?:/]+\//.test(rest) || rest.includes(UNKNOWN) ? undefined : "anyone";
  const owner = head.slice(start.length);
  if (!ownerEnd.test(owner)) return owner === "" ? "anyone" : "lookalikes";
  return /^[^/]+\/$/.test(owner) && /^\*+(:|$)/.test(rest) ? "one-owner" : undefined;
}

/** Whether the value matches none of the provider's default subject formats. A customised `sub` claim could still match. */
function neverMatches({ masked, span }: Value, { start, forms, customClaims }: Subjects): Answer {
  const isPlaceholder = /[<$]|__|^[A-Z_-]+$/.test(masked);
  const isCustom = masked.split(":").some((word) => customClaims.includes(word) || word.startsWith("repo_property_"));
  const fits = (pattern: string): boolean => forms.some((form) => overlaps(widest(pattern), form));
  if (isPlaceholder || isCustom) return "no";
  // An unknown before the first slash, as in `repo:${org}/x`, is taken to be only an owner's name.
  const owned = masked.replace(`${start}${UNKNOWN}/`, `${start}owner/`);
  if (!fits(owned)) return "yes";
  const endsAtName = owned.endsWith(`/${UNKNOWN}`) && !fits(`${owned.slice(0, -1)}name`);
  return endsAtName ? unknown("value", "whether the last part holds more than a name", span) : "no";
}

/** Whether a condition on something other than the subject may limit the role to one customer of the provider. */
function isPinnedOtherwise(statement: Statement, issuer: Issuer): boolean {
  return statement.conditions.some((condition) => {
    const claim = claimOf(condition);
    if (condition.name === issuer.provider?.claim.toLowerCase()) return false;
    // With web identity, session tags come from the token, so a caller cannot choose them to meet `aws:RequestTag`.
    if (!claim) return condition.name.startsWith("aws:requesttag/") || keepsStrangersOut(condition, statement);
    if (claim === issuer.provider?.claim || (claim === "sub" && !issuer.provider) || COMMON_CLAIMS.has(claim))
      return false;
    return (
      narrowsValues(condition) &&
      !isForeignClaim(condition, issuer) &&
      !condition.values.some(({ masked }) => masked.startsWith("*/"))
    );
  });
}

const ACTION = "sts:AssumeRoleWithWebIdentity";

interface Trusted {
  /** The provider's `name` in `PROVIDERS`. Undefined for a provider that we do not know. */
  readonly provider: string | undefined;
}

function factsOf(trusted: Trusted): {
  anyone: string;
  claim: keyof typeof CLAIM_NAMES;
  example: string;
  citations: Citation[];
} {
  const provider = PROVIDERS.find(({ name }) => name === trusted.provider);
  return {
    anyone: provider?.anyone ?? "anyone who has a token from the provider",
    claim: provider?.claim ?? "sub",
    example: provider?.subjects ? `, as in ${code(provider.subjects.example)}` : "",
    citations: [provider?.source ?? SHARED_PROVIDERS, cite(ACTION)],
  };
}

const CLAIM_NAMES = { sub: "subject", aud: "audience", "sts:RoleSessionName": "session name" } as const;

const ADMITS: Record<Exclude<Breadth, "anyone">, string> = {
  lookalikes: "any owner whose name starts that way, and anyone can register one",
  "one-owner": "every repository of that owner",
  "one-name": "a service account of that name in any namespace",
};

export const OIDC_MESSAGES = {
  ...REQUIRED_CLAIM_MESSAGES,
  "no-subject"(data: Trusted & { host: string | undefined; isRefused: boolean }) {
    const { anyone, claim, example, citations } = factsOf(data);
    return {
      summary: `The role trusts ${data.provider ? `${data.provider}'s` : "an"} OIDC provider, and does not say which ${code(claim)} it accepts.`,
      consequence: `So ${anyone} can assume it.${claim === "sub" ? " A test of the audience does not tell one from another." : ""}${data.isRefused ? ` ${REFUSED}` : ""}`,
      help: `Require ${code(keyOf(data.host, claim))} with \`StringEquals\`${example}.`,
      citations,
    };
  },
  "wide-subject"(data: Trusted & { value: string; breadth: Breadth }) {
    const { anyone, claim, example, citations } = factsOf(data);
    return {
      summary: `The ${CLAIM_NAMES[claim]} ${code(data.value)} fits ${data.breadth === "anyone" ? anyone : ADMITS[data.breadth]}.`,
      consequence: "Whatever fits can assume the role.",
      help: `Spell out whose tokens are meant, before any wildcard${example}.`,
      citations,
    };
  },
  "dead-subject"(data: Trusted & { value: string; isCustomisable: boolean; isSure: boolean }) {
    const { example, citations } = factsOf(data);
    return {
      summary: `No ${data.isCustomisable ? "default " : ""}subject from ${data.provider ?? "the provider"} matches ${code(data.value)}${data.isSure ? "" : ", if its last part is only a name"}.`,
      consequence: `It lets nobody assume the role${data.isCustomisable ? ", unless the subject claim has been customised to fit" : ""}.`,
      help: `Write the whole subject${example}. To leave its end open, use \`StringLike\` and end it with \`:*\`.`,
      citations,
    };
  },
  "foreign-claim": (data: Trusted & { key: string; host: string | undefined; claim: string }) => ({
    summary: `The provider's tokens never have ${code(data.key)}.`,
    consequence:
      "A claim's key starts with the provider's own host and path, so this statement lets nobody assume the role.",
    help: `Write ${code(keyOf(data.host, data.claim))}, with no scheme and no ARN before the host.`,
    citations: factsOf(data).citations,
  }),
} satisfies Messages;

type Found = FindingOf<typeof OIDC_MESSAGES>;

/** An error only if the provider is surely one that all its customers share, so that strangers can get its tokens. */
function severityFor({ provider, isCertain }: Issuer): Severity {
  return isCertain && provider?.isShared ? "error" : "warning";
}

function deadSubjects({ provider, isCertain }: Issuer, tests: readonly Condition[]): Found[] {
  const subjects = provider?.subjects;
  if (!subjects) return [];
  return collect(tests, ({ values, operator }) =>
    collect(values, (value): Found | undefined => {
      // If we only guessed the provider, check only values with the prefix of its `sub` claims, such as `repo:` for GitHub.
      const isItsOwn = isCertain || value.masked.startsWith(subjects.start);
      const isDead = isItsOwn && operator?.comparison !== "EqualsIgnoreCase" ? neverMatches(value, subjects) : "no";
      if (isDead === "no") return undefined;
      const isSpare = values.some((other) => other.masked.startsWith(`${value.masked}:`));
      return {
        severity: isSpare || isDead !== "yes" ? "info" : "warning",
        span: value.span,
        subject: `dead ${value.written}`,
        messageId: "dead-subject",
        data: {
          provider: provider.name,
          value: value.written,
          isCustomisable: subjects.customClaims.length > 0,
          isSure: isDead === "yes",
        },
      };
    }),
  );
}

const BREADTHS: readonly Breadth[] = ["anyone", "lookalikes", "one-name", "one-owner"];

/**
 * Reports a wildcard in the `sub` claim. A token must match any one value of a condition, so its widest value is judged.
 * It must pass every condition, so of those widest values the narrowest is reported.
 */
function wideSubject(issuer: Issuer, tests: readonly Condition[]): Found | undefined {
  const widestOfEach = tests.map(
    ({ operator, values }) =>
      collect(operator?.comparison === "Like" ? values : [], (value) => {
        const breadth = breadthOf(value, issuer.provider?.subjects);
        return breadth && { value, breadth, rank: BREADTHS.indexOf(breadth) };
      }).sort((a, b) => a.rank - b.rank)[0],
  );
  const [narrowest] = widestOfEach.filter((each) => each !== undefined).sort((a, b) => b.rank - a.rank);
  if (!narrowest || widestOfEach.includes(undefined)) return undefined;
  const { value, breadth } = narrowest;
  const isOpen = breadth === "anyone" || (breadth === "lookalikes" && severityFor(issuer) === "error");
  return {
    severity: isOpen ? (breadth === "anyone" ? severityFor(issuer) : "warning") : "info",
    span: value.span,
    subject: `wide ${value.written}`,
    messageId: "wide-subject",
    data: { provider: issuer.provider?.name, value: value.written, breadth },
  };
}

function noSubject(issuer: Issuer, statement: Statement, isRefused: boolean): Found | undefined {
  const { provider, principal, shownHost } = issuer;
  const audiences = valuesOfClaim(statement, "aud");
  const typedHost = statement.conditions.find((each) => claimOf(each) === "aud")?.key.written.replace(/:aud$/i, "");
  const isForWorkloads = audiences.some(({ written }) => written === STS_AUDIENCE);
  // For an unknown provider, an audience other than STS's may itself identify the application, so report nothing.
  if (!provider && audiences.length > 0 && !isForWorkloads) return undefined;
  return {
    severity: provider || isForWorkloads || statement.conditions.length === 0 ? severityFor(issuer) : "info",
    span: principal.span,
    subject: "no subject",
    messageId: "no-subject",
    data: { provider: provider?.name, host: shownHost ?? typedHost, isRefused },
  };
}

function checkIssuer(policy: Policy, statement: Statement, issuer: Issuer, isOnlyOne: boolean): Found[] {
  const { conditions } = statement;
  const foreign = conditions.find((each) => isForeignClaim(each, issuer) && failsWhenAbsent(each));
  if (foreign) {
    // If the statement trusts several providers, the key may belong to another of them, so report nothing.
    if (!isOnlyOne) return [];
    const { key, name } = foreign;
    const data = {
      provider: issuer.provider?.name,
      key: key.written,
      host: issuer.host,
      claim: claimOf(foreign) ?? "",
    };
    return [{ severity: "warning", span: key.span, subject: `key ${name}`, messageId: "foreign-claim", data }];
  }
  const tests = conditions.filter((each) => testsClaim(each, issuer, issuer.provider?.claim ?? "sub"));
  const isConfined = isPinnedOtherwise(statement, issuer) || undeniedEntries(policy, statement).length === 0;
  const refusal = missingRequiredClaim(statement, issuer);
  const open = isConfined
    ? undefined
    : tests.length > 0
      ? wideSubject(issuer, tests)
      : noSubject(issuer, statement, refusal !== undefined);
  // An error about an open role has the same repair as IAM's refusal, so one of the two is enough.
  const found = open?.severity === "error" ? [open] : [open, refusal];
  return [...found.filter((each) => each !== undefined), ...deadSubjects(issuer, tests)];
}

export function openToTokens(policy: Policy, statement: Statement): Found[] {
  const { principals } = statement;
  if (!principals || principals.isNegated || !entryForId(statement, ACTION.toLowerCase())) return [];
  const federated = principals.values.filter(({ type, value }) => type === "Federated" && !/saml/i.test(value.written));
  if (!hasReadableClaims(statement)) return [];
  return federated
    .flatMap(({ value }) => checkIssuer(policy, statement, issuerOf(value, statement), federated.length === 1))
    .map((found) => ({ ...found, statement, actions: [ACTION] }));
}
