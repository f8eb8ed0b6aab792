import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // `SHARED` names a folder of real policies and recordings, and runs the checks against them instead.
    include: [process.env.SHARED ? "test/acceptance/*.check.ts" : "test/**/*.test.ts"],
    setupFiles: ["test/helpers/setup.ts"],
    testTimeout: 180_000,
  },
});
