// The commands, their flags and their help. Each command's code is loaded only when it runs.
import type * as Commander from "commander";
import { SEVERITIES } from "../../rules/finding.js";
import { POLICY_KINDS } from "../policy/model.js";
import { REPORTERS } from "../reporters/index.js";
import { causeOf, Failure, InputError } from "../support/errors.js";
import { load, packageVersion } from "../support/package.js";
import { guardOf } from "./output-guard.js";
import { EXIT, finish, print, printNotice } from "./output.js";

// Commander is loaded with `require`, because its CommonJS entry starts faster than its ESM wrapper.
const { Command, CommanderError, Option } = load("commander") as typeof Commander;

type Options = Commander.Option[];

function repeatable(flags: string, description: string): Commander.Option {
  const append = (value: string, previous: string[] = []): string[] => [...previous, value];
  return new Option(flags, `${description}; repeatable`).argParser(append);
}

const LINT_FORMATS = Object.keys(REPORTERS);
const ANSWER_FORMATS = ["text", "markdown", "json"];

function outputOptions(formats: readonly string[], usual = "text"): Options {
  return [
    new Option("--format <format>", "the report's format").choices(formats).default(usual),
    new Option("--output <file>", "write the report to a file"),
  ];
}

function readingOptions(): Options {
  return [
    new Option("--kind <kind>", "treat bare documents as this kind").choices(POLICY_KINDS),
    repeatable("--var <name=value>", "the value of a parameter, variable, reference or placeholder"),
    repeatable("--var-file <file>", "values from a .tfvars file or a CloudFormation parameter file"),
    ...configOptions(),
  ];
}

function configOptions(): Options {
  return [
    new Option("--config <file>", "the configuration (default: the nearest policy-lint.json)"),
    new Option("--no-config", "use no configuration and no baseline"),
  ];
}

function findingOptions(): Options {
  return [
    repeatable("--rule <id>", "only this rule"),
    ...readingOptions(),
    new Option("--baseline <file>", "the baseline (default: policy-lint.baseline.json)"),
    new Option("--allow-empty", "finding no policy is not a failure"),
    new Option("--access-analyzer", "cross-check with IAM Access Analyzer, which sends the policies to AWS"),
    new Option("--region <region>", "the region for --access-analyzer"),
    new Option("--profile <name>", "the AWS profile for --access-analyzer"),
  ];
}

function verboseOption(description = "show info findings, skipped files and unresolved values"): Commander.Option {
  return new Option("--verbose", description);
}

function failOnOption(): Commander.Option {
  return new Option("--fail-on <severity>", "exit 1 on findings at or above this")
    .choices([...SEVERITIES, "never"])
    .default("warning");
}

function failOnChangeOption(): Commander.Option {
  return new Option("--fail-on-change <change>", "exit 1 when access changed in this way")
    .choices(["gained", "lost", "any", "never"])
    .default("never");
}

/** Runs a command: takes the positional arguments and then the flags, and returns the exit code. */
type Handler = (...parameters: never[]) => number | Promise<number>;

interface Definition {
  readonly arguments: string;
  readonly description: string;
  readonly options: () => Commander.Option[];
  readonly examples: readonly string[];
  readonly load: () => Promise<Handler>;
}

const LINT: Definition = {
  arguments: "[paths...]",
  description:
    "Lints AWS IAM policies in JSON, CloudFormation and Terraform. Paths are files, folders, globs, or - for standard input.",
  options: () => [...outputOptions(LINT_FORMATS), failOnOption(), verboseOption(), ...findingOptions()],
  examples: ["policies/", "--format sarif --output results.sarif", "--rule passrole-service 'iam/**/*.json'"],
  load: async () => (await import("./lint.js")).lintCommand,
};

