import { defineConfig } from "vitest/config";

const SYSTEMS = "test/systems/**/*.test.ts";

export default defineConfig({
  test: {
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
    projects: [
      { extends: true, test: { name: "core", include: ["test/**/*.test.ts"], exclude: [SYSTEMS] } },
      // These start other people's programs, which takes too long for `npm test`.
      { extends: true, test: { name: "systems", include: [SYSTEMS], testTimeout: 300_000, hookTimeout: 300_000 } },
    ],
  },
});
