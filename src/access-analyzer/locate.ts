// AWS's findings, placed in the user's file by following their paths through our own tree.
import type { Policy, Statement } from "../policy/model.js";
import { isKnown } from "../policy/text.js";
import { isOpaque, membersOf, type Node } from "../policy/tree.js";
import type { AwsFinding, PathStep } from "./client.js";
import { isAboutKnownText } from "./codes.js";
import { sentName } from "./request.js";

export interface Placed extends AwsFinding {
  readonly policy: Policy;
  /** The element of each location; the document if there is none. */
  readonly nodes: readonly [Node, ...Node[]];
  readonly statement: Statement | undefined;
  /** The member names on the way there, in lower case. */
  readonly names: readonly string[];
}

/** Every node on the path, and the names of the members passed. */
function walk(document: Node, path: readonly PathStep[]): { nodes: Node[]; keys: Node[] } {
  const [nodes, keys]: [Node[], Node[]] = [[document], []];
  for (const { index, key, value } of path) {
    const node = nodes.at(-1);
    const member = membersOf(node).findLast((candidate) => sentName(candidate) === (key ?? value));
    // AWS may count a bare value as the first of a list.
    const next =
      index === undefined
        ? key === undefined
          ? member?.value
          : member?.key
        : node?.kind === "array"
          ? node.items[index]
          : node;
    if (!next) break;
    nodes.push(next);
    if (member) keys.push(member.key);
  }
  return { nodes, keys };
}

/** Undefined for a complaint about a stand-in. */
export function locate(finding: AwsFinding, policy: Policy): Placed | undefined {
  const walks = finding.paths.map((path) => walk(policy.document, path));
  const [first = policy.document, ...rest] = walks.flatMap(({ nodes }) => nodes.at(-1) ?? []);
  const isStandIn = (node: Node): boolean =>
    node.kind === "string" && !isKnown(node) && (node.masked.length === 1 || !isAboutKnownText(finding.issueCode));
  const keys = walks.flatMap((each) => each.keys);
  const isFromCaller = policy.openStatements.some((span) => walks[0]?.nodes.some((node) => node.span === span));
  if ([first, ...rest].some(isStandIn) || keys.some(isOpaque) || (isFromCaller && !isAboutKnownText(finding.issueCode)))
    return undefined;
  return {
    ...finding,
    policy,
    nodes: [first, ...rest],
    statement: policy.statements.find(({ node }) => walks[0]?.nodes.includes(node)),
    names: keys.flatMap((key) => (key.kind === "string" ? [key.masked.toLowerCase()] : [])),
  };
}