const COMMANDS: Record<string, Definition> = {
  rules: {
    arguments: "[id]",
    description: "Lists the rules, or prints one rule's page.",
    options: () => [...outputOptions(["text", "json"]), ...configOptions()],
    examples: ["rules", "rules missing-resource-arn"],
    load: async () => (await import("./rules.js")).rulesCommand,
  },
  baseline: {
    arguments: "[paths...]",
    description: "Records today's findings, so that only new ones are reported.",
    options: findingOptions,
    examples: ["baseline", "baseline policies/legacy"],
    load: async () => (await import("./baseline.js")).baselineCommand,
  },
  review: {
    arguments: "[paths...]",
    description: "Reviews a change: the access that it changes, and the findings that it brings.",
    options: () => [
      new Option("--base <ref>", "the branch that the change is to be merged into").makeOptionMandatory(),
      new Option("--post", "post the review on the pull request, with GITHUB_TOKEN"),
      new Option("--repo <owner/name>", "the repository (default: from GitHub Actions)"),
      new Option("--pr <number>", "the pull request (default: from GitHub Actions)"),
      ...outputOptions(LINT_FORMATS, "markdown"),
      failOnOption(),
      failOnChangeOption(),
      verboseOption(),
      ...findingOptions(),
    ],
    examples: ["review --base origin/main", "review --base origin/main --post --repo acme/infra --pr 42"],
    load: async () => (await import("./review.js")).reviewCommand,
  },
  explain: {
    arguments: "<action|file...>",
    description: "Says how actions, or those of a policy, can be scoped.",
    options: () => [
      repeatable("--in <path>", "also list how the policies here grant the actions"),
      ...outputOptions(ANSWER_FORMATS),
      verboseOption("list every action of a managed policy, and with --in every pattern and policy"),
      ...readingOptions(),
    ],
    examples: [
      "explain iam:GetInstanceProfile 'ec2:DescribeLaunch*'",
      "explain policy.json --format markdown",
      "explain kms:CreateGrant --in policies/",
    ],
    load: async () => (await import("./explain.js")).explainCommand,
  },
  diff: {
    arguments: "[paths...]",
    description: "Says what access changed between OLD and NEW, or since --base, in IAM policies and Kubernetes roles.",
    options: () => [
      new Option("--base <ref>", "compare the working tree with its merge base with this ref"),
      ...outputOptions(ANSWER_FORMATS),
      failOnChangeOption(),
      verboseOption("list every action and resource"),
      ...readingOptions(),
    ],
    examples: [
      "diff old.json new.json",
      "diff 'old.yaml#Controller' 'new.yaml#Controller*'",
      "diff upstream.yaml ours.tf --fail-on-change lost",
      "diff --base origin/main",
    ],
    load: async () => (await import("./diff.js")).diffCommand,
  },
  drift: {
    arguments: "[folders...]",
    description: "Groups the copies of each file in several folders by access, and says how the groups differ.",
    options: () => [
      new Option("--ignore-partition", "read every ARN as if it were in the partition aws"),
      ...outputOptions(ANSWER_FORMATS),
      failOnChangeOption(),
      verboseOption("list every file and every change"),
      ...readingOptions(),
    ],
    examples: ["drift sts/4.*", "drift commercial govcloud --ignore-partition --fail-on-change any"],
    load: async () => (await import("./drift.js")).driftCommand,
  },
  merge: {
    arguments: "<inputs...>",
    description: "Prints one policy that allows exactly what its inputs allow together. An input may be FILE#PATTERN.",
    options: () => [
      new Option("--split", "write as few policies as fit IAM's size limit, into the folder of --output"),
      new Option("--output <path>", "write the policy to a file, or with --split the policies to a folder"),
      ...readingOptions(),
    ],
    examples: [
      "merge old.json new.json",
      "merge 'v1.yaml#Controller*' 'v2.yaml#Controller*' --var ClusterName=blue --split --output upgrade",
    ],
    load: async () => (await import("./merge.js")).mergeCommand,
  },
  why: {
    arguments: "<denial> <paths...>",
    description: "Says why a request was denied, from a decoded message, a CloudTrail event or an error line.",
    options: () => [
      new Option(
        "--role <name>",
        "the caller, by its address or deployed name (default: the one that the denial names)",
      ),
      ...outputOptions(ANSWER_FORMATS),
      ...readingOptions(),
    ],
    examples: ["why denial.json policy.json", "why - modules/nodes < error.txt", "why error.txt . --role deployer"],
    load: async () => (await import("./why.js")).whyCommand,
  },
  query: {
    arguments: "[paths...]",
    description:
      "Says who can do what: who is allowed an action on a resource, what a holder can do, or which holders there are.",
    options: () => [
      repeatable("--action <action>", "an action, or a pattern such as s3:Get*"),
      repeatable("--resource <resource>", "an ARN, a pattern, or a resource's address in a template"),
      repeatable("--holder <pattern>", "a role, user, group or permission set, by its address or deployed name"),
      repeatable("--context <key=value>", "a condition key of the request; KEY= says that it is absent"),
      ...outputOptions([...ANSWER_FORMATS, "html"]),
      verboseOption("list every holder, action and statement"),
      ...readingOptions(),
    ],
    examples: [
      "query --action s3:GetObject --resource aws_s3_bucket.payroll",
      "query --holder 'Deploy*'",
      "query --action iam:CreateUser --format json",
      "query --format html --output access.html",
    ],
    load: async () => (await import("./query.js")).queryCommand,
  },
  fix: {
    arguments: "[paths...]",
    description: "Prints a patch that repairs findings, and the access that it changes.",
    options: () => [
      new Option("--write", "apply the patch"),
      new Option("--widen", "also make repairs that add access"),
      new Option("--infer", "also write resources and services that the rest of the deployment points to"),
      repeatable("--passed-to-service <name>", "the service that roles may be passed to"),
      repeatable("--via-service <name>", "the service that may create KMS grants"),
      repeatable("--tag <key=value>", "the tag that marks the policy holder's resources"),
      repeatable("--service-tag <service:key=value>", "the tag for one service's resources, in place of --tag"),
      ...outputOptions(["text", "json"]),
      failOnOption(),
      verboseOption("repair info findings too"),
      ...findingOptions(),
    ],
    examples: [
      "fix --infer",
      "fix --passed-to-service ec2.amazonaws.com",
      "fix --write --widen --via-service 'ec2.*.amazonaws.com' --tag team=blue",
    ],
    load: async () => (await import("./fix.js")).fixCommand,
  },
};

