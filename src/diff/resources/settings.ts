// Compares the settings outside any policy that decide who has access, such as a bucket's ACL or a route's authorizer.
import { asText, resourcesOf, valuesAt, type Resource } from "../../deployment/resources.js";
import { addressesOf } from "../../deployment/workloads.js";
import { isOpaque, membersOf, onlyWhen, stringAt, stringNode, valueAt, type Node } from "../../policy/tree.js";
import {
  ACCESS_SETTINGS,
  EVERYONE,
  type AccessSetting,
  type Scale,
} from "../../reference/resources/access-settings.js";
import { stepsToProperty } from "../../reference/resources/properties.js";
import { collect, groupBy, memoize, memoizeWeakly, unique, without } from "../../support/collections.js";
import { agree, code, codeList } from "../../support/phrases.js";
import type { Uncertainty } from "../changes.js";
import type { Context } from "../pairing.js";
import type { Side } from "../side.js";
import { counterpartsIn, declarationsOf, lineOf, type Counterparts, type Version } from "./counterparts.js";
import { compareValues, countsAlone, sayChange, sayValues, spell, type Direction } from "./values.js";

/** One setting of one resource, even if it is unset. */
interface Reading {
  readonly setting: AccessSetting;
  readonly resource: Resource;
  /** The resource that the setting is for: for an `aws_s3_bucket_acl`, the bucket. A value if the bucket is made elsewhere. */
  readonly owner: Resource | Node;
  /** Which route or entry of the resource it is, as in `POST /purge`. Empty for a setting of the whole resource. */
  readonly part: string;
  readonly isEntry: boolean;
  readonly values: readonly Node[];
}

const settingsOfType = memoize((type: string) => ACCESS_SETTINGS.filter(({ types }) => types.includes(type)));

/** The entries of a map, each named by its route, or else by its key. A map that is unknown is one entry. */
function entriesOf(map: Node, { route }: AccessSetting): { name: string; node: Node }[] {
  if (isOpaque(map)) return [{ name: "", node: map }];
  return collect(membersOf(map), ({ key, value }) =>
    valuesAt(onlyWhen(value, map.presence), []).flatMap((node) => {
      // An event that is no route has no authorizer.
      if (route && !/^(Http)?Api$/.test(stringAt(node, "Type") ?? "")) return [];
      const words = collect(route ?? [], (path) => stringAt(node, ...path.split(".")));
      return {
        name: route ? words.join(" ").replace(/^\w+/, (method) => method.toUpperCase()) || "$default" : key.written,
        node,
      };
    }),
  );
}

/** An empty list is kept as a value, since an operation's `security: []` lifts the API's. */
function valuesIn(entry: Node, steps: readonly string[]): Node[] {
  const whole = valueAt(entry, ...steps);
  const isEmpty = whole?.kind === "array" && whole.items.length === 0;
  return isEmpty ? [stringNode("[]", whole.span)] : valuesAt(entry, steps).map(asText);
}

function partsOf(resource: Resource, setting: AccessSetting): Pick<Reading, "part" | "values">[] {
  const [first = "", ...rest] = setting.path.split(".*");
  const deeper = (parts: { part: string; values: readonly Node[] }[], path: string): typeof parts =>
    collect(parts, ({ part, values }) =>
      collect(values, (map) => entriesOf(map, setting)).map(({ name, node }) => ({
        part: `${part} ${name}`.trim(),
        values: valuesIn(node, path.split(".").filter(Boolean)),
      })),
    );
  if (rest.length > 0) return rest.reduce(deeper, [{ part: "", values: resource.property(first) }]);
  const route = collect(setting.route ?? [], (path) => stringAt(resource.property(path)[0]));
  return [{ part: route.join(" "), values: resource.property(first) }];
}

