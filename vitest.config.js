import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import path from "node:path";
import { globSync } from "tinyglobby";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

/** `SHARED` names a folder of real policies and recordings, and runs the checks against them instead. */
const usual = process.env.SHARED ? "test/acceptance/*.check.ts" : "test/**/*.test.ts";

const ROOT = import.meta.dirname;

/** The property tests make many short-lived objects. */
const execArgv = ["--min-semi-space-size=32", "--max-semi-space-size=32"];

/**
 * Sends imports of `src` and `rules` to their copies in `dist`, which Node then loads by itself. A module that Vite loads
 * reaches each import through a getter, and runs at half the speed.
 */
const fromDist = {
  name: "from-dist",
  enforce: "pre",
  resolveId(name, importer) {
    if (!importer || !name.startsWith(".")) return undefined;
    const file = path.relative(ROOT, path.resolve(path.dirname(importer), name));
    return /^(src|rules)[\\/].*\.js$/.test(file) ? path.join(ROOT, "dist", file) : undefined;
  },
};

/** Starts the longest files first, so that none is left to run alone at the end. Vitest knows them only after a run. */
class LongFirst extends BaseSequencer {
  async sort(files) {
    const isLong = ({ moduleId }) => Number(/(properties|post)\.test\.ts$/.test(moduleId));
    return (await super.sort(files)).sort((a, b) => isLong(b) - isLong(a));
  }
}

export default defineConfig(({ mode }) => {
  // `npm run test:browser` runs the tests that need Chromium.
  const files = globSync(mode === "browser" ? "test/browser/*.browser.ts" : usual, { cwd: ROOT });
  // Only a module that Vite loads can be mocked, and a mock must not outlive its file.
  const mocking = files.filter((file) => readFileSync(path.join(ROOT, file), "utf8").includes("vi.mock("));
  const others = files.filter((file) => !mocking.includes(file));
  const common = { setupFiles: ["test/helpers/setup.ts"], testTimeout: 180_000, hookTimeout: 180_000, execArgv };
  const server = { deps: { external: [/\/dist\/(src|rules)\//] } };
  return {
    test: {
      globalSetup: ["test/helpers/transpile.ts"],
      // One more than the cores, because some tests spend their time waiting out a retry or a rate limit.
      maxWorkers: availableParallelism() + 1,
      sequence: { sequencer: LongFirst },
      projects: [
        { plugins: [fromDist], test: { ...common, name: "built", include: others, isolate: false, server } },
        { test: { ...common, name: "mocked", include: mocking } },
      ],
    },
  };
});
