// The clients in other languages, each in one thread, against a service on SQLite.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startService } from "../../test/support/service.js";

/** The IDs a second of one worker on `int63`. */
const CAP = 4_096_000;
/** Long enough for the JIT, and for blocks to grow. A burst also spends the second that it may borrow. */
const WARM_UP_MS = 1500;

export default async function (bench) {
  const { LANGUAGES, startAdapter } = await import("../../clients/suite/adapters.js");
  const folder = mkdtempSync(join(tmpdir(), "hapax-bench-"));
  bench.defer(() => rmSync(folder, { recursive: true, force: true }));
  const service = await startService();
  bench.defer(() => service.stop());
  const sliceMs = bench.quick ? 200 : 500;

  for (const entry of LANGUAGES.filter(({ language }) => language !== "JavaScript")) {
    const { language, missing } = entry;
    if (missing) {
      bench.note(`Skipped: ${missing}.`);
      continue;
    }
    const adapter = await startAdapter(entry, folder);
    bench.defer(() => adapter.signal("SIGKILL"));
    await adapter.ask("open", service.url, 30_000);
    const rate = async (kind, ms) => Number(await adapter.ask("rate", kind, ms, kind));
    const compare = async (kind, peer, target) => {
      await rate(kind, WARM_UP_MS);
      await rate("peer", sliceMs);
      const sample = (name) => rate(name === peer ? "peer" : kind, sliceMs);
      await bench.compareBy({ work: `${language}, a ${kind}`, ours: "hapax", peers: { [peer]: target }, sample });
    };
    if (language === "Python") {
      await compare("snowflake", "uuid.uuid4()", 2);
      continue;
    }
    await rate("snowflake", WARM_UP_MS);
    let figure = await rate("snowflake", 8 * sliceMs);
    // After a slow start, it was still borrowing.
    if (figure > CAP * 1.02) figure = await rate("snowflake", 8 * sliceMs);
    const work = `${language}, snowflakes sustained`;
    bench.report({ work, figure, peer: "the layout's cap", peerFigure: CAP, target: 0.9 });
    await compare("sequence", "a bare atomic counter", 0.25);
  }
}
