// Looks up actions in AWS's service authorization reference, by name or by wildcard pattern.
import { collect, memoize } from "../../support/collections.js";
import { hasWildcard, matches } from "../../support/wildcard.js";
import { readService, servicePrefixes, type PackedService } from "./data.js";
import { CREATIONS, type Action, type ResourceType, type Target } from "./types.js";

export function resourceTypesOf(service: string): readonly ResourceType[] {
  return readService(service).types;
}

type Shape = Pick<Action, "targets" | "taggableTargets">;

/** The actions of one service. Each `Action` object is unpacked on first use, since a lint needs few of them. */
class Catalogue {
  readonly lowerNames: readonly string[];
  private readonly data: PackedService;
  private readonly names: readonly string[];
  private readonly actions: (Action | undefined)[];
  private readonly shapes: (Shape | undefined)[];

  constructor(private readonly service: string) {
    this.data = readService(service);
    this.names = this.data.names.split(" ");
    this.lowerNames = this.data.names ? this.data.names.toLowerCase().split(" ") : [];
    this.actions = new Array<undefined>(this.names.length).fill(undefined);
    this.shapes = new Array<undefined>(this.data.shapes.length).fill(undefined);
  }

  /** A binary search of the sorted action names: returns the index of the first name that is `lowerName` or after it. */
  seek(lowerName: string): number {
    let low = 0;
    let high = this.lowerNames.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.lowerNames[middle] ?? "") < lowerName) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  at(index: number): Action {
    return (this.actions[index] ??= this.build(index));
  }

  private build(index: number): Action {
    const {
      service,
      data: { actions, lists },
    } = this;
    const name = this.names[index] ?? "";
    const shape = actions[4 * index + 2] ?? 0;
    const { targets, taggableTargets } = (this.shapes[shape] ??= this.buildShape(shape));
    const accessLevels = lists[actions[4 * index] ?? 0] ?? [];
    const conditionKeys = lists[actions[4 * index + 1] ?? 0] ?? [];
    return {
      id: `${service}:${name}`,
      lowerId: `${service}:${this.lowerNames[index] ?? ""}`,
      service,
      name,
      accessLevels,
      conditionKeys,
      targets,
      taggableTargets,
      creates: CREATIONS[actions[4 * index + 3] ?? 0] ?? "never",
    };
  }

  private buildShape(index: number): Shape {
    const { shapes, lists } = this.data;
    const targets = collect(shapes[index] ?? [], (row): Target | undefined => {
      const type = resourceTypesOf(row[0])[row[1]];
      return (
        type && {
          type,
          required: row[2],
          conditionKeys: lists[row[3]] ?? [],
          part: row[4],
          tagKey: row[5] || undefined,
          ...(row[6] && { copy: row[6] }),
        }
      );
    });
    return { targets, taggableTargets: targets.filter(({ tagKey }) => tagKey) };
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
  if (colon < 0) return undefined;
  const catalogue = catalogueOf(lower.slice(0, colon));
  const name = lower.slice(colon + 1);
  const index = catalogue.seek(name);
  return catalogue.lowerNames[index] === name ? catalogue.at(index) : undefined;
}

/** Like `findAction`, but throws if the action is missing. Use it for action names that are written in our own code. */
export const knownAction = memoize((id: string): Action => {
  const action = findAction(id);
  if (!action) throw new Error(`the reference data has lost ${id}`);
  return action;
});

/** The actions that match a name or a pattern like `s3:Get*`. Avoid passing `*`, which loads every service's data file. */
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
  const isPrefix = name === `${start}*`;
  const found: Action[] = [];
  for (const catalogue of services.map(catalogueOf)) {
    for (let index = catalogue.seek(start); catalogue.lowerNames[index]?.startsWith(start); index++) {
      if (isPrefix || matches(name, catalogue.lowerNames[index] ?? "")) found.push(catalogue.at(index));
    }
  }
  return found;
});

export function isReadOnly({ accessLevels }: Action): boolean {
  return accessLevels[0] === "Read" || accessLevels[0] === "List";
}
