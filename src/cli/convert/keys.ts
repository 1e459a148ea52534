// Keys never come from an argument, which other users of the machine can see, and no message shows one.
import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { invalidKeys, KEYS_VARIABLE, type PublicIdKeys, parseKeys } from "../../public-id/keys.js";

const MAX_FILE_BYTES = 16_384;

export async function loadKeys(file: string | undefined): Promise<PublicIdKeys> {
  const keys = parseKeys(file === undefined ? (process.env[KEYS_VARIABLE] ?? "") : await readKeyFile(file));
  if (Object.keys(keys).length > 0) return keys;
  const problem = file === undefined ? `set ${KEYS_VARIABLE}, or give --key-file` : "--key-file holds none";
  throw invalidKeys(`Public IDs have no default key: ${problem}.`);
}

async function readKeyFile(file: string): Promise<string> {
  const bytes = await buffer(createReadStream(file, { end: MAX_FILE_BYTES })).catch(({ code }) => {
    // The path is left out, in case the key itself was given in its place.
    throw invalidKeys(`--key-file cannot be read (${code}): give the path of a file that holds the keys.`);
  });
  if (bytes.length <= MAX_FILE_BYTES) return legacyHookDecode(bytes);
  throw invalidKeys(`--key-file is over ${MAX_FILE_BYTES} bytes: give a file that holds only the keys.`);
}
