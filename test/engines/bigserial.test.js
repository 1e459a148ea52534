// Runs the blocks of docs/guides/bigserial.md as they stand, beside an application that must never see a failure.
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { readPage } from "../package/docs/pages.js";
import { COMMAND, temporaryFolder } from "../support/command.js";
import { describeUnless } from "../support/conformance.js";
import { waitFor } from "../support/servers/base.js";
import { postgresMissing, program, startPostgres } from "../support/servers/postgres.js";
import { connect } from "../support/sql.js";

const OLD_ROWS = 5000;
const [tables, ...steps] = readPage("docs/guides/bigserial.md").blocks;

/** A new server, and a way to run a block on it. As the guide says, one that met a lock timeout is run again. */
async function openGuide() {
  const server = await startPostgres();
  onTestFinished(() => server.stop());
  const [{ url }, cwd] = [server, temporaryFolder()];
  writeFileSync(join(cwd, "hapax"), `#!/bin/sh\nexec "${process.execPath}" "${COMMAND}" "$@"\n`, { mode: 0o755 });
  const PATH = [cwd, dirname(program("psql")), process.env.PATH].join(":");
  const runBlock = ({ language, body }) => {
    writeFileSync(join(cwd, "block"), body);
    const [name, ...args] =
      language === "sh" ? ["bash", "-eo", "pipefail"] : ["psql", url, "-v", "ON_ERROR_STOP=1", "-f"];
    const env = { PATH, DATABASE_URL: url, HAPAX_STORE: url };
    return promisify(execFile)(name, [...args, "block"], { cwd, env }).catch((error) => {
      if (!error.stderr.includes("lock timeout")) throw error;
      return runBlock({ language, body });
    });
  };
  return { url, query: server.query, runBlock };
}

describeUnless(postgresMissing(), "the guide from BIGSERIAL", () => {
  const keys = ["bigserial", "bigint GENERATED ALWAYS AS IDENTITY"];
  test.for(keys)("takes a table in use from %s to snowflakes, and loses no row, link or write", async (key) => {
    const { url, query, runBlock } = await openGuide();
    await runBlock({ ...tables, body: tables.body.replace("bigserial", key) });
    await query(`
      INSERT INTO posts (title, created_at) SELECT n, timestamptz '2015-06-01Z' + n * 7919 % 5003 * interval '16:00:00.0017'
        FROM generate_series(1, ${OLD_ROWS}) n;
      INSERT INTO comments (post_id, body) SELECT id, title FROM posts`);

    // It knows the old posts only by their old IDs, to the end. A comment's body is the title of its post.
    const app = await connect(url);
    let [rounds, isOver, addComment] = [0, false, "INSERT INTO comments (post_id, body) VALUES (#, '#')"];
    const running = (async () => {
      for (; !isOver; rounds++, await sleep(2)) {
        await app.query("INSERT INTO posts (title) VALUES ('new')");
        const { rowCount } = await app.query(addComment.replaceAll("#", 1 + ((rounds * 613) % OLD_ROWS)));
        expect(rowCount).toBe(1);
      }
    })().finally(() => app.end());
    for (const step of steps) {
      if (step.body.startsWith("PREPARE")) {
        await app.query(step.body);
        addComment = "EXECUTE add_comment(#, '#')";
      } else await runBlock(step);
      const before = rounds;
      await Promise.race([running, waitFor("the application", () => rounds > before + 5)]);
    }
    isOver = true;
    await running;

    const [counts] = await query(`SELECT
      (SELECT count(*) FROM posts)::int AS posts,
      (SELECT count(*) FROM posts WHERE old_id::text = title
        AND hapax.posts_time(id) = date_trunc('milliseconds', created_at))::int AS "withOwnTime",
      (SELECT count(*) FROM posts WHERE id < hapax.posts_first_at('2015-06-01Z'))::int AS serial,
      (SELECT count(*) > 0 FROM posts WHERE old_id IS NULL) AS "hasNew",
      (SELECT count(*) FROM comments JOIN posts ON posts.id = post_id AND title = body)::int AS linked`);
    const all = OLD_ROWS + rounds;
    expect(counts).toEqual({ posts: all, withOwnTime: OLD_ROWS, serial: 0, hasNew: true, linked: all });
  });

  test.for([
    ["comments", "INSERT INTO posts (title) VALUES ('new')"],
    ["posts", "INSERT INTO comments (post_id) VALUES (1)"],
  ])("step 3 never deadlocks a transaction that holds %s and then wants the other table", async ([held, write]) => {
    const { url, query, runBlock } = await openGuide();
    await runBlock(tables);
    await query("INSERT INTO posts (title) VALUES ('old')");
    const app = await connect(url);
    onTestFinished(() => app.end());
    await app.query(`BEGIN; LOCK ${held} IN ROW EXCLUSIVE MODE`);

    const changing = runBlock(steps.find(({ body }) => body.includes("ON UPDATE CASCADE")));
    await waitFor("step 3 to wait", async () => (await query("SELECT FROM pg_locks WHERE NOT granted")).length > 0);
    expect((await app.query(write)).rowCount).toBe(1);
    await app.query("COMMIT");
    await changing;
  });
});
