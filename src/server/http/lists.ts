// Lists of IDs as bytes. Most of a batch's time goes here, so numbers in a row are written without a string each.
import type { Block } from "../../records/block.js";
import { type Slice, textsOf } from "../served.js";
import { JSON_TYPE, TEXT_TYPE } from "./replies.js";

/** A list is `open`, then its IDs with `between` them, then `close`. */
export interface ListForm {
  type: string;
  open: string;
  /** Whether each ID is a JSON string. */
  isQuoted: boolean;
  between: string;
  close: string;
}

export const JSON_LIST: ListForm = { type: JSON_TYPE, open: '{"ids":[', isQuoted: true, between: ",", close: "]}" };
export const TEXT_LIST: ListForm = { type: TEXT_TYPE, open: "", isQuoted: false, between: "\n", close: "\n" };

const ZERO = 0x30;
/** Consecutive numbers differ only in their last four digits, for up to this many. */
const SPAN = 10_000;

export async function writeList(slices: AsyncIterable<Slice>, form: ListForm): Promise<Buffer<ArrayBuffer>> {
  const pieces: Buffer[] = [];
  for await (const slice of slices) pieces.push(...piecesOf(slice, form));
  const body = pieces.map((piece, index) => (index === 0 ? piece.subarray(form.between.length) : piece));
  return Buffer.concat([Buffer.from(form.open), ...body, Buffer.from(form.close)]);
}

/** Every ID has `between` before it. */
function piecesOf(slice: Slice, form: ListForm): Buffer[] {
  if (!Array.isArray(slice) && slice.step === 1n && slice.first >= SPAN) return consecutive(slice, form);
  const ids = textsOf(slice);
  return [Buffer.from(form.between + (form.isQuoted ? JSON.stringify(ids).slice(1, -1) : ids.join(form.between)))];
}

/** Fills each piece with copies of its first number, and then corrects the last four digits. */
function consecutive({ first, count }: Block, { isQuoted, between }: ListForm): Buffer[] {
  const quote = isQuoted ? '"' : "";
  const pieces: Buffer[] = [];
  for (let done = 0; done < count; ) {
    const start = first + BigInt(done);
    const low = Number(start % BigInt(SPAN));
    const size = Math.min(count - done, SPAN - low);
    const unit = `${between}${quote}${start}${quote}`;
    const piece = Buffer.alloc(size * unit.length, unit, "latin1");
    for (let value = low, at = unit.length - quote.length - 4; value < low + size; value++, at += unit.length) {
      piece[at] = ZERO + ((value / 1000) | 0);
      piece[at + 1] = ZERO + (((value / 100) | 0) % 10);
      piece[at + 2] = ZERO + (((value / 10) | 0) % 10);
      piece[at + 3] = ZERO + (value % 10);
    }
    pieces.push(piece);
    done += size;
  }
  return pieces;
}
