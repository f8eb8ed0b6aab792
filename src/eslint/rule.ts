// Presents one of our rules as an ESLint rule. The file is linted once, for all of them.
import path from "node:path";
import { pathToFileURL } from "node:url";
import type { Finding } from "../../rules/finding.js";
import type { Rule } from "../../rules/rule.js";
import { editor } from "../fix/preview.js";
import { messageOf, wordingOf } from "../lint/findings.js";
import { conclude } from "../lint/outcome.js";
import { resolveSettings } from "../lint/settings.js";
import { cached } from "../support/collections.js";
import { InputError } from "../support/errors.js";
import { rulePagePath } from "../support/package.js";
import { inputFor } from "../workspace/discover.js";
import { failuresOf, loadFiles } from "../workspace/load.js";
import { withTexts } from "../tree/tree.js";

/** The part of ESLint's rule context that we use, in any language. */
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

const results = new WeakMap<object, Result>();

function lintFile({ cwd, filename, sourceCode }: Context): Result {
  try {
    // An editor's working folder may be anywhere, so the configuration is the one nearest to the file.
    const input = inputFor(cwd, filename);
    const settings = resolveSettings({ cwd, configFrom: path.dirname(input.absolute) });
    const unsaved = { ...settings, tree: withTexts(settings.tree, new Map([[input.absolute, sourceCode.text]])) };
    const files = loadFiles([input], unsaved);
    const findings = conclude(files, settings).findings.filter(({ place }) => place.file === input.path);
    return { findings, errors: failuresOf(files), edit: editor(unsaved) };
  } catch (error) {
    if (error instanceof InputError) return { findings: [], errors: [error.message] };
    throw error;
  }
}

/** The one stretch of text that differs. */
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
  // Languages disagree about whether columns count from 0 or 1.
  const shift = (sourceCode.getLocFromIndex?.(0) ?? sourceCode.ast.loc?.start ?? { column: 1 }).column - 1;
  for (const text of id === "policy-grammar" ? errors : [])
    context.report({ messageId: "finding", data: { text }, loc: { line: 1, column: 1 + shift } });
  for (const finding of findings.filter(
    ({ rule, severity }) => rule.split("/")[0] === id && (severity !== "info" || context.options[0]?.verbose),
  )) {
    const { line, column, endLine, endColumn } = finding.place;
    const wording = wordingOf(finding);
    const edited = edit?.(finding)?.after;
    const label = finding.rule !== id && `${finding.rule}:`;
    context.report({
      messageId: "finding",
      data: { text: [label, messageOf(wording), wording.help, wording.citations[0]?.url].filter(Boolean).join(" ") },
      loc: { start: { line, column: column + shift }, end: { line: endLine, column: endColumn + shift } },
      // A suggestion and never a fix: saving a file must not change permissions.
      suggest: edited === undefined ? [] : [{ messageId: "edit", fix: () => difference(sourceCode.text, edited) }],
    });
  }
}

export function toEslintRule({ id, description }: Pick<Rule, "id" | "description">): object {
  return {
    meta: {
      type: "problem",
      docs: { description, recommended: true, url: pathToFileURL(rulePagePath(id)).href },
      hasSuggestions: true,
      schema: [{ type: "object", properties: { verbose: { type: "boolean" } }, additionalProperties: false }],
      messages: {
        finding: "{{text}}",
        edit: "Make the edit that `policy-lint fix` would. It changes what the policy allows.",
      },
    },
    create: (context: Context) => ({ [context.sourceCode.ast.type]: () => reportAll(id, context) }),
  };
}
