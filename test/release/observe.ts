// What a user's program can see of a built checkout. `pin.ts` records it for a release, and the tests compare.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import ts from "typescript";
import { FAULTY, STALE_BASELINE } from "./inputs.js";

const COMMANDS = ["", "rules", "baseline", "review", "explain", "diff", "drift", "merge", "why", "fix"];
const EXAMPLE = "policies/node-autoscaler.json";
const denial = (action, resource) =>
  `User: arn:aws:sts::111122223333:assumed-role/nodes/a is not authorized to perform: ${action} on resource: arn:aws:ec2:eu-west-1:${resource}`;

export function run(checkout, cwd, args) {
  const cli = path.resolve(checkout, "dist/src/cli/launch.cjs");
  return spawnSync(process.execPath, [cli, ...args], { cwd, encoding: "utf8", maxBuffer: 1 << 28 });
}

/** The pins were made before there was this example. */
const isPinned = (file) => file !== path.join("policies", "managed");

/** Calls `use` with a scratch folder that holds the examples and these files. */
export function inProject(files, use) {
  const cwd = mkdtempSync(path.join(tmpdir(), "policy-lint-"));
  try {
    cpSync("policies", path.join(cwd, "policies"), { recursive: true, filter: isPinned });
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
      writeFileSync(path.join(cwd, name), typeof content === "string" ? content : JSON.stringify(content, null, 2));
    }
    return use(cwd);
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

/** The example policy before it passed a role, and when it could still delete any volume. */
function earlierExample() {
  const example = JSON.parse(readFileSync(EXAMPLE, "utf8"));
  const kept = example.Statement.filter(({ Sid }) => Sid !== "PassNodeRole");
  return { ...example, Statement: [...kept, { Effect: "Allow", Action: "ec2:DeleteVolume", Resource: "*" }] };
}

function commitThenRestoreExample(cwd) {
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], { cwd });
  git("init", "--quiet");
  git("add", "--all");
  git("commit", "--quiet", "--message", "Before");
  cpSync(EXAMPLE, path.join(cwd, EXAMPLE));
}

/** By name. The first word of each names its schema. */
const REPORTS = {
  lint: () => ({ args: ["policies"] }),
  "lint-faulty": () => ({
    args: ["grammar", "json", "hcl", "yaml", "broad.json"],
    files: { ...FAULTY, "policy-lint.baseline.json": STALE_BASELINE },
  }),
  diff: () => ({
    args: ["diff", "old.json", EXAMPLE, "--fail-on-change", "gained"],
    files: { "old.json": earlierExample() },
  }),
  "why-denied": () => ({ args: ["why", denial("ec2:RunInstances", ":snapshot/snap-1"), EXAMPLE] }),
  "why-allowed": () => ({ args: ["why", denial("ec2:TerminateInstances", "111122223333:instance/i-1"), EXAMPLE] }),
  "why-depends": () => ({ args: ["why", denial("ec2:RunInstances", "111122223333:instance/i-1"), EXAMPLE] }),
  explain: () => ({ args: ["explain", "iam:PassRole", "policies/backup-role.yaml"] }),
  review: () => ({
    args: ["review", "--base", "HEAD"],
    files: { [EXAMPLE]: earlierExample() },
    prepare: commitThenRestoreExample,
  }),
  fix: () => ({ args: ["fix", "--passed-to-service", "ec2.amazonaws.com", EXAMPLE] }),
};

export const REPORT_NAMES = Object.keys(REPORTS);

export function jsonOf(checkout, cwd, args) {
  const { status, stdout } = run(checkout, cwd, [...args, "--format", "json"]);
  return { status, report: JSON.parse(stdout) };
}

export function reportOf(checkout, name) {
  const { args, files = {}, prepare } = REPORTS[name]();
  return inProject(files, (cwd) => {
    prepare?.(cwd);
    return jsonOf(checkout, cwd, args);
  });
}

/** One line for each flag of each command, and for each of its choices and its default. */
function flagsOf(checkout) {
  const overview = run(checkout, ".", ["--help"]).stdout;
  // An earlier release lacks some of the commands.
  return COMMANDS.filter((command) => overview.includes(`\n  ${command}`)).flatMap((command) => {
    const help = run(checkout, ".", [command, "--help"].filter(Boolean)).stdout.replace(/\n {8,}/g, " ");
    return [...help.matchAll(/^ {2}(?:-\w, )?(--[\w-]+)( <)?(.*)/gm)].flatMap(([, name, takesValue, rest]) => {
      const flag = `${command || "lint"} ${name}${takesValue ? " VALUE" : ""}`;
      return [flag, ...[...rest.matchAll(/(default: )?"\w+"/g)].map(([choice]) => `${flag} ${choice}`)];
    });
  });
}

/** One line for each member of a type, however deep, so that an addition changes no line. */
function linesOf(checker, name, type) {
  if (type.flags & ts.TypeFlags.Undefined) return [];
  if (type.isUnion()) return type.types.flatMap((each) => linesOf(checker, name, each));
  if (checker.isArrayType(type)) return linesOf(checker, `${name}[]`, checker.getTypeArguments(type)[0]);
  const member = (symbol, label, isOptional) =>
    linesOf(checker, `${label}${isOptional ? "?" : ""}`, checker.getTypeOfSymbol(symbol));
  const [signature] = type.getCallSignatures();
  if (signature)
    return [
      ...signature.parameters.flatMap((each, index) =>
        member(each, `${name}(${index})`, checker.isOptionalParameter(each.valueDeclaration)),
      ),
      ...linesOf(checker, `${name}()`, signature.getReturnType()),
    ];
  if (!(type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection)))
    return [`${name}: ${checker.typeToString(type)}`];
  return type
    .getProperties()
    .flatMap((each) => member(each, `${name}.${each.name}`, each.flags & ts.SymbolFlags.Optional));
}

/** The functions and classes that the library exports, and the functions' types. No doc names a type. */
function libraryOf(checkout) {
  const entry = path.resolve(checkout, "dist/src/index.d.ts");
  const program = ts.createProgram([entry], { strict: true, module: ts.ModuleKind.NodeNext, types: [] });
  const checker = program.getTypeChecker();
  const values = checker
    .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)))
    .map((exported) => ({
      name: exported.name,
      symbol: exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported,
    }))
    .filter(({ symbol }) => symbol.flags & ts.SymbolFlags.Value);
  return {
    exports: values.map(({ name }) => name),
    types: values
      .filter(({ symbol }) => symbol.flags & ts.SymbolFlags.Function)
      .flatMap(({ name, symbol }) => linesOf(checker, name, checker.getTypeOfSymbol(symbol))),
  };
}

export function surfaceOf(checkout) {
  const { exports, bin } = JSON.parse(readFileSync(path.join(checkout, "package.json"), "utf8"));
  return {
    entries: [...Object.keys(bin), ...Object.keys(exports)],
    rules: jsonOf(checkout, ".", ["rules"]).report.rules.map(({ id }) => id),
    flags: flagsOf(checkout),
    ...libraryOf(checkout),
  };
}
