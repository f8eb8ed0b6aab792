// Holds our evaluator to OpenTofu on generated expressions and typed variables, and on those that the tests pin.
// Usage: [SEED=1] [RUNS=4000] tsx scripts/compare-tofu.ts TOFU
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Files } from "../src/readers/reader.js";
import type { Expression } from "../src/readers/syntax/hcl/ast.js";
import { parseHcl } from "../src/readers/syntax/hcl/parser.js";
import { Budget } from "../src/readers/budget.js";
import { Evaluator } from "../src/readers/terraform/evaluate/evaluator.js";
import { conform } from "../src/readers/terraform/modules/variables.js";
import { TOP_LEVEL, unknownAt, type Value } from "../src/readers/terraform/values.js";
import { InputError } from "../src/support/errors.js";
import { INFINITE, verdictOn, type Verdict } from "./tofu/fit.js";
import { randomExpression, randomVariable, type Variable } from "./tofu/generate.js";
import { FILES, HIDDEN } from "./tofu/grammar.js";
import { Random } from "./tofu/random.js";
import { Tofu } from "./tofu/run.js";

const [seed, runs] = [process.env.SEED ?? "1", Number(process.env.RUNS ?? 4000)];
const tofu = new Tofu(process.argv[2] ?? "tofu");
const random = new Random(seed);
/** OpenTofu's time grows faster than the number of values in a module. */
const BATCH = 500;

function parsed(text: string): Expression {
  const [attribute] = parseHcl({ path: "main.tf", text: `x = ${text}\n` }).attributes;
  if (!attribute) throw new Error(`cannot parse ${text}`);
  return attribute.value;
}

const sources = new Map(Object.entries(FILES).map(([name, text]) => [name, { path: name, text }]));
const files = {
  list: (folder: string) => (folder === "." ? [...sources.keys()] : []),
  read(name: string) {
    const source = sources.get(name);
    if (!source) throw new InputError("it does not exist");
    return source;
  },
} as Partial<Files> as Files;

const evaluator: Evaluator = new Evaluator({
  prefix: "",
  files,
  lookUp: (_, span) => ({
    ...unknownAt(span),
    attributes(name) {
      const type = HIDDEN[name]?.type;
      return conform(unknownAt(parsed(`var.${name}`).span), type ? parsed(type) : undefined, evaluator);
    },
  }),
  budget: new Budget(),
  spend: () => true,
  labelOf: (text) => text,
  noteUnknownPath: () => undefined,
  passOver: () => undefined,
});

function ours(text: string): Value {
  return evaluator.evaluate(parsed(text), TOP_LEVEL);
}

function declaration(name: string, { type = "any", value }: { type?: string; value: string }): string {
  return `variable "${name}" {\ntype = ${type}\ndefault = ${value}\n}\n`;
}

/** OpenTofu's value of each expression as JSON, or undefined where it raises an error. */
async function theirs(
  expressions: readonly string[],
  declarations: readonly string[],
): Promise<(string | undefined)[]> {
  const locals = expressions.map(
    (text, at) => `e${at} = try(jsonencode(${text}), can(${text}) ? "${INFINITE}" : "")\n`,
  );
  writeFileSync(path.join(tofu.folder, "main.tf"), `${declarations.join("")}locals {\n${locals.join("")}}\n`);
  const all = `nonsensitive(sensitive(base64encode(jsonencode([${expressions.map((_, at) => `local.e${at}`).join()}]))))`;
  // Warnings come before the value.
  const printed = (await tofu.output(["console", "-no-color"], all)).trim().split("\n").at(-1) ?? "";
  return (JSON.parse(Buffer.from(JSON.parse(printed) as string, "base64").toString()) as string[]).map(
    (json) => json || undefined,
  );
}

interface Case {
  readonly text: string;
  readonly ours: Value;
  readonly theirs: string | undefined;
}

async function expressionCases(texts: readonly string[]): Promise<Case[]> {
  const values = await theirs(
    texts,
    Object.entries(HIDDEN).map(([name, variable]) => declaration(name, variable)),
  );
  return texts.map((text, at) => ({ text, ours: ours(text), theirs: values[at] }));
}