/** The resource that a value names, even through a function, as in `join("", aws_s3_bucket.logs[*].id)`. */
function ownerNamedBy(value: Node, type: string, { deployment: { resources } }: Side): Resource | undefined {
  const [named] = resources.namedBy(value, type);
  if (named ?? !isOpaque(value)) return named;
  const [only, ...others] = addressesOf(value).map((address) => resources.at(address));
  return only?.type === type && others.length === 0 ? only : undefined;
}

const readingsIn = memoizeWeakly((side: Side): Reading[] =>
  collect(declarationsOf(side), (declaration) =>
    collect(settingsOfType(declaration.templateType), (setting) =>
      collect(resourcesOf(declaration), (resource) => {
        const { of, path, isAccountWide } = setting;
        const [named] = of ? resource.property(of.property) : [];
        const declared = of && named && ownerNamedBy(named, of.type, side);
        const owner = isAccountWide
          ? stringNode(resource.templateType, resource.span)
          : (declared ?? named ?? resource);
        // A block that is deployed in fewer cases than its bucket is unset in the others.
        const when = owner === resource ? [] : without(resource.presence, declared?.presence ?? []);
        return partsOf(resource, setting).map(({ part, values }): Reading => {
          const own = values.filter((value) => stringAt(value) !== "").map((value) => onlyWhen(value, when));
          return { setting, resource, owner, part, isEntry: path.includes("*"), values: own };
        });
      }),
    ),
  ),
);

/** The values of all the settings, for finding the variables that they depend on. */
export function settingValuesIn(side: Side): Node[] {
  return collect(readingsIn(side), ({ values }) => values);
}

interface Difference {
  readonly reading: Reading;
  readonly version: Version;
  /** What became of the setting, as in "changed from `true` to `false`". */
  readonly change: string;
  readonly direction: Direction;
  /** Set if the setting's bucket or route is in only one version. A removed route is `unguarded` if an open one takes its calls. */
  readonly state?: "new" | "removed" | "unguarded";
}

class Settings {
  private readonly counterparts: Counterparts;

  constructor(private readonly context: Context) {
    this.counterparts = counterpartsIn(context);
  }

  differences(): Difference[] {
    const [old, now] = [this.byKey("old"), this.byKey("now")];
    return collect(unique([...now.keys(), ...old.keys()]), (key) =>
      this.compare(old.get(key) ?? [], now.get(key) ?? []),
    );
  }

  private byKey(version: Version): Map<string, Reading[]> {
    const side = this.context[version];
    return groupBy(readingsIn(side), ({ owner, part, isEntry, setting }) => {
      const key =
        "kind" in owner
          ? side.identities.ofNode({ ...owner, presence: undefined })
          : this.counterparts.keyOf(owner, version);
      return JSON.stringify([key, (isEntry || setting.route !== undefined) && part, setting.id]);
    });
  }

  private isSetAnywhere(id: string, version: Version): boolean {
    return readingsIn(this.context[version]).some(({ setting, values }) => setting.id === id && values.length > 0);
  }

  private scaleOf({ scale, inherits }: AccessSetting, version: Version): Scale {
    return inherits === undefined || this.isSetAnywhere(inherits, version) ? scale : { ...scale, unset: [EVERYONE] };
  }

  /** Whether the calls of a protected route that is removed may now reach a route that takes any path and lets everyone in. */
  private fallsToOpenRoute({ setting, values }: Reading): boolean {
    const isOpen = (own: readonly Node[], version: Version): boolean =>
      countsAlone(own, setting.scale, this.context[version]);
    if (!setting.route || setting.scale.countsAlone !== "everyone" || values.length === 0 || isOpen(values, "old"))
      return false;
    return readingsIn(this.context.now).some(
      (other) => other.setting === setting && /^\$default$|\{\w+\+\}/.test(other.part) && isOpen(other.values, "now"),
    );
  }

