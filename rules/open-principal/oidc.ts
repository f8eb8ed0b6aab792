// Works out whose OIDC tokens a trust policy accepts, and reports if that is too many or none. A "claim" is a field of the
// token, and the "subject" is its `sub` claim, such as `repo:acme/widgets:ref:refs/heads/main`.
import { entryForId } from "../../src/access/grants/actions.js";
import { undeniedEntries } from "./outsiders.js";
import {
  breadthOf,
  claimOf,
  hasReadableClaims,
  isForeignClaim,
  isPinnedOtherwise,
  issuerOf,
  neverMatches,
  testsClaim,
  type Breadth,
  type Issuer,
} from "./web-identity.js";
import { failsWhenAbsent } from "../../src/policy/conditions.js";
import type { Condition, Policy, Statement } from "../../src/policy/model.js";
import type { Citation } from "../../src/reference/aws/citations.js";
import { PROVIDERS, SHARED_PROVIDERS, STS_AUDIENCE } from "../../src/reference/roles/oidc.js";
import { collect } from "../../src/support/collections.js";
import { code } from "../../src/support/phrases.js";
import type { Severity } from "../finding.js";
import { cite } from "../shared/helpers.js";
import type { FindingOf, Messages } from "../rule.js";

const ACTION = "sts:AssumeRoleWithWebIdentity";

interface Trusted {
  /** The provider's `name` in `PROVIDERS`. Undefined for a provider that we do not know. */
  readonly provider: string | undefined;
}

function factsOf(trusted: Trusted): { anyone: string; claim: string; example: string; citations: Citation[] } {
  const provider = PROVIDERS.find(({ name }) => name === trusted.provider);
  return {
    anyone: provider?.anyone ?? "anyone who has a token from the provider",
    claim: provider?.claim ?? "sub",
    example: provider?.subjects ? `, as in ${code(provider.subjects.example)}` : "",
    citations: [provider?.source ?? SHARED_PROVIDERS, cite(ACTION)],
  };
}

const ADMITS: Record<Exclude<Breadth, "anyone">, string> = {
  lookalikes: "any owner whose name starts that way, and anyone can register one",
  "one-owner": "every repository of that owner",
  "one-name": "a service account of that name in any namespace",
};

export const OIDC_MESSAGES = {
  "no-subject"(data: Trusted & { host: string | undefined }) {
    const { anyone, claim, example, citations } = factsOf(data);
    return {
      summary: `The role trusts ${data.provider ? `${data.provider}'s` : "an"} OIDC provider, and does not say which ${code(claim)} it accepts.`,
      consequence: `So ${anyone} can assume it.${claim === "sub" ? " A test of the audience does not tell one from another." : ""}`,
      help: `Require ${code(`${data.host ?? "HOST"}:${claim}`)} with \`StringEquals\`${example}.`,
      citations,
    };
  },
  "wide-subject"(data: Trusted & { value: string; breadth: Breadth }) {
    const { anyone, claim, example, citations } = factsOf(data);
    return {
      summary: `The ${claim === "sub" ? "subject" : "audience"} ${code(data.value)} fits ${data.breadth === "anyone" ? anyone : ADMITS[data.breadth]}.`,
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
    help: `Write ${code(`${data.host ?? "HOST"}:${data.claim}`)}, with no scheme and no ARN before the host.`,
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
      // If we only guessed the provider, check only values that start as its subjects do, such as `repo:` for GitHub.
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
 * Reports a wildcard subject. A token must match one value of every condition, so take each one's widest, then the
 * narrowest.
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

function noSubject(issuer: Issuer, { conditions }: Statement): Found | undefined {
  const { provider, principal, host } = issuer;
  const audiences = conditions.filter((each) => claimOf(each) === "aud").flatMap(({ values }) => values);
  const isForWorkloads = audiences.some(({ written }) => written === STS_AUDIENCE);
  // For an unknown provider, an audience other than STS's may itself identify the application, so report nothing.
  if (!provider && audiences.length > 0 && !isForWorkloads) return undefined;
  return {
    severity: provider || isForWorkloads || conditions.length === 0 ? severityFor(issuer) : "info",
    span: principal.span,
    subject: "no subject",
    messageId: "no-subject",
    data: { provider: provider?.name, host },
  };
}

function checkIssuer(policy: Policy, statement: Statement, issuer: Issuer, isOnlyOne: boolean): Found[] {
  const { conditions } = statement;
  const foreign = conditions.find((each) => isForeignClaim(each, issuer) && failsWhenAbsent(each));
  if (foreign) {
    const data = {
      provider: issuer.provider?.name,
      key: foreign.key.written,
      host: issuer.host,
      claim: claimOf(foreign) ?? "",
    };
    // If the statement trusts several providers, the key may belong to another of them, so report nothing.
    return isOnlyOne
      ? [
          {
            severity: "warning",
            span: foreign.key.span,
            subject: `key ${foreign.name}`,
            messageId: "foreign-claim",
            data,
          },
        ]
      : [];
  }
  const tests = conditions.filter((each) => testsClaim(each, issuer, issuer.provider?.claim ?? "sub"));
  const isConfined = isPinnedOtherwise(statement, issuer) || undeniedEntries(policy, statement).length === 0;
  const open = isConfined ? undefined : tests.length > 0 ? wideSubject(issuer, tests) : noSubject(issuer, statement);
  return [...(open ? [open] : []), ...deadSubjects(issuer, tests)];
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
