// The service authorization reference, as scripts/reference/pack.ts repacks it.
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

/** A list of strings is given as an index into `lists`. */
export interface PackedService {
  /** The actions' names, with a space between. */
  readonly names: string;
  /** Four numbers for each: its access levels, its keys, and indexes into `shapes` and `CREATIONS`. */
  readonly actions: readonly number[];
  /** Many actions have the same rows. */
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

/** Empty for a service that does not exist. */
export const readService = memoize((prefix: string) =>
  servicePrefixes().has(prefix)
    ? (readJson(packagePath(`dist/reference/${prefix}.json`)) as PackedService)
    : NO_SERVICE,
);

const readDescriptions = memoize(
  (prefix: string) => readJson(packagePath(`dist/reference/descriptions/${prefix}.json`)) as Record<string, string>,
);

/** Only `explain` shows descriptions, so they are packed apart. */
export function descriptionOf({ service, name }: Action): string {
  return readDescriptions(service)[name] ?? "";
}
