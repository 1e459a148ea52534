// Text as people save it: UTF-8, or UTF-16 with its byte-order mark, with any line ending.
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { refusal } from "../options.js";

/** In bytes. A line is held whole, and this is half of what a string can hold. */
const MAX_LINE_BYTES = 256_000_000;

export interface Line {
  /** From 1. An argument has none. */
  number: number | undefined;
  text: string;
}

/** The lines, in batches as they arrive. */
export async function* readLines(source: AsyncIterable<Uint8Array>): AsyncGenerator<Line[]> {
  const lines: Line[] = [];
  let number = 0;
  const input = new PassThrough();
  const reader = createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY });
  reader.on("line", (text) => lines.push({ number: ++number, text }));
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let bytesOfLine = 0;
  for await (const chunk of source) {
    decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? "utf-8");
    reader.write(decoder.decode(chunk, { stream: true }));
    bytesOfLine = lines.length > 0 ? 0 : bytesOfLine + chunk.length;
    if (bytesOfLine > MAX_LINE_BYTES) throw refusal(`Line ${number + 1} is over 256 MB. Break it into lines.`);
    if (lines.length > 0) yield lines.splice(0);
  }
  input.end(decoder?.decode());
  await new Promise((resolve) => reader.once("close", resolve));
  yield lines;
}
