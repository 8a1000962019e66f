import { defineConfig } from "vitest/config";

/** These start other people's programs, such as Gitea and Chromium, which takes too long for `npm test`. */
const SYSTEMS = [
  "test/systems/**/*.test.ts",
  "test/adapters/{github,gitlab,kubernetes,notion}.test.ts",
  "test/console/{journeys,oidc,pages,text}.test.ts",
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
