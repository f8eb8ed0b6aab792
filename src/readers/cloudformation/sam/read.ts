// Reads what SAM's translation holds beyond plain resources: generated roles, the policies of APIs, and what was not understood.
import { everyItem } from "../../../policy/branches.js";
import { operation, under } from "../../../policy/derivation.js";
import { derivationOf } from "../../../policy/derive.js";
import type { Policy, Syntax } from "../../../policy/model.js";
import { both } from "../../../policy/presence.js";
import { treeAt } from "../../../policy/supplied.js";
import { itemsOf, stringAt, valueAt, type Node } from "../../../policy/tree.js";
import { groupBy } from "../../../support/collections.js";
import { code } from "../../../support/phrases.js";
import { addDocument, findIn } from "../../documents.js";
import type { Collector } from "../../reader.js";
import { documentAround } from "../../statements.js";
import { ResourceReading } from "../reading.js";
import type { Stack } from "../stack.js";
import { documentOf } from "./drafts.js";
import { isSamType } from "./index.js";
import { readRole } from "./roles.js";
import type { Translation } from "./translation.js";

const BLIND_SPOTS = {
  "resource policies": { kind: "permission", services: ["execute-api", "lambda"] },
  grants: { kind: "unread", direction: "gives" },
  anything: { kind: "unread" },
} as const;

const API_POLICY = { kind: "resource", sizeLimit: null } as const;

/**
 * Reads each `CustomStatements` once, as a policy named after the resource that it is typed in, or `Globals`. Returns the policies
 * by each of their statements as typed, since merging `Globals` joins the lists of statements.
 */
function readCustomStatements(into: Collector, stack: Stack, sam: Translation, syntax: Syntax): Map<Node, Policy[]> {
  const globals = {
    name: "Globals",
    alias: "Globals",
    node: valueAt(stack.root, "Globals"),
    resolver: stack.resolver,
    presence: [],
  };
  const owners = sam.declared
    .filter(({ type }) => isSamType(type))
    .map(({ key, properties, resolver, presence }) => {
      return { name: key.written, alias: (key.formula ?? key).written, node: properties, resolver, presence };
    });
  const byStatement = new Map<Node, Policy[]>();
  for (const { name, alias, node: root, resolver, presence } of [globals, ...owners]) {
    if (!presence) continue;
    for (const { node } of findIn(root, (_, path) => path.at(-1) === "CustomStatements")) {
      const statements = resolver.resolve(node);
      const origin = { name: stack.nameOf(name), aliases: [alias], presence: both(stack.context.presence, presence) };
      const policies = addDocument(into, statements && documentAround(statements), {
        ...API_POLICY,
        syntax,
        ...origin,
      });
      for (const item of itemsOf(node)) byStatement.set(item, [...(byStatement.get(item) ?? []), ...policies]);
    }
  }
  return byStatement;
}

/** Puts together each REST API's policy, from the user's `CustomStatements` and the statements that SAM writes. */
function readApiPolicies(into: Collector, stack: Stack, sam: Translation, syntax: Syntax): void {
  const typed = readCustomStatements(into, stack, sam, syntax);
  const parts = [
    ...sam.customStatements.map(({ api, node }) => ({
      api,
      policies: itemsOf(node).flatMap((item) => typed.get(item) ?? []),
    })),
    ...sam.apiStatements.map(({ api, owner, statements, span, supplier, presence }) => {
      const document = presence && owner.resolver.resolve(treeAt(documentOf(statements), span));
      const origin = { name: stack.nameOf(api), syntax, supplier, presence: both(stack.context.presence, presence) };
      return { api, policies: addDocument(into, document, { ...API_POLICY, ...origin }) };
    }),
  ];
  for (const [id, own] of groupBy(parts, ({ api }) => api)) {
    const [api, name] = [sam.resources.get(id), stack.nameOf(id)];
    if (!api?.presence) continue;
    const policies = [...new Set(own.flatMap((each) => each.policies))];
    into.deployment.addResourcePolicy({ name, type: api.type, span: api.span, subjects: [], policies });
    into.deployment.addPlacement({
      name,
      policies,
      presence: both(stack.context.presence, api.presence),
      isInline: false,
    });
  }
}

/** Reads the role if `reading` is of one that SAM generates, and says whether it was. */
export function readSamRole(reading: ResourceReading, stack: Stack, syntax: Syntax): boolean {
  const { into, resource, presence } = reading;
  const { key, resolver, supplier } = resource.declared;
  const role = supplier && stack.sam?.roles.get(key.written);
  if (!role) return false;
  const holder = stack.sam?.resources.get(role.holder)?.key ?? key;
  const named = { ...resource, name: stack.nameOf(role.holder), alias: (holder.formula ?? holder).written };
  readRole(new ResourceReading(into, named, presence, syntax), resource.name, role, resolver);
  return true;
}

export function readSam(into: Collector, stack: Stack, syntax: Syntax): void {
  const { sam, context } = stack;
  if (!sam) return;
  readApiPolicies(into, stack, sam, syntax);
  for (const { owner, node } of sam.ignored.filter((each) => each.owner.presence)) {
    const documents = everyItem(owner.resolver.resolve(node)).filter(({ kind }) => kind === "object");
    into.undeployed.push(...documents.map(({ span }) => span));
  }
  for (const { owner, node, span, supplier } of sam.undecided.filter((each) => each.presence)) {
    const cause = `what SAM makes of ${code(stringAt(node) ?? "a value")} in the ${code(supplier.name)} of ${code(stack.nameOf(owner.key.written))}`;
    into.deployment.addBlindSpot({
      kind: "permission",
      cause,
      span,
      services: [],
      derivation: () => derivationOf(node),
    });
  }
  for (const { owner, node, span, presence, reason, mayHold } of sam.unread) {
    if (!presence) continue;
    const name = stack.nameOf(owner.key.written);
    into.unread.push({ span, reason });
    into.deployment.addBlindSpot({
      cause: reason,
      span,
      ...BLIND_SPOTS[mayHold],
      derivation: () =>
        under(
          both(context.presence, presence),
          operation("unread", { how: "owner", address: name }, derivationOf(owner.resolver.resolve(node))),
        ),
    });
  }
}
