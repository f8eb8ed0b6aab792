// Loads AWS's service authorization reference from the compact per-service files that scripts/reference/pack.ts writes.
import { readFileSync } from "node:fs";
import { memoize } from "../../support/collections.js";
import { packagePath } from "../../support/package.js";
import type { Action, ResourceType, Target } from "./types.js";

export type PackedRow = readonly [
  service: string,
  type: number,
  required: boolean,
  conditionKeys: number,
  part: Target["part"],
  tagKey: string,
  copy?: NonNullable<Target["copy"]>,
];

/** One service's data file. To save space, each list of strings is stored once in `lists` and referred to by index. */
export interface PackedService {
  /** The names of all the service's actions, sorted and separated by spaces. */
  readonly names: string;
  /** Four indexes per action, in order: into `lists` (access levels), `lists` (condition keys), `shapes` and `CREATIONS`. */
  readonly actions: readonly number[];
  /** The distinct lists of resource types that actions take, stored once because many actions take the same list. */
  readonly shapes: readonly (readonly PackedRow[])[];
  readonly types: readonly ResourceType[];
  readonly keys: readonly (readonly [name: string, type: string])[];
  readonly lists: readonly (readonly string[])[];
}

const NO_SERVICE: PackedService = { names: "", actions: [], shapes: [], types: [], keys: [], lists: [] };

function readJson(file: string): unknown {
  return JSON.parse(readFileSync(file, "utf8"));
}

let index: { date: string; services: ReadonlySet<string> } | undefined;

function readIndex(): NonNullable<typeof index> {
  if (index) return index;
  const { date, services } = readJson(packagePath("dist/reference/_index.json")) as {
    date: string;
    services: string[];
  };
  return (index = { date, services: new Set(services) });
}

export function servicePrefixes(): ReadonlySet<string> {
  return readIndex().services;
}

export function referenceDate(): string {
  return readIndex().date;
}

/** Loads the data for a service prefix such as `s3`. An unknown prefix gives a service with no actions. */
export const readService = memoize((prefix: string) =>
  servicePrefixes().has(prefix)
    ? (readJson(packagePath(`dist/reference/${prefix}.json`)) as PackedService)
    : NO_SERVICE,
);

const readDescriptions = memoize(
  (prefix: string) => readJson(packagePath(`dist/reference/descriptions/${prefix}.json`)) as Record<string, string>,
);

/** AWS's description of the action. Descriptions are in separate files, because only `explain` needs to load them. */
export function descriptionOf({ service, name }: Action): string {
  return readDescriptions(service)[name] ?? "";
}
