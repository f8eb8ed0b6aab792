import { constant, fromText, operation, STEPS, type Derivation } from "../../policy/derivation.js";
import { derivationOf } from "../../policy/derive.js";
import { membersOf, valueAt, type Node } from "../../policy/tree.js";
import { collect, memoize, once } from "../../support/collections.js";
import { UNKNOWN } from "../../support/masks.js";
import { withVariables } from "../filled-in.js";

/** Matches a framework variable such as `${self:custom.x}`, which looks like an IAM policy variable. They may be nested. */
const VARIABLE =
  /(\$\{(?:(?:self|opt|env|sls|param|ssm|cf|git|output)[:.(]|file\(|s3:[^/}]+\/|aws:(?:region|accountId|partition)\b)(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})/;
/** Matches one source within a variable. `${env:A, self:custom.b}` has two, of which the second is the fallback. */
const SOURCE = /\b(?:(self|param|env):|file\(([^)]*)\):?)([^\s,}]*)/g;

function within(parent: Derivation, keys: readonly string[]): Derivation {
  return keys.reduce(
    (whole, key) => operation(STEPS.index, whole, key.includes(UNKNOWN) ? { how: "a key" } : constant(key)),
    parent,
  );
}

/** The derivation of the value at a `self:` path. Where a key is unknown, the value may come from any member there. */
function partAt(node: Node | undefined, keys: readonly string[]): Derivation {
  const [key, ...rest] = keys;
  if (key === undefined || node?.kind !== "object") return within(derivationOf(node), keys);
  if (!key.includes(UNKNOWN)) return partAt(valueAt(node, key), rest);
  return operation(
    STEPS.object,
    ...node.members.map((each) => operation(STEPS.member, derivationOf(each.key), partAt(each.value, rest))),
  );
}

function sourceOf(root: Node | undefined, [, kind, file = "", path = ""]: RegExpExecArray): Derivation {
  const keys = path.split(".").filter(Boolean);
  if (kind === "self") return partAt(root, keys);
  if (kind === "env") return operation(STEPS.environment, constant(path));
  if (kind !== "param")
    return within(operation(STEPS.file, file.includes(UNKNOWN) ? { how: file } : constant(file)), keys);
  const byStage = collect(["params", "stages"], (section) => membersOf(valueAt(root, section)));
  return operation(
    STEPS.object,
    ...collect(byStage, ({ key, value }) => {
      const own = valueAt(value, "params", path) ?? valueAt(value, path);
      return own && operation(STEPS.member, derivationOf(key), derivationOf(own));
    }),
  );
}

/** Turns each framework variable in a file into an unknown, whose derivation lets a comparison see when its sources change. */
export function withFrameworkVariables(written: Node): Node {
  const derive = memoize((source: string): Derivation => {
    const from = once((): Derivation[] => {
      const parts = source.slice("${".length, -1).split(VARIABLE);
      const own = parts.map((part, index) => (index % 2 === 1 ? UNKNOWN : part)).join("");
      const nested = parts.filter((_, index) => index % 2 === 1);
      return [...[...own.matchAll(SOURCE)].map((match) => sourceOf(root, match)), ...nested.map(derive)];
    });
    return { ...fromText(source), from: () => from() ?? [] };
  });
  const root: Node = withVariables(written, VARIABLE, derive);
  return root;
}