const EXIT_CODES =
  "Exit codes:\n  0  nothing at or above --fail-on\n  1  findings\n  2  the job could not be done in full";

function define(command: Commander.Command, definition: Definition, done: (status: number) => void): void {
  command.description(definition.description).arguments(definition.arguments);
  for (const option of definition.options()) command.addOption(option);
  const examples = definition.examples.map((example) => `  policy-lint ${example}`);
  command.addHelpText("after", `\nExamples:\n${examples.join("\n")}`);
  command.action(async (...parameters: unknown[]) => {
    // The only argument that is an array is the command's list of paths.
    const paths = parameters.find((parameter): parameter is string[] => Array.isArray(parameter));
    await guardOf(command.opts<{ output?: string }>().output)?.checkPaths(paths);
    const handler = await definition.load();
    done(await handler(...(parameters as never[])));
  });
}

/** Passes flags typed before a command's name on to the command, as in `policy-lint --no-config diff a b`. */
function inheritFlags(program: Commander.Command, command: Commander.Command): void {
  for (const [name, value] of Object.entries(program.opts())) {
    if (program.getOptionValueSource(name) === "cli") command.setOptionValueWithSource(name, value, "cli");
  }
}

function printUsageError(message: string): void {
  const text = message.replace(/^error: /, "").trim();
  printNotice(text.replace(/\n\(/, " ("));
}

export async function run(args: readonly string[]): Promise<number> {
  let status: number = EXIT.clean;
  const done = (result: number): void => {
    status = result;
  };
  const program = new Command("policy-lint")
    .version(packageVersion())
    .exitOverride()
    .enablePositionalOptions()
    .configureOutput({
      writeOut: (text) => print("stdout", text),
      outputError: printUsageError,
    })
    .hook("preSubcommand", inheritFlags);
  for (const [name, definition] of Object.entries(COMMANDS)) define(program.command(name), definition, done);
  define(program, LINT, done);
  program.addHelpText("after", `\n${EXIT_CODES}`);
  try {
    await program.parseAsync(args, { from: "user" });
    return status;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.clean : EXIT.incomplete;
    return finish([
      error instanceof InputError || error instanceof Failure ? error.message : `unexpected failure: ${causeOf(error)}`,
    ]);
  }
}
