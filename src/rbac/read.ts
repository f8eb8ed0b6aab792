// Reads Kubernetes roles and bindings from manifests, `List` objects and Helm templates.
import { itemsOf, membersOf, stringAt, valueAt, type Node } from "../policy/tree.js";
import { attempt, SyntaxFault } from "../readers/syntax/fault.js";
import { parseYaml } from "../readers/syntax/yaml.js";
import { causeOf } from "../support/errors.js";
import { positionOf, textAt, type Source } from "../support/source.js";

const ACTION = /\{\{-?\s*(\/\*.*?\*\/|.*?)\s*-?\}\}/gs;
const CONTROL = /^(\/\*|(if|else|end|range|with|define|block|break|continue)\b|\$\w*\s*:?=)/;
/** Helm's `| quote` and `| squote`, which are dropped because they do not change a value. */
const QUOTING = /\s*\|\s*s?quote$/;
const TOKEN = /__expression(\d+)__/g;

interface Masked {
  readonly text: string;
  /** Turns the placeholders in a parsed value back into the `{{ ... }}` expressions that they replaced. */
  readonly restore: (value: string) => string;
  /** The expressions that fill a whole line, such as `{{ toYaml .Values.rules }}`. Each may produce any number of entries. */
  readonly blocks: readonly { readonly line: number; readonly expression: string }[];
}

/** Makes a Helm template parse as YAML, on the same lines: expressions become placeholders, and `if` or `end` is removed. */
function maskTemplate(template: string): Masked {
  const expressions: string[] = [];
  const tokenized = template.replace(ACTION, (action, body: string) => {
    const breaks = "\n".repeat(action.split("\n").length - 1);
    return CONTROL.test(body)
      ? breaks
      : `__expression${expressions.push(`{{ ${body.replace(QUOTING, "").replace(/\s+/g, " ")} }}`) - 1}__${breaks}`;
  });
  const restore = (value: string): string =>
    value.replace(TOKEN, (token, index: string) => expressions[Number(index)] ?? token);
  const blocks: { line: number; expression: string }[] = [];
  const lines = tokenized.split("\n").map((line, index) => {
    if (line.trim() === "" || line.replace(TOKEN, "").trim() !== "") return line;
    blocks.push({ line: index + 1, expression: restore(line.trim()) });
    return "";
  });
  return { text: lines.join("\n"), restore, blocks };
}

/** Finds each `if`, `else`, `range` and `with` in a Helm template, except any that mentions labels or annotations. */
export function controlsIn(template: string): { text: string; index: number }[] {
  return [...template.matchAll(ACTION)].flatMap(({ 1: body = "", index }) =>
    /^(if|else|range|with)\b/.test(body) && !/label|annotation/i.test(body)
      ? { text: body.replace(/\s+/g, " "), index }
      : [],
  );
}

export function isTemplated(value: string): boolean {
  return value.includes("{{");
}

export interface RbacRule {
  readonly file: string;
  readonly line: number;
  readonly apiGroups: readonly string[];
  readonly resources: readonly string[];
  readonly resourceNames: readonly string[];
  readonly nonResourceURLs: readonly string[];
  readonly verbs: readonly string[];
}

export interface Role {
  readonly file: string;
  readonly line: number;
  readonly name: string;
  /** Undefined for a `ClusterRole`. */
  readonly namespace: string | undefined;
  readonly rules: readonly RbacRule[];
  /** The text of each Helm expression or `aggregationRule` that gives the role rules which the file does not show. */
  readonly unseen: readonly string[];
  /** The role's `aggregate-to-...` labels, through which other roles inherit this role's rules. */
  readonly aggregatedInto: readonly string[];
}

export interface Binding {
  /** Undefined for a `ClusterRoleBinding`. */
  readonly namespace: string | undefined;
  readonly role: string;
  readonly isClusterRole: boolean;
  readonly at: { readonly file: string; readonly line: number };
  readonly subjects: readonly { readonly name: string; readonly label: string }[];
}

export interface Manifests {
  readonly roles: Role[];
  readonly bindings: Binding[];
  readonly faults: { readonly file: string; readonly line: number; readonly message: string }[];
}

/** Stands for the namespace of a manifest that names none, which is chosen only when the manifest is applied. */
export const DEFAULT_NAMESPACE = "(as applied)";

/** The values under every key called `name`. A key can repeat, since both branches of a Helm `if` are kept. */
function valuesOf(node: Node | undefined, name: string): Node[] {
  return membersOf(node).flatMap(({ key, value }) => (key.written === name ? itemsOf(value) : []));
}

class DocumentReader {
  constructor(
    private readonly manifests: Manifests,
    private readonly masked: Masked,
    private readonly document: Source,
    private readonly firstLine: number,
  ) {}

