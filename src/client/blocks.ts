import type { HapaxError } from "../errors.js";
import { Count, exhausted } from "../issuing/index.js";
import type { Block } from "../records/block.js";
import type { Ask } from "../records/block-source.js";
import type { Runtime } from "../waiting/runtime.js";
import type { Servers } from "./servers.js";

/** The most that a server gives in one request. */
const MAX_BLOCK_COUNT = 1_000_000;

const DECIMAL = /^\d{1,39}$/;

/** Numbers that are issued locally, as the library's are, from blocks that count as wholly issued once a server sends them. */
export function remoteCount(name: string, servers: Servers, runtime: Runtime): Count {
  const reserve = async ({ wanted, needed }: Ask): Promise<Block[]> => {
    const count = Math.min(Math.max(wanted, needed), MAX_BLOCK_COUNT);
    try {
      return await servers.ask({ route: "blocks", name, count, parse: parseBlocks });
    } catch (error) {
      // Near its end a sequence has less than a whole block, and may still have enough.
      if (count > needed && (error as HapaxError).code === "EXHAUSTED") return reserve({ wanted: 0, needed });
      throw error;
    }
  };
  const settings = {
    // The true bounds are the servers' to keep.
    bounds: { start: 0n, step: 1n, max: 0n },
    source: { reserve: (_: unknown, ask: Ask) => reserve(ask) },
    order: "blocks",
    blockLimit: MAX_BLOCK_COUNT,
  } as const;
  return new Count(name, runtime, { settings: () => settings, exhausted: () => exhausted(name) }, settings);
}

function parseBlocks({ blocks }: Record<string, unknown>): Block[] | undefined {
  if (!Array.isArray(blocks) || blocks.length === 0) return undefined;
  const isDecimal = (value: unknown): boolean => typeof value === "string" && DECIMAL.test(value);
  const parsed: Block[] = [];
  for (const block of blocks) {
    const { first, count, step } = Object(block);
    const isCount = Number.isInteger(count) && count >= 1 && count <= MAX_BLOCK_COUNT;
    if (!isCount || !isDecimal(first) || !isDecimal(step) || BigInt(step) === 0n) return undefined;
    parsed.push({ first: BigInt(first), count, step: BigInt(step) });
  }
  return parsed;
}
