import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import "./test/support/disk.js";

// Tests that start servers and processes share two cores with each other in CI, hence the patience.
const shared = {
  testTimeout: 240_000,
  hookTimeout: 240_000,
  expect: { poll: { timeout: 60_000 } },
  setupFiles: ["test/support/seed.js"],
};

/** Tests that run the command or the service, and so spend most of their time starting Node. */
const PROCESSES = [
  "test/{cli,console,e2e}/**/*.test.js",
  "test/server/{postgres,serve,compat/service}.test.js",
  "test/stores/sqlite-processes.test.js",
  // These build the last release, which takes the git history and a second install.
  "test/compatibility/release*.test.js",
];

/** Node parses extra certificates at every start. Only npm needs them, to build the release. */
const offline = { env: { NODE_EXTRA_CA_CERTS: "", CERTS_FOR_NPM: process.env.NODE_EXTRA_CA_CERTS ?? "" } };

export default defineConfig({
  test: {
    // More than one for each core, since these tests spend much of their time waiting for servers.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    projects: [
      {
        test: {
          name: "main",
          include: ["test/**/*.test.js"],
          exclude: [...PROCESSES, "test/{engines,gapless,package,runtimes}/**", "**/node_modules/**"],
          ...shared,
          ...offline,
        },
      },
      { test: { name: "processes", include: PROCESSES, ...shared, ...offline } },
      { test: { name: "clients", include: ["clients/suite/*.test.js"], ...shared, ...offline } },
      { test: { name: "engines", include: ["test/engines/**/*.test.js"], ...shared, ...offline } },
      {
        test: {
          name: "gapless",
          include: ["test/gapless/*.test.js"],
          globalSetup: "test/gapless/support/setup.js",
          ...shared,
        },
      },
      {
        test: {
          name: "package",
          include: ["test/package/**/*.test.js"],
          globalSetup: "test/package/support/setup.js",
          ...shared,
        },
      },
    ],
  },
});
