// Repacks AWS's IAM data into one small file per service, with our corrections applied. The data package's own files take ten
// times as long to parse, because they repeat every key's name and describe each action.
import { mkdirSync, writeFileSync } from "node:fs";
import { splitAction } from "../../src/reference/aws/actions.js";
import { copyCallOf } from "../../src/reference/calls/copies.js";
import { EXTRA_ARNS, EXTRA_RESOURCE_TYPES, lookUp } from "../../src/reference/corrections.js";
import type { PackedRow, PackedService } from "../../src/reference/aws/data.js";
import { CREATIONS, type ResourceType } from "../../src/reference/aws/types.js";
import { compareText, memoize, uniqueBy } from "../../src/support/collections.js";
import { dateOf, readData } from "./data-package.js";
import { sourceRowOf, tagFactsOf } from "./tag-facts.js";

interface RawAction {
  name: string;
  description: string;
  accessLevel: string;
  conditionKeys: string[];
  resourceTypes: { name: string; required: boolean; conditionKeys: string[] }[];
}

const typesOf = memoize((service: string) =>
  Object.values(
    readData(`data/resourceTypes/${service}`) as Record<string, { key: string; arn: string; conditionKeys?: string[] }>,
  ).map(({ key, arn, conditionKeys = [] }, index) => ({ name: key, arn, conditionKeys, service, index })),
);

/** Finds a resource type by name. Our corrections may name a type of another service, as `service:type`. */
function findType(service: string, name: string): ReturnType<typeof typesOf>[number] {
  const own = typesOf(service).find((type) => type.name.toLowerCase() === name.toLowerCase());
  if (!own && !name.includes(":")) throw new Error(`${service} has no resource type ${name}.`);
  return own ?? findType(...splitAction(name));
}

/** Stores each distinct value once. `add` returns the value's index in `values`. */
class Pool<T> {
  readonly values: T[] = [];
  private readonly indexes = new Map<string, number>();

  add(value: T): number {
    const key = JSON.stringify(value);
    if (!this.indexes.has(key)) this.indexes.set(key, this.values.push(value) - 1);
    return this.indexes.get(key) ?? 0;
  }
}

function pack(service: string, raw: readonly RawAction[]): PackedService {
  const [lists, shapes] = [new Pool<readonly string[]>(), new Pool<PackedRow[]>()];
  const actions = raw.flatMap(({ name, accessLevel, conditionKeys, resourceTypes }) => {
    const call = { id: `${service}:${name}`, name, accessLevels: accessLevel.split(", "), conditionKeys };
    const extras = lookUp(EXTRA_RESOURCE_TYPES, call.id).map((type) => ({
      name: type,
      required: false,
      conditionKeys: [],
    }));
    const rows = uniqueBy(
      [...resourceTypes, ...extras].map((row) => ({ ...row, type: findType(service, row.name) })),
      ({ type }) => type,
    );
    const facts = tagFactsOf(call, rows);
    const copyCall = copyCallOf(call);
    const shape = rows.flatMap((row, index): PackedRow[] => {
      const { type, required, conditionKeys: keys } = row;
      const { part = "acted-on", tagKey = "" } = facts.rows[index] ?? {};
      const own = [type.service, type.index, required, lists.add(keys), part, tagKey] as const;
      if (type.name !== copyCall?.type) return [own];
      const [source, { idPrefix }] = [sourceRowOf(call, row), copyCall];
      const ofSource = [lists.add(source.conditionKeys), source.part, source.tagKey ?? ""] as const;
      return [
        [...own, { side: "new", idPrefix }],
        [type.service, type.index, required, ...ofSource, { side: "source", idPrefix }],
      ];
    });
    return [
      lists.add(call.accessLevels),
      lists.add(conditionKeys),
      shapes.add(shape),
      CREATIONS.indexOf(facts.creates),
    ];
  });
  const types = typesOf(service).map(({ name, arn, conditionKeys }): ResourceType => {
    const arns = arn.split(/,\s*/);
    const allArns = [...arns, ...lookUp(EXTRA_ARNS, `${service}:${name}`)];
    const heads = allArns.map((template) => /^(?:[^:]*:){5}([^$*]*)/.exec(template)?.[1] ?? "");
    return {
      name,
      arns,
      allArns,
      heads,
      service: arns.length > 1 ? "" : (/^arn:[^:]*:([\w-]+):/.exec(arn)?.[1] ?? ""),
      conditionKeys,
    };
  });
  const keys = Object.values(
    readData(`data/conditionKeys/${service}`) as Record<string, { key: string; type: string }>,
  );
  return {
    names: raw.map(({ name }) => name).join(" "),
    actions,
    shapes: shapes.values,
    types,
    keys: keys.map(({ key, type }) => [key, type]),
    lists: lists.values,
  };
}

const services = readData("data/services") as string[];
const date = dateOf((readData("package") as { version: string }).version);
mkdirSync("dist/reference/descriptions", { recursive: true });
for (const service of services) {
  const raw = Object.values(readData(`data/actions/${service}`) as Record<string, RawAction>).sort((a, b) =>
    compareText(a.name.toLowerCase(), b.name.toLowerCase()),
  );
  const descriptions = Object.fromEntries(raw.map(({ name, description }) => [name, description]));
  writeFileSync(`dist/reference/${service}.json`, JSON.stringify(pack(service, raw)));
  writeFileSync(`dist/reference/descriptions/${service}.json`, JSON.stringify(descriptions));
}
writeFileSync("dist/reference/_index.json", JSON.stringify({ date, services }));
