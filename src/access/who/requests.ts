// Turns the actions and resources that a user asks about into a set of requests.
import { shortNamesOf } from "../../deployment/picking.js";
import { resourcesOf } from "../../deployment/resources.js";
import { maskPlaceholders, plainText } from "../../policy/text.js";
import { actionsMatching } from "../../reference/aws/actions.js";
import type { Action } from "../../reference/aws/types.js";
import { suggestActions } from "../../reference/names/suggestions.js";
import { collect, memoizeWeakly, unique } from "../../support/collections.js";
import { code, codeList } from "../../support/phrases.js";
import { didYouMean } from "../../support/spelling.js";
import { hasWildcard, matches } from "../../support/wildcard.js";
import { PARTITION } from "../can/marks.js";
import { splitFields } from "../resources/arn.js";
import type { Actor } from "./actors.js";
import type { Inventory, Owned } from "./inventory.js";
import { inPartition, patternsFor, patternsWithin } from "./patterns.js";
import type { Unit } from "./unit.js";

/** A pattern of ARNs. With `own`, it is the ARN of a resource in the paths, and stands for what is in that resource too. */
export interface AskedResource {
  readonly pattern: string;
  readonly own?: Owned | undefined;
}

/** A set of requests: each of the actions, on each of the resources that it can take. */
export interface Requests {
  readonly actions: readonly Action[];
  readonly resources: readonly AskedResource[];
}

/** The partitions that a unit's `Allow` statements name, or else the usual one. */
const partitionsOf = memoizeWeakly(({ policies }: Unit): string[] => {
  const entries = collect(policies, ({ statements }) =>
    collect(statements, ({ effect, resources }) => (effect === "Allow" ? resources?.values : undefined)),
  );
  const named = unique(collect(entries, ({ masked }) => /^arn:(aws[a-z-]*):/.exec(masked)?.[1]));
  return named.length > 0 ? named : [PARTITION];
});

function formsOf(action: Action, { pattern, own }: AskedResource): string[] {
  if (!own) return patternsFor(action, pattern);
  return own.resource ? patternsWithin(action, own.resource, pattern) : [pattern];
}

/** The parts of the asked resource that the action takes. Where the question leaves the partition open, it is the actor's. */
export function patternsOf(action: Action, asked: AskedResource, { unit }: Actor): string[] {
  const isOpen = asked.own !== undefined || !/^arn:[a-z-]+:/.test(asked.pattern);
  const forms = formsOf(action, asked);
  return isOpen
    ? unique(collect(partitionsOf(unit), (partition) => forms.map((form) => inPartition(form, partition))))
    : forms;
}

export function takes(action: Action, asked: AskedResource): boolean {
  return formsOf(action, asked).length > 0;
}

/** The actions that take any of the resources. One whose ARNs may be of any service, as a backup's may, needs a wider pattern. */
export function actionsOn(resources: readonly AskedResource[], among = actionsMatching("*")): Action[] {
  const isNear = ({ targets }: Action, { pattern, own }: AskedResource): boolean => {
    const service = own?.resource?.type.split(":")[0] ?? splitFields(pattern).service;
    return (
      hasWildcard(service) || targets.some(({ type }) => type.allArns.some((arn) => arn.includes(`}:${service}:`)))
    );
  };
  return among.filter((action) => resources.some((asked) => isNear(action, asked) && takes(action, asked)));
}

export function isAddress(written: string): boolean {
  return written !== "*" && !written.startsWith("arn:");
}

/** What is wrong with an action or a pattern of actions, if anything. */
export function mistakeInAction(written: string): string | undefined {
  if (written === "*" || actionsMatching(written).length > 0) return undefined;
  const { names } = suggestActions(written);
  const hint = names.length > 0 ? ` Did you mean ${codeList(names, 3, "or")}?` : "";
  return `${code(written)} names no action in AWS's reference.${hint}`;
}

export function mistakeInArn(written: string): string | undefined {
  const isWhole = isAddress(written) || /^\*$|^arn:([^:]*:){4}.|^arn:.*\*$/.test(written);
  return isWhole ? undefined : `${code(written)} is not a whole ARN, which has six fields.`;
}

/** Says so if no request has this action and any of these resources, since a question about none would always pass. */
export function mismatchOf(
  written: string,
  resources: readonly AskedResource[],
  shown: readonly string[],
): string | undefined {
  const actions = actionsMatching(written);
  if (actions.some((action) => resources.some((asked) => takes(action, asked)))) return undefined;
  const formats = unique(
    collect(actions, ({ targets }) =>
      targets.map(({ type }) => (type.arns[0] ?? "").replace("${Partition}", PARTITION)),
    ),
  );
  const what = formats.length > 0 ? codeList(formats, 4, "or") : "only `*`";
  return `${code(written)} is never called on ${codeList(shown, 4, "or")}. It takes ${what}.`;
}

/** The resources that an ARN, a pattern or an address stands for. A module's or a nested stack's address stands for all in it. */
export function resourcesNamed(inventory: Inventory, written: string): AskedResource[] {
  const { units, names } = inventory;
  if (!isAddress(written))
    return [{ pattern: units[0] ? names.spell(maskPlaceholders(plainText(written)), units[0]) : written }];
  const plain = written.replace(/\[[^\]]*\]/g, "");
  const tests: ((address: string, pattern: string) => boolean)[] = [
    (address, pattern) => matches(pattern, address),
    (address, pattern) => [".", "/", "["].some((step) => address.startsWith(pattern + step)),
    (address, pattern) => shortNamesOf(address).some((name) => matches(pattern, name)),
  ];
  for (const test of tests) {
    const found = collect(units, (unit) => {
      // Evaluating a resource is slow, so its declaration must fit first.
      const likely = unit.deployment.resources.declarations.filter(({ address }) =>
        test(address.replace(/\[[^\]]*\]/g, ""), plain),
      );
      const own = collect(likely, resourcesOf).filter(({ address }) => plain === written || test(address, written));
      return own.map((resource) => inventory.ownedFor(unit, resource)).filter(({ arn }) => arn.startsWith("arn:"));
    });
    if (found.length > 0) return found.map((own) => ({ pattern: own.arn, own }));
  }
  return [];
}

export function noSuchResource({ units }: Inventory, written: string): string {
  const addresses = collect(units, ({ deployment }) => deployment.resources.declarations.map(({ address }) => address));
  const isDeclared = addresses.includes(written);
  const hint =
    (!isDeclared && didYouMean(written, addresses)) || " Give its ARN, or a pattern such as `arn:aws:s3:::NAME/*`.";
  return isDeclared
    ? `${code(written)} is never deployed, or has no ARN that policy-lint knows.${hint}`
    : `No resource in the files has the address ${code(written)}.${hint}`;
}
