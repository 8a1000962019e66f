import { defineConfig } from "vitest/config";

/** These start other people's programs, or ours many times over, which takes too long for `npm test`. */
const SYSTEMS = [
  "test/{systems,adapters,audit,author,console,demo,examples,trial}/**/*.test.ts",
  "test/{api/commands,server/serve,server/stdio,sql/authoring,store/races,users/desktop}.test.ts",
];

export default defineConfig({
  test: {
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 3,
    projects: [
      { extends: true, test: { name: "core", include: ["test/**/*.test.ts"], exclude: SYSTEMS } },
      { extends: true, test: { name: "systems", include: SYSTEMS, testTimeout: 300_000, hookTimeout: 300_000 } },
    ],
  },
});
