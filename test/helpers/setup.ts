import fc from "fast-check";
import { tuneCompiler } from "../../src/cli/tuning.js";

fc.configureGlobal({ seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 150) });

// No test may find real credentials, or reach anything but its own loopback servers.
for (const name of Object.keys(process.env)) if (/^(AWS_|GITHUB_|GIT_)/.test(name)) delete process.env[name];
Object.assign(process.env, {
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_REGION: "us-east-1",
  AWS_ENDPOINT_URL: "http://127.0.0.1:9",
  AWS_CONFIG_FILE: "/dev/null",
  AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
  GITHUB_API_URL: "http://127.0.0.1:9",
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
});

// Libraries behave differently in CI, so every machine tests as one.
process.env.CI = "true";
delete process.env.NO_COLOR;

// The V8 flags that suit a lint also save the tests a sixth of their time.
tuneCompiler();
