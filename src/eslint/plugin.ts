// The ESLint plugin: a language for policy files, an ESLint rule for each policy-lint rule, and a recommended config.
import path from "node:path";
import { pathToFileURL } from "node:url";
import type { ESLint, Linter } from "eslint";
import type { Finding } from "../../rules/finding.js";
import { RULES } from "../../rules/index.js";
import type { Rule } from "../../rules/rule.js";
import { editor } from "../fix/preview.js";
import { brokenExpectations } from "../lint/expect/index.js";
import { messageOf, wordingOf } from "../lint/findings.js";
import { conclude } from "../lint/outcome.js";
import { resolveSettings } from "../lint/settings.js";
import { POLICY_EXTENSIONS } from "../readers/formats.js";
import { cached } from "../support/collections.js";
import { InputError } from "../support/errors.js";
import { packageVersion, rulePagePath } from "../support/package.js";
import { withTexts } from "../tree/tree.js";
import { inputFor } from "../workspace/discover.js";
import { failuresOf, loadFiles } from "../workspace/load.js";

interface Position {
  line: number;
  column: number;
}

interface Root {
  type: "Document";
  range: [number, number];
  loc: { start: Position; end: Position };
}

const VISIT = 1;

/**
 * A policy file as ESLint sees it. A config with no `files`, such as `js.configs.recommended`, runs JavaScript rules on it too.
 * They report nothing, but some ask for comments, tokens, a scope or parser options, so this has stubs for those.
 */
class PolicySourceCode {
  readonly lines: string[];
  readonly tokensAndComments: never[] = [];

  constructor(
    readonly text: string,
    readonly ast: Root,
  ) {
    this.lines = text.split(/\r\n?|\n/);
  }

  getLoc(node: Root): Root["loc"] {
    return node.loc;
  }

  getRange(node: Root): Root["range"] {
    return node.range;
  }

  getText(): string {
    return this.text;
  }

  getAllComments(): never[] {
    return [];
  }

  getFirstToken(): null {
    return null;
  }

  getScope(): object {
    return {};
  }

  traverse(): object[] {
    return [1, 2].map((phase) => ({ kind: VISIT, type: "visit", target: this.ast, phase, args: [this.ast] }));
  }
}

