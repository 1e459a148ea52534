import { invalidOption } from "../options.js";

/** Text, which counts as its UTF-8, or bytes in any container. */
export type Content = string | ArrayBuffer | ArrayBufferView;

export const LONE_SURROGATE = /[\ud800-\udfff]/u;

/** `instanceof` fails on an array from another realm, as under Jest. */
export function isBytes(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value) && (value as Uint8Array)[Symbol.toStringTag] === "Uint8Array";
}

/** Of well-formed text. Jest's jsdom has no TextEncoder. */
export function utf8Of(text: string): Uint8Array {
  if (typeof TextEncoder === "function") return new TextEncoder().encode(text);
  return Uint8Array.from(unescape(encodeURIComponent(text)), (byte) => byte.charCodeAt(0));
}

export function contentToBytes(what: string, content: Content): Uint8Array {
  if (typeof content === "string") {
    // UTF-8 would turn every lone surrogate into U+FFFD, and give different texts one ID.
    if (LONE_SURROGATE.test(content))
      throw invalidOption(what, content, "it has a lone surrogate. Mend it, or give bytes.");
    return utf8Of(content);
  }
  if (ArrayBuffer.isView(content)) return new Uint8Array(content.buffer, content.byteOffset, content.byteLength);
  if ({}.toString.call(content) === "[object ArrayBuffer]") return new Uint8Array(content);
  throw invalidOption(what, content, "give a string, a Uint8Array or an ArrayBuffer.");
}

/** Four big-endian bytes as a signed word. */
export function wordAt(bytes: Uint8Array, offset: number): number {
  return (
    ((bytes[offset] as number) << 24) |
    ((bytes[offset + 1] as number) << 16) |
    ((bytes[offset + 2] as number) << 8) |
    (bytes[offset + 3] as number)
  );
}