  private compare(old: readonly Reading[], now: readonly Reading[]): Difference | undefined {
    const isSet = ({ values }: Reading): boolean => values.length > 0;
    const reading = now.find(isSet) ?? now[0] ?? old.find(isSet) ?? old[0];
    if (!reading) return undefined;
    const { owner, setting, isEntry, part } = reading;
    const version = now.length > 0 ? "now" : "old";
    const values = { old: collect(old, (each) => each.values), now: collect(now, (each) => each.values) };
    const isOneSided = old.length === 0 || now.length === 0;
    if (isOneSided && !this.counterparts.isVersions) return undefined;
    // A route with another method or path is another route, though the same resource makes it.
    if (isOneSided && (isEntry || setting.route || !("kind" in owner || this.counterparts.of(owner)))) {
      if (version === "old" && this.fallsToOpenRoute(reading))
        return { reading, version, change: sayValues(values.old), direction: "gives", state: "unguarded" };
      // A browser sends no credentials with a CORS preflight request, so that route is always open.
      if (/^OPTIONS\b/i.test(part) || !countsAlone(values[version], setting.scale, this.context[version]))
        return undefined;
      if (setting.isOftenOpen && !this.isSetAnywhere(setting.id, "old")) return undefined;
      const change = sayValues(values[version]);
      return version === "now"
        ? { reading, version, change, direction: "gives", state: "new" }
        : { reading, version, change, direction: "takes", state: "removed" };
    }
    if (values.old.length + values.now.length === 0) return undefined;
    const scales = { old: this.scaleOf(setting, "old"), now: this.scaleOf(setting, "now") };
    const result = compareValues(values, scales, this.context);
    if (!result) return undefined;
    // A setting that went with a resource of its own is placed there, and not at the bucket that is left.
    const removed = now.some(isSet) ? undefined : old.find((each) => isSet(each) && each.owner !== each.resource);
    const place: Pick<Difference, "reading" | "version"> = removed
      ? { reading: removed, version: "old" }
      : { reading, version };
    return { ...place, change: sayChange(values.old, values.now), ...result };
  }
}

function nameOf({ resource, setting, values }: Reading): string {
  // An OpenAPI document that is unknown as a whole stands for each setting in it.
  const body = values.some(isOpaque) ? /^\w*Body\b/.exec(setting.path)?.[0] : undefined;
  if (body) return stepsToProperty(resource.templateType, body).join();
  const steps = stepsToProperty(resource.templateType, setting.path.replace(/^.*\*\.(Properties\.)?|\.\*$/, ""));
  return steps
    .slice(-2)
    .join(".")
    .replace(/^PublicAccessBlockConfiguration\./, "");
}

function uncertaintyOf(group: readonly [Difference, ...Difference[]], context: Context): Uncertainty {
  const [{ reading, version, change, direction, state }] = group;
  const { resource, owner, part, setting, values } = reading;
  const names = unique(group.map((each) => nameOf(each.reading)));
  const isOwnName = resource.templateType.startsWith("Serverless::");
  const subject = isOwnName ? code(part) : part ? `${code(part)} in ${code(resource.address)}` : code(resource.address);
  const ownerName = "kind" in owner ? spell(owner) : owner.address;
  const target = setting.of ? `, for ${code(ownerName)},` : "";
  const fate =
    state === "unguarded" ? "removed, so its calls may reach an open catch-all route. It came" : `${state ?? ""},`;
  const what = state
    ? `${subject}${target} is ${fate} with ${codeList(names)} ${change === "unset" ? change : `set to ${change}`}`
    : `${codeList(names)} of ${subject}${target} ${change}`;
  return {
    ...lineOf(resource, values[0], context[version]),
    cause: `${what}. ${agree(names, "It decides", "They decide")} ${setting.decides}.`,
    direction,
    isOpening: direction === "gives",
    topic: `${names.join()} ${direction ?? ""}`,
  };
}

export function compareSettings(context: Context): Uncertainty[] {
  const groups = groupBy(new Settings(context).differences(), ({ reading, change, direction, state }) =>
    JSON.stringify([reading.resource.address, reading.part, reading.setting.decides, change, direction, state]),
  );
  return [...groups.values()].map((group) => uncertaintyOf(group, context));
}