/** An ESLint language whose syntax tree is one node for the whole file, because policy-lint parses the text itself. */
const language = {
  fileType: "text",
  lineStart: 1,
  columnStart: 1,
  nodeTypeKey: "type",
  visitorKeys: { Document: [] },
  defaultLanguageOptions: { parserOptions: {} },
  validateLanguageOptions: (): void => undefined,
  parse({ body }: { body: string }): { ok: true; ast: Root } {
    const lines = body.split(/\r\n?|\n/);
    const end = { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
    return {
      ok: true,
      ast: { type: "Document", range: [0, body.length], loc: { start: { line: 1, column: 1 }, end } },
    };
  },
  createSourceCode: ({ body }: { body: string }, { ast }: { ast: Root }): object => new PolicySourceCode(body, ast),
};

/** The part of ESLint's rule context that this plugin uses, whichever ESLint language parsed the file. */
interface Context {
  readonly cwd: string;
  readonly filename: string;
  readonly options: readonly ({ verbose?: boolean } | undefined)[];
  readonly sourceCode: {
    readonly text: string;
    readonly ast: { readonly type: string; readonly loc?: { readonly start: { readonly column: number } } };
    getLocFromIndex?(index: number): { column: number };
  };
  report(descriptor: object): void;
}

interface Result {
  readonly findings: readonly Finding[];
  readonly errors: readonly string[];
  readonly edit?: ReturnType<typeof editor>;
}

/** Caches the lint by ESLint's `sourceCode` object, so that a file is linted once and not once per rule. */
const results = new WeakMap<object, Result>();

function lintFile({ cwd, filename, sourceCode }: Context): Result {
  try {
    // An editor's working folder may be anywhere, so the configuration is the one nearest to the file.
    const input = inputFor(cwd, filename);
    const settings = resolveSettings({ cwd, configFrom: path.dirname(input.absolute) });
    const unsaved = { ...settings, tree: withTexts(settings.tree, new Map([[input.absolute, sourceCode.text]])) };
    const files = loadFiles([input], unsaved);
    const findings = conclude(files, settings, brokenExpectations([input], unsaved)).findings.filter(
      ({ place }) => place.file === input.path,
    );
    return { findings, errors: failuresOf(files), edit: editor(unsaved) };
  } catch (error) {
    if (error instanceof InputError) return { findings: [], errors: [error.message] };
    throw error;
  }
}

/** The single replacement that turns `before` into `after`, as an ESLint fix. */
function difference(before: string, after: string): { range: [number, number]; text: string } {
  let start = 0;
  let tail = 0;
  while (start < before.length && before[start] === after[start]) start++;
  while (tail < Math.min(before.length, after.length) - start && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { range: [start, before.length - tail], text: after.slice(start, after.length - tail) };
}

function reportAll(id: string, context: Context): void {
  const { sourceCode } = context;
  const { findings, errors, edit } = cached(results, sourceCode, () => lintFile(context));
  // ESLint languages differ on whether columns count from 0 or 1. policy-lint counts from 1.
  const shift = (sourceCode.getLocFromIndex?.(0) ?? sourceCode.ast.loc?.start ?? { column: 1 }).column - 1;
  for (const text of id === "policy-grammar" ? errors : [])
    context.report({ messageId: "finding", data: { text }, loc: { line: 1, column: 1 + shift } });
  for (const finding of findings.filter(
    ({ rule, severity }) => rule.split("/")[0] === id && (severity !== "info" || context.options[0]?.verbose),
  )) {
    const { line, column, endLine, endColumn } = finding.place;
    const wording = wordingOf(finding);
    const edited = edit?.([finding]);
    const label = finding.rule !== id && `${finding.rule}:`;
    context.report({
      messageId: "finding",
      data: { text: [label, messageOf(wording), wording.help, wording.citations[0]?.url].filter(Boolean).join(" ") },
      loc: { start: { line, column: column + shift }, end: { line: endLine, column: endColumn + shift } },
      // Offer the edit as a suggestion and not an autofix, because saving a file must not change permissions.
      suggest: edited
        ? [
            {
              messageId: edited.basis ? "inferred" : "edit",
              data: { basis: edited.basis },
              fix: () => difference(sourceCode.text, edited.after),
            },
          ]
        : [],
    });
  }
}

function toEslintRule({ id, description }: Pick<Rule, "id" | "description">): object {
  return {
    meta: {
      type: "problem",
      docs: { description, recommended: true, url: pathToFileURL(rulePagePath(id)).href },
      hasSuggestions: true,
      schema: [{ type: "object", properties: { verbose: { type: "boolean" } }, additionalProperties: false }],
      messages: {
        finding: "{{text}}",
        edit: "Make the edit that `policy-lint fix` would. It changes what the policy allows.",
        inferred: "Make the edit that `policy-lint fix --infer` would. {{basis}}",
      },
    },
    create: (context: Context) => ({ [context.sourceCode.ast.type]: () => reportAll(id, context) }),
  };
}

/** ESLint needs every rule's id before `policy-lint.json` is read, so `house` reports all house rules, and `expect` all expectations. */
const ALL = [
  ...RULES,
  { id: "house", description: "A house rule of `policy-lint.json` is broken", severity: "warning" },
  { id: "expect", description: "An expectation of `policy-lint.json` fails", severity: "error" },
];

const recommended: Linter.Config = {
  name: "policy-lint/recommended",
  files: POLICY_EXTENSIONS.map((extension) => `**/*.${extension}`),
  ignores: ["**/.terraform/**"],
  language: "policy-lint/policy",
  rules: Object.fromEntries(
    ALL.map(({ id, severity }) => [`policy-lint/${id}`, severity === "error" ? "error" : "warn"]),
  ),
};

const plugin = {
  meta: { name: "policy-lint", namespace: "policy-lint", version: packageVersion() },
  languages: { policy: language },
  rules: Object.fromEntries(ALL.map((rule) => [rule.id, toEslintRule(rule)])),
  configs: { recommended },
} as unknown as ESLint.Plugin & { configs: { recommended: Linter.Config } };

recommended.plugins = { "policy-lint": plugin };

export default plugin;
// This export is what `require()` of the plugin returns in a CommonJS ESLint config.
export { plugin as "module.exports" };
