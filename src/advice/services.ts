// Works out which services a holder passes a role to, or makes a KMS grant through, from the rest of the deployment.
import { narrowsValues } from "../access/conditions/guards.js";
import { entryForId, listedEntries, spansServices } from "../access/grants/actions.js";
import type { Grant } from "../access/grants/grants.js";
import { keysNamedBy } from "../deployment/links/keys.js";
import { settingsOf } from "../deployment/links/settings.js";
import type { Deployment, Holder } from "../deployment/model.js";
import { rolesNamedBy } from "../deployment/roles.js";
import type { Statement, Value } from "../policy/model.js";
import {
  GRANT_ENCRYPTIONS,
  GRANT_MAKING_CALLS,
  KEY_USING_CALLS,
  UNGUARDABLE_CALLS,
} from "../reference/calls/key-grants.js";
import { ENCRYPTIONS } from "../reference/needs/keys.js";
import {
  NODE_GROUP_CALL,
  PASSED_AS,
  ROLE_TAKING_CALLS,
  SELDOM_ROLE_TAKING_CALLS,
  type ServiceCall,
} from "../reference/roles/passing.js";
import { collect, memoize, memoizeWeakly, unique, uniqueBy } from "../support/collections.js";
import { UNKNOWN } from "../support/masks.js";
import { code, listOf } from "../support/phrases.js";
import { hasKnownTrust, trustedServices } from "./trust.js";

/** A service, such as `ecs-tasks`, and what in the input points to it, such as "`ecs:RunTask`". */
export interface Clue {
  readonly service: string;
  readonly source: string;
}

export function servicesIn(clues: readonly { readonly service: string }[]): string[] {
  return unique(clues.map(({ service }) => service));
}

/** What the clues are, with one source for each service. */
export function sourcesOf(clues: readonly Clue[]): string {
  return listOf(unique(uniqueBy(clues, ({ service }) => service).map(({ source }) => source)), 3);
}

/** A holder that uses more services than this deploys all sorts of things, and a list of them would be incomplete. */
const MOST_SERVICES = 5;

const idsOf = memoizeWeakly((calls: readonly ServiceCall[]) => calls.map(({ action }) => action.toLowerCase()));

function callsOf(statement: Statement, calls: readonly ServiceCall[]): Clue[] {
  const ids = idsOf(calls);
  return collect(statement.effect === "Allow" ? calls : [], ({ service }, index) => {
    const entry = entryForId(statement, ids[index] ?? "");
    return entry && { service, source: code(entry.written) };
  });
}

/** What a list of statements shows of its holder's work. Cached, since each grant among them asks about the same list. */
const surveyOf = memoizeWeakly((statements: readonly Statement[]) => {
  const allows = statements.filter(({ effect }) => effect === "Allow");
  const entries = collect(allows, listedEntries);
  return {
    /** The first clue to each service. */
    cluesTo: memoize((calls: readonly ServiceCall[]) =>
      uniqueBy(
        collect(allows, (statement) => callsOf(statement, calls)),
        ({ service }) => service,
      ),
    ),
    allowsAnyService: allows.some(({ actions }) => actions?.isNegated) || entries.some(spansServices),
    wholeServices: unique(collect(entries, ({ masked }) => (masked.endsWith(":*") ? masked : undefined))),
    withConditions: allows.filter(({ conditions }) => conditions.length > 0),
    passes: allows.filter((statement) => entryForId(statement, "iam:passrole")),
  };
});

type Survey = ReturnType<typeof surveyOf>;

function callsIn(surveys: readonly Survey[], calls: readonly ServiceCall[]): Clue[] {
  return collect(surveys, ({ cluesTo }) => cluesTo(calls));
}

/** Whether the statements allow so much that they show nothing of what the holder does. */
function areTooBroad(surveys: readonly Survey[], clues: readonly Clue[]): boolean {
  return (
    surveys.some(({ allowsAnyService }) => allowsAnyService) ||
    unique(collect(surveys, ({ wholeServices }) => wholeServices)).length > 2 * MOST_SERVICES ||
    servicesIn(clues).length > MOST_SERVICES
  );
}

