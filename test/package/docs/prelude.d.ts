// What a sample may use without declaring it, beside the package's exports.
import type { Hapax, Snowflake } from "hapax-id";

declare global {
  const hapax: Hapax;
  const ids: Snowflake;
  const url: string;
  const id: string;
  const ca: string;
  const request: { params: { id: string } };
  function reserveElsewhere(count: number, signal: AbortSignal): Promise<bigint>;
}
