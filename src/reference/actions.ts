import { collect, memoize } from "../support/collections.js";
import { hasWildcard, matches } from "../support/wildcard.js";
import { EXTRA_ARNS, EXTRA_RESOURCE_TYPES, lookUp } from "./corrections.js";
import { readService, servicePrefixes } from "./data.js";

export interface ResourceType {
  readonly name: string;
  /** Templates such as `arn:${Partition}:ec2:${Region}::snapshot/${SnapshotId}`; the first is the usual one. */
  readonly arns: readonly string[];
  /** Those, and the shapes of the resources that AWS itself owns. */
  readonly allArns: readonly string[];
  /** The service field of its ARNs, unless they differ in that. */
  readonly service: string;
  /** The plain text that the resource field of each starts with. */
  readonly heads: readonly string[];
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
  readonly accessLevels: readonly string[];
  readonly conditionKeys: readonly string[];
  /** Empty for an action that takes only `*`. */
  readonly targets: readonly Target[];
}

export const resourceTypesOf = memoize((service: string): ReadonlyMap<string, ResourceType> => {
  const { types, lists } = readService(service);
  return new Map(
    types.map(([name, arn, keys]) => {
      const arns = arn.includes(",") ? arn.split(/,\s*/) : [arn];
      const allArns = arns.concat(lookUp(EXTRA_ARNS, `${service}:${name}`));
      const heads = allArns.map((template) => /^(?:[^:]*:){5}([^$*]*)/.exec(template)?.[1] ?? "");
      return [
        name.toLowerCase(),
        {
          name,
          arns,
          allArns,
          service: arns.length > 1 ? "" : (/^arn:[^:]*:([\w-]+):/.exec(arn)?.[1] ?? ""),
          heads,
          conditionKeys: lists[keys] ?? [],
        },
      ];
    }),
  );
});

function findType(service: string, name: string): ResourceType | undefined {
  const lower = name.toLowerCase();
  return resourceTypesOf(service).get(lower) ?? resourceTypesOf(splitAction(lower)[0]).get(splitAction(lower)[1]);
}

/** A service's actions. Each is built when it is first asked for. */
class Catalogue {
  readonly lowerNames: readonly string[];
  private readonly names: readonly string[];
  private readonly indexes = new Map<string, number>();
  private readonly built: (Action | undefined)[];

  constructor(private readonly service: string) {
    const { names } = readService(service);
    this.names = names.split(" ");
    this.lowerNames = names ? names.toLowerCase().split(" ") : [];
    this.built = this.names.map(() => undefined);
    this.lowerNames.forEach((name, index) => this.indexes.set(name, index));
  }

  find(lowerName: string): Action | undefined {
    const index = this.indexes.get(lowerName);
    return index === undefined ? undefined : (this.built[index] ??= this.build(index));
  }

  private build(index: number): Action {
    const { service } = this;
    const { actions, lists } = readService(service);
    const [levels = 0, keys = 0, ...rows] = actions[index] ?? [];
    const name = this.names[index] ?? "";
    const id = `${service}:${name}`;
    const targets: Target[] = [];
    const add = (typeName: string, required = false, conditionKeys: readonly string[] = []): void => {
      const type = findType(service, typeName);
      if (type && !targets.some((target) => target.type === type)) targets.push({ type, required, conditionKeys });
    };
    for (const row of rows) add(row[0], row[1], lists[row[2]]);
    for (const extra of lookUp(EXTRA_RESOURCE_TYPES, id)) add(extra);
    return {
      id,
      lowerId: id.toLowerCase(),
      service,
      name,
      accessLevels: lists[levels] ?? [],
      conditionKeys: lists[keys] ?? [],
      targets,
    };
  }
}

const catalogueOf = memoize((service: string) => new Catalogue(service));

export function splitAction(id: string): [service: string, name: string] {
  const colon = id.indexOf(":");
  return colon < 0 ? [id, ""] : [id.slice(0, colon), id.slice(colon + 1)];
}

export function findAction(id: string): Action | undefined {
  const lower = id.toLowerCase();
  const colon = lower.indexOf(":");
  return colon < 0 ? undefined : catalogueOf(lower.slice(0, colon)).find(lower.slice(colon + 1));
}

/** For the actions that our own code names. */
export function knownAction(id: string): Action {
  const action = findAction(id);
  if (!action) throw new Error(`the reference data has lost ${id}`);
  return action;
}

/** The actions that a pattern names. `*` reads every service's file, so rules avoid asking for it. */
export function actionsMatching(written: string): readonly Action[] {
  if (hasWildcard(written)) return expand(written.toLowerCase());
  const action = findAction(written);
  return action ? [action] : [];
}

const expand = memoize((pattern: string): readonly Action[] => {
  const [prefix, name] = pattern === "*" ? ["*", "*"] : splitAction(pattern);
  const services = hasWildcard(prefix)
    ? [...servicePrefixes()].filter((service) => matches(prefix, service))
    : [prefix];
  const start = name.slice(0, name.search(/[*?]|$/));
  return collect(services.map(catalogueOf), (catalogue) =>
    collect(
      catalogue.lowerNames.filter((key) => key.startsWith(start) && matches(name, key)),
      (key) => catalogue.find(key),
    ),
  );
});

export function isReadOnly({ accessLevels }: Action): boolean {
  return accessLevels[0] === "Read" || accessLevels[0] === "List";
}
