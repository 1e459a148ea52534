import { createReadStream } from "node:fs";
import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { HapaxError } from "../../errors.js";
import { messageOf, show } from "../../text.js";
import { say } from "../output.js";

/** All of it is held at once, since every row is checked before any ID is reserved. */
const MAX_BYTES = 500_000_000;

/** Its bytes, one a character, so that rows go out as they came in any encoding. After a byte-order mark, in UTF-8. */
export async function readRowFile(path: string | undefined): Promise<string> {
  const isInput = path === undefined || path === "-";
  if (isInput && process.stdin.isTTY) say("Reading standard input. Ctrl-D ends it.");
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of isInput ? process.stdin : createReadStream(path, { highWaterMark: 1 << 20 })) {
      size += chunk.length;
      if (size > MAX_BYTES) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw new HapaxError("INVALID_OPTION", `Cannot read ${show(path ?? "-")}: ${messageOf(error)}. Check the path.`);
  }
  if (size > MAX_BYTES)
    throw new HapaxError(
      "INVALID_OPTION",
      "The input is over 500 MB. Export only the key and the time, or give it in parts, the oldest first.",
    );
  const bytes = Buffer.concat(chunks);
  return (getBOMEncoding(bytes) ? Buffer.from(legacyHookDecode(bytes)) : bytes).toString("latin1");
}
