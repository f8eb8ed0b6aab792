// Which resources must be made before which, so that a new reference closes no cycle. In doubt, a dependency is assumed.
import { itemsOf, membersOf, stringAt, valueAt, visit, type Member, type Node } from "../policy/tree.js";
import { collect, groupBy, memoize } from "../support/collections.js";

/** Returns what a resource refers to, or waits for. */
export type Dependencies = (address: string) => readonly string[];

/** Whether `from` is `to`, or depends on it through any number of steps. */
export function leadsTo(dependencies: Dependencies, from: string, to: string): boolean {
  const reached = new Set([from]);
  for (const address of reached) for (const next of dependencies(address)) reached.add(next);
  return reached.has(to);
}

function namesIn(root: Node | undefined): string[] {
  const names: string[] = [];
  if (!root) return names;
  visit(root, (node) => {
    if (node.kind === "string") names.push(...(node.written.match(/(?<=\$\{)\w+(?=[.}])/g) ?? []));
    const call = valueAt(node, "Ref") ?? valueAt(node, "Fn::GetAtt");
    names.push(...(stringAt(itemsOf(call)[0])?.split(".").slice(0, 1) ?? []));
  });
  return names;
}

/** The events that SAM writes into the resource that they name, which then depends on the function. */
const PUSHED_EVENTS = /^(S3|Api|HttpApi|Cognito)$/;

/** `isGenerated` says whether a framework makes a resource. It may then depend on any function, state machine or role. */
export function templateDependencies(
  resources: readonly Member[],
  globals: Node | undefined,
  isGenerated: (id: string) => boolean,
): Dependencies {
  const byId = new Map(resources.map(({ key, value }) => [key.written, value]));
  const typeOf = (id: string): string => stringAt(byId.get(id), "Type") ?? "";
  const workloads = [...byId.keys()].filter((id) => /::(Function|StateMachine|Role)$/.test(typeOf(id)));
  const pushed = collect(workloads, (id) =>
    membersOf(valueAt(byId.get(id), "Properties", "Events"))
      .filter(({ value }) => PUSHED_EVENTS.test(stringAt(value, "Type") ?? ""))
      .flatMap(({ value }) => namesIn(value).map((source) => ({ source, id }))),
  );
  const bySource = groupBy(pushed, ({ source }) => source);
  return memoize((id: string): string[] => {
    const resource = byId.get(id);
    if (!resource) return isGenerated(id) && !id.endsWith("LogGroup") ? [...workloads, FRAMEWORK_ROLE] : [];
    return [
      ...namesIn(valueAt(resource, "Properties")),
      ...collect(itemsOf(valueAt(resource, "DependsOn")), (item) => stringAt(item)),
      ...(typeOf(id).startsWith("AWS::Serverless::") ? namesIn(valueAt(globals, typeOf(id).split("::")[2] ?? "")) : []),
      ...(bySource.get(id) ?? []).map((event) => event.id),
    ];
  });
}

/** Stands for any role that the Serverless Framework makes. */
export const FRAMEWORK_ROLE = "(the framework's role)";