/** The holders' policies, less the supplied ones that bring their own grant of `action` for their own calls. */
function surveysOf(holders: readonly Holder[], action: string): Survey[] {
  return collect(unique(collect(holders, ({ policies }) => policies)), ({ supplier, statements }) =>
    supplier && statements.some((each) => listedEntries(each).some(({ masked }) => masked === action))
      ? undefined
      : surveyOf(statements),
  );
}

/** The services to which the statement's own actions may pass a role. */
export function roleTakersIn(statement: Statement): Clue[] {
  return [...callsOf(statement, ROLE_TAKING_CALLS), ...callsOf(statement, SELDOM_ROLE_TAKING_CALLS)];
}

/** The services to which the holders' actions pass a role. Empty if none does, or if the list would be incomplete. */
function roleTakersBeside(statement: Statement, holders: readonly Holder[]): Clue[] {
  const alone = surveyOf([statement]);
  const all = [alone, ...surveysOf(holders, "iam:PassRole")];
  const own = collect(holders, ({ policies }) => policies).find(({ statements }) => statements.includes(statement));
  // A holder's only grant of `iam:PassRole` has to serve all its calls. One of several serves the calls nearest to it.
  const isOnly = all.every(({ passes }) => passes.every((each) => each === statement));
  const usual = (isOnly ? [all] : [[alone], own ? [surveyOf(own.statements)] : [], all]).map((near) => ({
    near,
    clues: callsIn(near, ROLE_TAKING_CALLS),
  }));
  const { near = all, clues = callsIn(all, SELDOM_ROLE_TAKING_CALLS) } =
    usual.find((each) => each.clues.length > 0) ?? {};
  return areTooBroad(near, clues) ? [] : [...clues, ...callsOf(statement, SELDOM_ROLE_TAKING_CALLS)];
}

/** The services to which a role can be passed, by its trust policy. Empty if that policy is not known in full. */
export function receiversOf(role: Holder): string[] {
  return hasKnownTrust(role)
    ? unique(trustedServices(role).flatMap((each) => [PASSED_AS.get(each) ?? each, each]))
    : [];
}

const NODE_GROUP_CALLS = [NODE_GROUP_CALL];

/** The services that a grant of `iam:PassRole` is for: those that the roles trust, or else those of the holders' other actions. */
export function passedServices({ statement, resources }: Grant, holders: readonly Holder[], unit: Deployment): Clue[] {
  const byResource = resources.map((resource) =>
    collect(statement.resources?.isNegated ? [] : rolesNamedBy(unit, resource), (role) =>
      receiversOf(role).map((service) => ({
        service,
        source: `the trust policy of ${code((role.alias ?? role.name).replace(/^(module\.[^.]+\.)+/, ""))}`,
      })),
    ),
  );
  const trusted = byResource.flat();
  if (byResource.some((clues) => clues.length === 0)) {
    const called = roleTakersBeside(statement, holders);
    return called.length > 0 ? [...trusted, ...called] : [];
  }
  const mayBeNodes = servicesIn(trusted).includes("ec2");
  return [...trusted, ...callsIn(mayBeNodes ? surveysOf(holders, "iam:PassRole") : [], NODE_GROUP_CALLS)];
}

/** The values of `iam:PassedToService` for the services. EC2 has another name in China, where `spellings` may be deployed. */
export function principalsFor(services: readonly string[], spellings: readonly Value[]): string[] {
  const mayBeInChina = spellings.some(({ masked }) => /^arn:aws-cn:|\.cn$/.test(masked) || masked === `ec2.${UNKNOWN}`);
  return services.flatMap((service) => [
    `${service}.amazonaws.com`,
    ...(service === "ec2" && mayBeInChina ? ["ec2.amazonaws.com.cn"] : []),
  ]);
}

