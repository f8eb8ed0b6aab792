// Benchmarks the built command: median wall time as a multiple of `node -e 0`, and peak memory. See docs/quality.md.
// Usage: [CLOUDSPLAINING_PYTHON=PYTHON] npm run bench -- [ROSA_FOLDER]
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { managedPolicies } from "./managed-policies.js";

interface Case {
  readonly name: string;
  readonly args: readonly string[];
  readonly runs: number;
  readonly limit?: number;
  /** Whether cloudsplaining can do the same job. It reads only bare JSON policies. */
  readonly isCompared?: boolean;
}

const CLI = path.resolve("dist/src/cli/launch.cjs");
const MEMORY_LIMIT_MIB = 300;
const SCALING_LIMIT = 12;
const REPORT_MEMORY = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';
// Unset NODE_EXTRA_CA_CERTS: loading certificates slows `node -e 0` too, which would make every ratio look better.
const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };

/** A Python that has cloudsplaining. If it is set, cloudsplaining's time is one more column. */
const PYTHON = process.env.CLOUDSPLAINING_PYTHON;
// cloudsplaining may load boto3. A scan makes no call, and these settings keep any on this machine.
const OFFLINE = {
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_DEFAULT_REGION: "us-east-1",
  AWS_ENDPOINT_URL: "http://127.0.0.1:9",
  AWS_ACCESS_KEY_ID: "unused",
  AWS_SECRET_ACCESS_KEY: "unused",
};

/** Runs a program, and returns its wall time in milliseconds. `worst` is the highest exit code of a run that finished. */
function time(program: string, args: readonly string[], worst = 0): number {
  const start = performance.now();
  const { status, stderr, error } = spawnSync(program, args, {
    env: { ...env, ...OFFLINE },
    stdio: ["ignore", "ignore", "pipe"],
  });
  if (error) throw error;
  if (status === null || status > worst)
    throw new Error(`${args.join(" ")} exited ${String(status)}: ${stderr.toString()}`);
  return performance.now() - start;
}

function peakMemory(args: readonly string[]): number {
  const { stderr } = spawnSync(process.execPath, ["--import", REPORT_MEMORY, ...args], {
    env,
    stdio: ["ignore", "ignore", "pipe"],
  });
  return Number(stderr.toString().trim().split("\n").at(-1)) / 1024;
}

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
}

/** Makes a folder with ten copies of each policy. Each copy gets its own `Sid`s and ARNs, so that no cache can skip it. */
function tenfold(folder: string): string {
  const target = `${folder}-tenfold`;
  for (let copy = 0; copy < 10 && !existsSync(path.join(target, "done")); copy++) {
    mkdirSync(path.join(target, String(copy)), { recursive: true });
    for (const name of readdirSync(folder)) {
      const text = readFileSync(path.join(folder, name), "utf8")
        .replace(/"Sid": "/g, `$&Copy${copy}`)
        .replace(/("arn:[^"]*[a-z-])(\*?")/g, `$1${copy}$2`);
      writeFileSync(
        path.join(target, String(copy), name),
        text.replace(
          /"Statement": \[/,
          `$&{"Sid":"Own${copy}","Effect":"Deny","Action":"sqs:PurgeQueue","Resource":"*"},`,
        ),
      );
    }
  }
  writeFileSync(path.join(target, "done"), "");
  return target;
}

const managed = managedPolicies();
const [rosa = "../shared/corpus/rosa/resources/sts"] = process.argv.slice(2);
const largest = readdirSync(managed)
  .map((name) => path.join(managed, name))
  .sort((a, b) => statSync(b).size - statSync(a).size)
  .slice(0, 2);
const cases: Case[] = [
  { name: "one policy", args: ["policies/node-autoscaler.json"], runs: 21, limit: 3.5, isCompared: true },
  { name: "one CloudFormation template", args: ["policies/backup-role.yaml"], runs: 21, limit: 6 },
  { name: "one Terraform module", args: ["policies/volume-driver"], runs: 21, limit: 6 },
  ...(existsSync(rosa) ? [{ name: "ROSA", args: [rosa], runs: 11, limit: 12, isCompared: true }] : []),
  { name: "AWS managed policies", args: [managed], runs: 7, limit: 50, isCompared: true },
  { name: "ten times as many", args: [tenfold(managed)], runs: 3 },
  { name: "diff of the two largest", args: ["diff", ...largest], runs: 7, limit: 40 },
];

const results = cases.map(({ name, args, runs, limit, isCompared }) => {
  const command = [CLI, ...args, "--no-config"];
  const rounds = Array.from({ length: runs }, () => ({
    empty: time(process.execPath, ["-e", "0"]),
    own: time(process.execPath, command, 1),
    other: PYTHON && isCompared ? time(PYTHON, ["scripts/bench-cloudsplaining.py", ...args]) : NaN,
  }));
  const medianOf = (key: keyof (typeof rounds)[number]): number => median(rounds.map((round) => round[key]));
  const [milliseconds, other] = [medianOf("own"), medianOf("other")];
  const result = { name, limit, milliseconds, ratio: milliseconds / medianOf("empty"), memory: peakMemory(command) };
  const columns = [
    name.padEnd(30),
    `${milliseconds.toFixed(0)} ms`.padStart(9),
    `${result.ratio.toFixed(1)}x`.padStart(9),
    `${result.memory.toFixed(0)} MiB`.padStart(10),
    (limit ? `   limit ${limit}x` : "").padEnd(14),
    Number.isNaN(other)
      ? ""
      : `cloudsplaining ${other.toFixed(0).padStart(5)} ms, ${(other / milliseconds).toFixed(1)}x ours`,
  ];
  console.log(columns.join("").trimEnd());
  return result;
});

const [once, tenTimes] = results.slice(-3, -1).map(({ milliseconds }) => milliseconds);
const scaling = (tenTimes ?? NaN) / (once ?? NaN);
console.log(`Ten times as many policies take ${scaling.toFixed(1)} times as long (limit ${SCALING_LIMIT}).`);
if (!existsSync(rosa)) console.log("ROSA was not measured. Pass its resources/sts folder.");
const misses = results
  .filter(({ ratio, limit, memory }) => limit && (ratio > limit || memory > MEMORY_LIMIT_MIB))
  .map(({ name }) => name);
if (!(scaling <= SCALING_LIMIT)) misses.push("scaling");
if (misses.length > 0) console.log(`Over the limit: ${misses.join(", ")}.`);
process.exitCode = misses.length > 0 ? 1 : 0;