/** `try` cannot catch a variable's error, so `tofu validate` first says which values it refuses, by their lines. */
async function variableCases(variables: readonly Variable[]): Promise<Case[]> {
  const declarations = variables.map((variable, at) => declaration(`v${at}`, variable));
  writeFileSync(path.join(tofu.folder, "main.tf"), declarations.join(""));
  const { stdout } = await tofu.run(["validate", "-json"]);
  const { diagnostics } = JSON.parse(stdout) as {
    diagnostics: { severity: string; range: { start: { line: number } } }[];
  };
  const lines = new Set(
    diagnostics.filter(({ severity }) => severity === "error").map(({ range }) => range.start.line),
  );
  const [hasBadType, hasBadValue] = [2, 3].map((line) => (at: number) => lines.has(4 * at + line));
  const isAccepted = (at: number): boolean => !hasBadType?.(at) && !hasBadValue?.(at);
  const values = await theirs(
    variables.map((_, at) => (isAccepted(at) ? `var.v${at}` : "[][0]")),
    declarations.filter((_, at) => isAccepted(at)),
  );
  return variables
    .map(({ type, value }, at) => ({
      text: `${value} as ${type}`,
      ours: conform(ours(value), parsed(type), evaluator),
      theirs: values[at],
    }))
    .filter((_, at) => !hasBadType?.(at));
}

/** Compares one kind of case. Fails on any difference, or if so much is unknown that agreeing would prove nothing. */
async function compare<T>(
  title: string,
  inputs: readonly T[],
  casesOf: (batch: readonly T[]) => Promise<Case[]>,
  mostUnknown: number,
): Promise<void> {
  const counts: Record<Verdict, number> = { agreed: 0, unknown: 0, differed: 0 };
  let errors = 0;
  for (let start = 0; start < inputs.length; start += BATCH)
    for (const each of await casesOf(inputs.slice(start, start + BATCH))) {
      const verdict = verdictOn(each.ours, each.theirs);
      counts[verdict]++;
      if (each.theirs === undefined) errors++;
      if (verdict === "differed")
        console.log(`DIFFERS ${each.text}\n  OpenTofu: ${each.theirs ?? "an error"}; ours: ${shown(each.ours)}`);
    }
  const { agreed, unknown, differed } = counts;
  console.log(
    `${title}: ${agreed} agreed, ${unknown} unknown, ${differed} differed (${errors} are errors in OpenTofu)`,
  );
  const isTooVague = unknown > mostUnknown * inputs.length;
  if (isTooVague) console.log(`More than ${100 * mostUnknown}% are unknown.`);
  if (differed > 0 || isTooVague) process.exitCode = 1;
}

function shown(value: Value | undefined): string {
  if (!value) return "nothing";
  if (value.fails) return "an error";
  if (value.kind === "choice") return `(${value.options.map(shown).join(" or ")})`;
  if (value.kind === "array") return `[${value.items.map(shown).join()}]`;
  if (value.kind === "object")
    return `{${value.members.map((each) => `${shown(each.key)}:${shown(each.value)}`).join()}}`;
  return JSON.stringify(value.kind === "string" ? value.written : value.value);
}

for (const [name, text] of Object.entries(FILES)) writeFileSync(path.join(tofu.folder, name), text);

const pinned = JSON.parse(
  readFileSync(new URL("../test/readers/terraform-expressions.json", import.meta.url), "utf8"),
) as Record<string, unknown>;
for (const [at, json] of (await theirs(Object.keys(pinned), [])).entries()) {
  const [text, expected] = Object.entries(pinned)[at] ?? [];
  if (json !== undefined && isDeepStrictEqual(JSON.parse(json), expected)) continue;
  console.log(`The tests pin another value for ${text ?? ""}\n  OpenTofu: ${json ?? "an error"}`);
  process.exitCode = 1;
}

const many = <T>(count: number, make: () => T): T[] => Array.from({ length: count }, make);
console.log(`SEED=${seed} RUNS=${runs}`);
await compare(
  "Constants",
  many(runs, () => randomExpression(random, false)),
  expressionCases,
  0.25,
);
await compare(
  "With unknown variables",
  many(runs, () => randomExpression(random, true)),
  expressionCases,
  0.55,
);
await compare(
  "Typed variables",
  many(runs / 4, () => randomVariable(random)),
  variableCases,
  0.15,
);
