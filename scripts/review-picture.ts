// Makes docs/review.png from a real review of a change to the example policy. Needs chromium on the PATH.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { marked } from "marked";
import { savePicture } from "./chromium.js";
import { installOnDemand } from "./on-demand.js";

const cwd = mkdtempSync(path.join(tmpdir(), "policy-lint-"));
const run = (command: string, ...args: string[]): string =>
  execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe" });
const write = (name: string, value: unknown): void =>
  writeFileSync(path.join(cwd, name), JSON.stringify(value, null, 2));

const example = JSON.parse(readFileSync("policies/node-autoscaler.json", "utf8")) as { Statement: { Sid: string }[] };
write("policy-lint.json", { fix: { passedToService: ["ec2.amazonaws.com"] } });
write("node-autoscaler.json", { ...example, Statement: example.Statement.filter(({ Sid }) => Sid !== "PassNodeRole") });
run("git", "init");
run("git", "add", "--all");
run("git", "-c", "user.name=example", "-c", "user.email=example@example.com", "commit", "--message", "Before");
write("node-autoscaler.json", example);
const review = run(
  process.execPath,
  path.resolve("dist/src/cli/launch.cjs"),
  "review",
  "--base",
  "HEAD",
  "--fail-on",
  "never",
);

const style = readFileSync(
  path.join(installOnDemand("github-markdown-css", "5.8.1"), "github-markdown-light.css"),
  "utf8",
);
const page = `<meta charset="utf-8"><style>${style}</style><body class="markdown-body" style="padding:24px">${marked.parse(review, { async: false })}`;
await savePicture(page, "docs/review.png", 900, 740);
rmSync(cwd, { recursive: true });