/** What a value that names a key is compared by: the key's address if the unit makes it, and else the text. */
function keyIdentitiesOf({ resources }: Deployment, value: Value): string[] {
  return [value.written, ...collect(keysNamedBy(resources, value), ({ resource }) => resource?.address)];
}

const encryptionsIn = memoizeWeakly((unit: Deployment) => {
  const others = [...ENCRYPTIONS].flatMap(([type, { statedBy }]) =>
    statedBy.flatMap(({ types, to = "" }) => types.map((each) => [type.replace(/:.*/, ""), each, to] as const)),
  );
  return collect([...GRANT_ENCRYPTIONS, ...others], ([service, type, property]) =>
    collect(settingsOf(unit, [type]), (settings) =>
      settings.strings(property).map((value) => ({
        service,
        source: `the key's use by ${code(settings.resource.alias)}`,
        keys: keyIdentitiesOf(unit, value),
      })),
    ),
  );
});

/** The services of the unit's resources that the grant's keys encrypt. */
function encryptingServices({ resources }: Grant, unit: Deployment): Clue[] {
  const keys = collect(resources, (resource) => keyIdentitiesOf(unit, resource));
  return collect(encryptionsIn(unit), ({ service, source, keys: own }) =>
    own.some((key) => keys.includes(key)) ? { service, source } : undefined,
  );
}

/** The services in the `kms:ViaService` of the `Allow` statements that may be about the same keys. */
function viaServicesIn(statements: readonly Statement[], { resources: keys }: Grant): Clue[] {
  const isSameKey = ({ written }: Value): boolean =>
    written.endsWith("*") || keys.some((key) => key.written === written || key.written.endsWith("*"));
  const related = statements.filter(({ resources }) => resources?.values.some(isSameKey));
  const tests = collect(related, ({ conditions }) => conditions).filter(
    (condition) => condition.name === "kms:viaservice" && narrowsValues(condition),
  );
  return collect(
    collect(tests, ({ values }) => values),
    ({ masked }) => {
      const service = /^[a-z\d-]+(?=\.)/.exec(masked)?.[0];
      return service === undefined ? undefined : { service, source: "the `kms:ViaService` of another statement" };
    },
  );
}

function makesGrants({ service }: Clue): boolean {
  return GRANT_MAKING_CALLS.some((call) => call.service === service);
}

/** The services that the statement's own actions use a key through, or else those that surely need a grant on its keys. */
export function keyUsersIn(grant: Grant, unit: Deployment): Clue[] {
  const called = [...callsOf(grant.statement, GRANT_MAKING_CALLS), ...callsOf(grant.statement, KEY_USING_CALLS)];
  return called.length > 0 ? called : encryptingServices(grant, unit).filter(makesGrants);
}

/** The services that a grant of `kms:CreateGrant` is for. `needsNoGrant` is true if no call that makes a grant was seen. */
export function grantServices(
  grant: Grant,
  holders: readonly Holder[],
  unit: Deployment,
): { clues: Clue[]; needsNoGrant: boolean } {
  const all = [surveyOf([grant.statement]), ...surveysOf(holders, "kms:CreateGrant")];
  const [encrypted, called] = [encryptingServices(grant, unit), callsIn(all, GRANT_MAKING_CALLS)];
  const isOpenEnded = areTooBroad(all, called) || callsIn(all, UNGUARDABLE_CALLS).length > 0;
  if (isOpenEnded) return { clues: encrypted.some(makesGrants) ? encrypted : [], needsNoGrant: false };
  const via = viaServicesIn(unique(collect(all, ({ withConditions }) => withConditions)), grant);
  const clues = [...encrypted, ...via, ...called];
  const needsNoGrant = called.length === 0 && !via.some(makesGrants);
  return { clues: clues.length > 0 ? clues : callsIn(all, KEY_USING_CALLS), needsNoGrant };
}
