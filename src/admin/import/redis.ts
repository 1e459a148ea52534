import { CONNECT_MS, inSession } from "../../stores/read-only.js";
import { redisServer } from "../../stores/redis/server.js";
import { redisTarget } from "../../stores/redis/target.js";
import { type Found, isWhole, notWhole, type Snapshot } from "./source.js";

/** Each key holds the last number handed out, as INCR leaves it. A replica is refused. */
export async function redisSnapshot(url: string, keys: string[]): Promise<Snapshot> {
  const target = redisTarget(url, ["acceptRisk"]);
  const found: Found[] = [];
  let mayHaveForgotten = false;
  for (const key of keys) {
    const server = redisServer(target, { key, commands: "+get", acceptRisk: true });
    const open = async () => ({ client: server, destroy: () => server.close() });
    await inSession(target.location, open, async () => {
      const findings = await server.open(AbortSignal.timeout(CONNECT_MS));
      mayHaveForgotten ||= findings.some(({ setting }) => setting.startsWith("append"));
      found.push(positionOf(key, await server.use(AbortSignal.timeout(CONNECT_MS), (send) => send("GET", key))));
    });
  }
  const warning = "The source may not keep every write through a restart. If it ever lost some, give a `margin`.";
  return { location: target.location, found, warnings: mayHaveForgotten ? [warning] : [] };
}

function positionOf(key: string, value: unknown): Found {
  if (value === null) return { key, problem: "The key does not exist. Check it, and the number of the database." };
  return isWhole(value) ? { key, floor: BigInt(value) + 1n } : notWhole(key, "Its value", value);
}
