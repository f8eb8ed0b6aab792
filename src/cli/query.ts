// `policy-lint query`: says who can do what.
import type { Context } from "../access/who/context.js";
import { brokenExpectations } from "../lint/expect/index.js";
import { conclude } from "../lint/outcome.js";
import { resolveSettings } from "../lint/settings.js";
import { checkQuestion, runQuery } from "../query/index.js";
import { formatQuery, type QueryFormat } from "../reporters/query/index.js";
import { groupBy } from "../support/collections.js";
import { InputError } from "../support/errors.js";
import { code } from "../support/phrases.js";
import { faultsOf } from "../workspace/load.js";
import { loadPaths } from "../workspace/paths.js";
import { workspaceOptionsOf, type InputFlags, type OutputFlags } from "./flags.js";
import { finish, printReport, viewOf } from "./output.js";
import { tuneHeapFor } from "./tuning.js";

interface QueryFlags extends OutputFlags<QueryFormat>, InputFlags {
  action?: string[];
  resource?: string[];
  holder?: string[];
  context?: string[];
}

/** A key that is given several times has several values, and one that is given no value is absent. */
function contextOf(pairs: readonly string[]): Context {
  const parsed = pairs.map((pair) => {
    const [, key, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (key === undefined) throw new InputError(`--context takes KEY=VALUE, not ${code(pair)}.`);
    return { key: key.trim(), values: value ? [value] : [] };
  });
  const byKey = groupBy(parsed, ({ key }) => key.toLowerCase());
  return Object.fromEntries([...byKey.values()].map((own) => [own[0].key, own.flatMap(({ values }) => values)]));
}

export async function queryCommand(paths: string[], flags: QueryFlags): Promise<number> {
  const { action: actions = [], resource: resources = [], holder: holders = [], format } = flags;
  const question = { paths, actions, resources, holders, context: contextOf(flags.context ?? []) };
  checkQuestion(question);
  const settings = resolveSettings(workspaceOptionsOf(flags));
  // A query is usually of a whole repository, and holds all its units at once.
  tuneHeapFor(Infinity);
  const { files, errors } = loadPaths(paths, settings);
  const problems = [...errors, ...faultsOf(files)];
  if (files.some(({ status }) => status === "linted")) {
    // An auditor is to see what a baseline hides too.
    const unexcused = { ...settings, baseline: { ...settings.baseline, findings: [] } };
    const findings =
      format === "html" ? conclude(files, unexcused, brokenExpectations(files, settings)).findings : undefined;
    try {
      printReport(await formatQuery(runQuery(question, files, settings.tree, findings), format, viewOf(flags)), flags);
    } catch (error) {
      // A holder or resource that is not found may be in a file that could not be read, so that is told first.
      if (error instanceof InputError) return finish([...problems, error.message]);
      throw error;
    }
  }
  return finish(problems);
}
