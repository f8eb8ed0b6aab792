// Runs every `console` block of the README and the manual, and fails if a page shows other output than the real one.
//
// In such a block, a line that starts with `$ ` is a command, and the lines up to the next command are what it prints.
// A command must exit 0, unless it ends in a comment such as `# exits 1`. Each page starts in the root of its own
// scratch repository, which has `policies` and `docs/examples`, and its commands run in order.
//
// To write the real output into the pages: UPDATE_DOCS=1 npx vitest run test/docs
import { execFile } from "node:child_process";
import { cpSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { CLI, project } from "../helpers/project.js";
import { analyzer, awsFinding } from "../helpers/server.js";

const CONSOLE_BLOCK = /(?<=^```console\n).*?(?=^```$)/gms;
/** A command goes on to the next line after a backslash. */
const COMMAND = /^\$ ((?:.*\\\n)*.*)/gm;

const PRELUDE = `exec 2>&1
policy-lint() { "${process.execPath}" "${CLI}" "$@"; }
npx() { "${process.execPath}" "${path.resolve("node_modules/.bin")}/$1" "\${@:2}"; }`;

/** What the loopback stand-in for Access Analyzer says of every policy. */
const AWS_FINDING = {
  ...awsFinding("PASS_ROLE_WITH_STAR_IN_RESOURCE", "SECURITY_WARNING", "Statement/0/Action"),
  learnMoreLink: "https://docs.aws.amazon.com/IAM/latest/UserGuide/access-analyzer-reference-policy-checks.html",
};

const PAGES = ["README.md", ...readdirSync("docs", { recursive: true }).map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith(".md"),
);
const describesNoCommand = (page) => /^docs\/(architecture\.md|quality\.md|rules\/)/.test(page);
const read = (page) => readFileSync(page, "utf8");

/** A shell in a scratch repository. Gives a function that runs one command, and returns what the command printed. */
async function openShell() {
  const repo = project();
  const root = realpathSync(repo.cwd);
  for (const folder of ["policies", "docs/examples"]) cpSync(folder, path.join(root, folder), { recursive: true });
  repo.git("init", "--quiet", "--initial-branch", "main");
  repo.commit({ ".gitignore": "node_modules\n" });
  repo.link("node_modules/policy-lint", process.cwd());
  const aws = await analyzer(() => ({ body: { findings: [AWS_FINDING] } }));
  const env = { ...process.env, ...aws.env, NO_COLOR: "1", FORCE_COLOR: undefined };

  let cwd = root;
  return async (command) => {
    if (command.startsWith("cd ")) {
      cwd = path.resolve(cwd, command.slice("cd ".length));
      return "";
    }
    const { status, output } = await new Promise((resolve) => {
      execFile("bash", ["-c", `${PRELUDE}\n${command}`], { cwd, env }, (error, output) =>
        resolve({ status: error?.code ?? 0, output }),
      ).stdin.end();
    });
    expect(status, `the exit code of \`${command}\`, which printed:\n${output}`).toBe(
      Number(/# exits (\d)$/.exec(command)?.[1] ?? 0),
    );
    // Prettier removes the spaces at the end of a page's lines, such as those of a patch's empty context line.
    const shown = output.replaceAll(root, "/home/you/policy-lint").replace(/ +$/gm, "").trimEnd();
    return shown && `${shown}\n`;
  };
}

/** The page's text, with each console block holding what its commands print today. */
async function withRealOutput(text) {
  const run = await openShell();
  const blocks = [];
  for (const [block] of text.matchAll(CONSOLE_BLOCK)) {
    let real = "";
    for (const [line, command] of block.matchAll(COMMAND)) real += `${line}\n${await run(command)}`;
    blocks.push(real);
  }
  return text.replace(CONSOLE_BLOCK, () => blocks.shift());
}

/** The anchors that GitHub makes of a page's headings, such as `giving-values` of "Giving values". */
const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

describe.each(PAGES)("%s", (page) => {
  if (read(page).includes("```console")) {
    test("shows what its commands really print", async () => {
      const real = await withRealOutput(read(page));
      if (process.env.UPDATE_DOCS) writeFileSync(page, real);
      expect(read(page), "UPDATE_DOCS=1 rewrites the output").toBe(real);
    });
  }

  if (!describesNoCommand(page)) {
    test("opens with a command and its output, before the first subheading", () => {
      const text = read(page);
      const [block = ""] = text.match(CONSOLE_BLOCK) ?? [];
      // Splitting at the commands leaves each command followed by its output.
      const parts = block.split(COMMAND);
      const showsOutput = parts.some(
        (part, i) => i % 2 && /^(policy-lint|npx eslint)/.test(part) && parts[i + 1].trim(),
      );
      expect(showsOutput, "the first console block runs policy-lint, and shows output").toBe(true);
      expect(text.slice(0, text.indexOf(block))).not.toMatch(/^## /m);
    });
  }

  test("links only to headings that exist", () => {
    // A review's output links to the lines of its input.
    const prose = read(page).replace(/^```console\n.*?^```$/gms, "");
    for (const [, file, anchor] of prose.matchAll(/\]\(([\w./-]*)#([\w-]+)\)/g)) {
      expect(anchorsOf(file ? path.join(path.dirname(page), file) : page), `${file}#${anchor}`).toContain(anchor);
    }
  });
});