  read(node: Node): void {
    const kind = this.strings(node, "kind").join(" ");
    if (node.kind === "array" || kind.endsWith("List")) {
      for (const item of node.kind === "array" ? node.items : valuesOf(node, "items")) this.read(item);
      return;
    }
    // API groups other than RBAC also have a kind called `Role`, so `apiVersion` is checked too.
    if (!/rbac|^$|\{\{/.test(this.strings(node, "apiVersion").join()) || !/Role|\{\{/.test(kind)) return;
    const metadata = valueAt(node, "metadata");
    const namespace = /^Role(Binding)?$/.test(kind)
      ? (this.strings(metadata, "namespace")[0] ?? DEFAULT_NAMESPACE)
      : undefined;
    if (valueAt(node, "roleRef")) this.readBinding(node, namespace);
    else if (/Role(?!Binding)/.test(kind) || valueAt(node, "rules"))
      this.readRole(node, this.strings(metadata, "name")[0] ?? "(unnamed)", namespace);
  }

  private strings(node: Node | undefined, name: string): string[] {
    return valuesOf(node, name).flatMap((item) => (item.kind === "string" ? [this.masked.restore(item.written)] : []));
  }

  private lineOf(offset: number): number {
    return this.firstLine + positionOf(this.document, offset).line - 1;
  }

  /** The whole-line Helm expressions that stand under the key `name`, before the object's next key. */
  private blocksUnder(node: Node, name: string): string[] {
    const members = membersOf(node);
    const index = members.findIndex(({ key }) => key.written === name);
    const from = members[index]?.key.span.start;
    if (from === undefined) return [];
    const to = members[index + 1]?.key.span.start ?? this.document.text.length;
    return this.masked.blocks
      .filter(({ line }) => line > this.lineOf(from) && line < this.lineOf(to))
      .map(({ expression }) => expression);
  }

  private readRole(node: Node, name: string, namespace: string | undefined): void {
    const rules = valuesOf(node, "rules")
      .filter((rule) => rule.kind === "object")
      .map((rule): RbacRule => {
        const list = (key: string): string[] => {
          const written = this.strings(rule, key);
          return written.length > 0 ? written : this.blocksUnder(rule, key).slice(0, 1);
        };
        return {
          file: this.document.path,
          line: this.lineOf(rule.span.start),
          apiGroups: list("apiGroups"),
          resources: list("resources"),
          resourceNames: list("resourceNames"),
          nonResourceURLs: list("nonResourceURLs"),
          verbs: list("verbs"),
        };
      });
    const aggregation = valueAt(node, "aggregationRule")?.span;
    const aggregated = aggregation
      ? [this.masked.restore(this.document.text.slice(aggregation.start, aggregation.end)).replace(/\s+/g, " ")]
      : [];
    // An `aggregate-to-...` label adds this role's rules to another role, which may be built in, such as `admin`.
    const aggregatedInto = membersOf(valueAt(node, "metadata", "labels"))
      .filter(({ key }) => key.written.includes("aggregate-to-"))
      .map(({ key, value }) => `${key.written}: ${this.masked.restore(textAt(value.span)).replace(/["']/g, "")}`);
    this.manifests.roles.push({
      aggregatedInto,
      file: this.document.path,
      line: this.lineOf(node.span.start),
      name,
      namespace,
      rules,
      unseen: [...this.strings(node, "rules"), ...this.blocksUnder(node, "rules"), ...aggregated],
    });
  }

  private readBinding(node: Node, namespace: string | undefined): void {
    const subjects = valuesOf(node, "subjects")
      .filter((subject) => subject.kind === "object")
      .map((subject) => {
        const [kind = "Subject", name = ""] = [stringAt(subject, "kind"), this.strings(subject, "name")[0]];
        const home =
          kind === "ServiceAccount"
            ? (this.strings(subject, "namespace")[0] ?? namespace ?? DEFAULT_NAMESPACE)
            : DEFAULT_NAMESPACE;
        return { name, label: `${this.masked.restore(kind)} ${home === DEFAULT_NAMESPACE ? "" : `${home}/`}${name}` };
      });
    const expressions = [...this.strings(node, "subjects"), ...this.blocksUnder(node, "subjects")];
    const unseen = expressions.map((expression) => ({ name: expression, label: expression }));
    const reference = valueAt(node, "roleRef");
    const [role = ""] = this.strings(reference, "name");
    const isClusterRole = this.strings(reference, "kind").join() !== "Role";
    const at = { file: this.document.path, line: this.lineOf(node.span.start) };
    this.manifests.bindings.push({ namespace, role, isClusterRole, at, subjects: [...subjects, ...unseen] });
  }
}

function readFile(manifests: Manifests, { path, text }: Source): void {
  const masked = /^\s*\{\s*"/.test(text) ? { text, restore: String, blocks: [] } : maskTemplate(text);
  let firstLine = 1;
  // Each YAML document is parsed separately, so that a syntax error in one with no role, such as a Deployment, is harmless.
  for (const part of masked.text.split(/^(?=---)/m)) {
    const document = { path, text: part };
    const roots = /\bRole|ClusterRole|roleRef/.test(masked.restore(part)) ? attempt(() => parseYaml(document)) : [];
    if (roots instanceof SyntaxFault) {
      const line = firstLine + positionOf(document, roots.span.start).line - 1;
      manifests.faults.push({ file: path, line, message: `${path}:${line}: ${roots.message}` });
    } else for (const root of roots) new DocumentReader(manifests, masked, document, firstLine).read(root);
    firstLine += part.split("\n").length - 1;
  }
}

export function readManifests(sources: readonly Source[]): Manifests {
  const manifests: Manifests = { roles: [], bindings: [], faults: [] };
  for (const source of sources) {
    try {
      readFile(manifests, source);
    } catch (error) {
      manifests.faults.push({ file: source.path, line: 1, message: `${source.path}: ${causeOf(error)}` });
    }
  }
  return manifests;
}
