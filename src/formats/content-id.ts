import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import { refuseExtra } from "../arguments.js";
import { invalidId } from "../options.js";
import { type Content, contentToBytes } from "./bytes.js";
import type { Format } from "./format.js";
import type { Reading } from "./reading.js";

const DIGITS = /^[0-9a-f]{64}$/i;

/**
 * The ID of some bytes or text: its SHA-256 in hex, as `sha256sum` prints it.
 *
 * @example
 * contentId("abc"); // "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
 */
export function contentId(data: Content): string;
export function contentId(data: Content, ...rest: unknown[]): string {
  refuseExtra("contentId", rest);
  return bytesToHex(sha256(contentToBytes("The content", data)));
}

function decodeContentId(id: string): Reading {
  if (!DIGITS.test(id)) throw invalidId(id, "a content ID", "give 64 hex digits.");
  return { format: "contentid", fields: { sha256: id.toLowerCase() } };
}

export const CONTENT_ID: Format = {
  decode: decodeContentId,
  derive: (data) => contentId(data),
  recognition: { shape: DIGITS, alphabet: "hex", isOpaque: true },
  fromPasted: (hex) => hex,
  reveals: () => ["its content, to whoever can guess it"],
};
