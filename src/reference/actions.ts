import { cached, collect, memoize, uniqueBy } from "../support/collections.js";
import { hasWildcard, matches } from "../support/wildcard.js";
import { EXTRA_ARNS, EXTRA_RESOURCE_TYPES, lookUp } from "./corrections.js";
import { readTable, servicePrefixes, type RawAction } from "./data.js";

export interface ResourceType {
  readonly name: string;
  /** Templates such as `arn:${Partition}:ec2:${Region}::snapshot/${SnapshotId}`; the first is the usual one. */
  readonly arns: readonly string[];
  /** Those, and the shapes of the resources that AWS itself owns. */
  readonly allArns: readonly string[];
  readonly conditionKeys: readonly string[];
}

/** One row of the reference: an action on one type of resource. */
export interface Target {
  readonly type: ResourceType;
  readonly required: boolean;
  readonly conditionKeys: readonly string[];
}

export interface Action {
  /** `ec2:RunInstances`, in the reference's own capitals. */
  readonly id: string;
  readonly lowerId: string;
  readonly service: string;
  readonly name: string;
  readonly description: string;
  readonly accessLevels: readonly string[];
  readonly conditionKeys: readonly string[];
  /** Empty for an action that takes only `*`. */
  readonly targets: readonly Target[];
}

export const resourceTypesOf = memoize((service: string): ReadonlyMap<string, ResourceType> => {
  const types = new Map<string, ResourceType>();
  for (const [name, { key, arn, conditionKeys = [] }] of readTable("resourceTypes", service)) {
    const arns = arn.split(/,\s*/);
    types.set(name, { name: key, arns, allArns: [...arns, ...lookUp(EXTRA_ARNS, `${service}:${key}`)], conditionKeys });
  }
  return types;
});

function toAction(service: string, raw: RawAction): Action {
  const id = `${service}:${raw.name}`;
  const extraRows = lookUp(EXTRA_RESOURCE_TYPES, id).map((name) => ({ name, required: false, conditionKeys: [] }));
  const listed = [...raw.resourceTypes, ...extraRows];
  const rows = listed.length > 1 ? uniqueBy(listed, ({ name }) => name.toLowerCase()) : listed;
  return {
    id,
    lowerId: id.toLowerCase(),
    service,
    name: raw.name,
    description: raw.description,
    accessLevels: raw.accessLevel.split(", "),
    conditionKeys: raw.conditionKeys,
    targets: collect(rows, ({ name, required, conditionKeys }) => {
      const [home, typeName] =
        name.includes(":") && !resourceTypesOf(service).has(name.toLowerCase()) ? splitAction(name) : [service, name];
      const type = resourceTypesOf(home).get(typeName.toLowerCase());
      return type && { type, required, conditionKeys };
    }),
  };
}

const rawActionsOf = memoize((service: string) => readTable("actions", service));
const builtActions = new Map<RawAction, Action>();

function build(service: string, raw: RawAction): Action {
  return cached(builtActions, raw, () => toAction(service, raw));
}

export function splitAction(id: string): [service: string, name: string] {
  const colon = id.indexOf(":");
  return colon < 0 ? [id, ""] : [id.slice(0, colon), id.slice(colon + 1)];
}

export function findAction(id: string): Action | undefined {
  const [service, name] = splitAction(id.toLowerCase());
  const raw = servicePrefixes().has(service) ? rawActionsOf(service).get(name) : undefined;
  return raw && build(service, raw);
}

/** For the actions that our own code names. */
export function knownAction(id: string): Action {
  const action = findAction(id);
  if (!action) throw new Error(`the reference data has lost ${id}`);
  return action;
}

/** The actions that a pattern names. `*` reads every service's file, so rules avoid asking for it. */
export const actionsMatching = memoize((written: string): readonly Action[] => {
  const pattern = written.toLowerCase();
  if (!hasWildcard(pattern)) return collect([pattern], findAction);
  const [prefix, name] = pattern === "*" ? ["*", "*"] : splitAction(pattern);
  const services = hasWildcard(prefix)
    ? [...servicePrefixes()].filter((service) => matches(prefix, service))
    : [prefix];
  return collect(services, (service) =>
    collect(rawActionsOf(service).keys(), (key) => (matches(name, key) ? findAction(`${service}:${key}`) : undefined)),
  );
});

export function isReadOnly({ accessLevels }: Action): boolean {
  return accessLevels.every((level) => level === "Read" || level === "List");
}
