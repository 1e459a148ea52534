// Calls in Thrift's binary protocol, over its framed transport.
import { HapaxError } from "../../errors.js";
import { MAX_FRAME_BYTES } from "../limits.js";
import { type Bytes, frameTooLarge, INCOMPLETE } from "../tcp/protocol.js";

export interface ThriftCall {
  method: Bytes;
  /** Where in the frame the call's number is, which its reply repeats. */
  sequenceAt: number;
  /** The first argument, if it is the string with the number 1. No method of Snowflake has another. */
  argument: Bytes | undefined;
}

export const VERSION = 0x8001;
export const MESSAGE = { call: 1, reply: 2, exception: 3 };
export const TYPE = { stop: 0, i32: 8, i64: 10, string: 11 };

/** The offset after the frame at `start`, or INCOMPLETE. An oversized one is refused as soon as its length is in. */
export function endOfFrame(input: Buffer, start: number): number {
  if (input.length - start < 4) return INCOMPLETE;
  if (input.readUInt16BE(start) === VERSION) throw malformed("it has no frame. Use the framed transport");
  const size = 4 + input.readUInt32BE(start);
  if (size > MAX_FRAME_BYTES) throw frameTooLarge();
  return start + size > input.length ? INCOMPLETE : start + size;
}

/** Reads a whole frame up to the call's first argument. The frame says where the call ends, so the rest is passed over. */
export function readCall(frame: Buffer): ThriftCall {
  // It starts after the frame's length.
  let offset = 4;
  const take = (size: number): Buffer => {
    if (size < 0) throw malformed("a size is negative");
    if (size > frame.length - offset) throw malformed("its frame ends too soon");
    offset += size;
    return frame.subarray(offset - size, offset);
  };
  const int = (size: number): number => take(size).readIntBE(0, size);
  const head = int(4);
  // Twitter's server also took the older header, which has no version and starts with the name.
  const isStrict = head < 0;
  if (isStrict && head >>> 16 !== VERSION) throw malformed("it is not in version 1 of the binary protocol");
  const method = take(isStrict ? int(4) : head).toString("latin1");
  if ((isStrict ? head & 255 : int(1)) !== MESSAGE.call) throw malformed("it is not a call");
  const sequenceAt = offset;
  take(4);
  const hasArgument = int(1) === TYPE.string && int(2) === 1;
  return { method, sequenceAt, argument: hasArgument ? take(int(4)).toString("latin1") : undefined };
}

function malformed(reason: string): HapaxError {
  return new HapaxError("INVALID_OPTION", `The Thrift message cannot be read: ${reason}.`);
}
