// Installs the drivers and ORMs, generates Prisma's clients, and starts a server of each engine for all test files.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { ensureInstalled } from "../../../scripts/install.js";
import { SERVERS } from "./servers.js";

const folder = fileURLToPath(new URL("..", import.meta.url));

async function generatePrisma(provider) {
  const cwd = join(folder, "node_modules/.clients", provider);
  if (existsSync(join(cwd, "client/index.js"))) return;
  mkdirSync(cwd, { recursive: true });
  const schema = [
    'generator client {\n provider = "prisma-client-js"\n output = "client"\n}',
    `datasource db {\n provider = "${provider}"\n}`,
    "model Unused {\n id Int @id\n}",
  ];
  writeFileSync(join(cwd, "schema.prisma"), schema.join("\n"));
  // Only migrations run the schema engine. Given a path for it, Prisma downloads nothing.
  const env = { ...process.env, CHECKPOINT_DISABLE: "1", PRISMA_SCHEMA_ENGINE_BINARY: process.execPath };
  await promisify(execFile)(join(folder, "node_modules/.bin/prisma"), ["generate"], { cwd, env });
}

export default async function ({ provide }) {
  ensureInstalled(folder, "--ignore-scripts");
  // It has Bun.
  ensureInstalled(join(folder, "../runtimes"));
  for (const provider of ["postgresql", "mysql", "sqlite"]) await generatePrisma(provider);
  const present = SERVERS.filter(({ missing }) => !missing());
  const servers = await Promise.all(present.map(({ start }) => start()));
  provide("urls", Object.fromEntries(present.map(({ name }, index) => [name, servers[index].url])));
  return () => Promise.all(servers.map((server) => server.stop()));
}
