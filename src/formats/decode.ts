import { checkOptionNames, invalidId } from "../options.js";
import { isLayoutName, type LayoutOptions, resolveLayout } from "./layout.js";
import { refuseOtherOptions } from "./names.js";
import type { Reading } from "./reading.js";
import { decodeSnowflake, type SnowflakeInput } from "./snowflake.js";
import { type FormatName, toFormat } from "./table.js";

/** `epoch` and `tickMs` are for snowflakes. */
export interface DecodeOptions extends Omit<LayoutOptions, "layout"> {
  /** The prefix that a TypeID must have. */
  prefix?: string;
}

/**
 * Reads an ID as one format, or throws `INVALID_ID`, so it is also the validator. It is strict: for pasted text, or
 * an ID of unknown format, use `inspect`.
 *
 * @param format A format's name, or a snowflake's bit fields, such as `"time:41,worker:10,sequence:12"`.
 * @example
 * decode("01ARZ3NDEKTSV4RRFFQ69G5FAV", "ulid").time; // 2016-07-30T23:54:10.259Z
 * decode(request.params.id, "typeid", { prefix: "user" });
 */
export function decode(id: SnowflakeInput, format: FormatName | (string & {}), options?: DecodeOptions): Reading {
  if (typeof format === "string" && isLayoutName(format)) {
    checkDecodeOptions(format, options, ["epoch", "tickMs"]);
    return decodeSnowflake(resolveLayout({ ...options, layout: format }), id);
  }
  const entry = toFormat(format);
  checkDecodeOptions(format, options, entry.takes ?? []);
  if (entry.number && typeof id === "bigint") return entry.decode(String(id), {});
  if (typeof id !== "string") throw invalidId(id, `an ID of ${format}`, "give it as a string.");
  return entry.decode(id, options ?? {});
}

function checkDecodeOptions(format: string, options: DecodeOptions | undefined, applicable: readonly string[]): void {
  if (options === undefined) return;
  checkOptionNames("decode", options, ["prefix", "epoch", "tickMs"]);
  refuseOtherOptions(format, options, applicable);
}
