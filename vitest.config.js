import { defineConfig } from "vitest/config";

/** `SHARED` names a folder of real policies and recordings, and runs the checks against them instead. */
const usual = process.env.SHARED ? "test/acceptance/*.check.ts" : "test/**/*.test.ts";

export default defineConfig(({ mode }) => ({
  test: {
    // `npm run test:browser` runs the tests that need Chromium.
    include: [mode === "browser" ? "test/browser/*.browser.ts" : usual],
    setupFiles: ["test/helpers/setup.ts"],
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
}));
