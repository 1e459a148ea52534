import { type Command, Option } from "commander";
import { HapaxError } from "../../errors.js";
import { isoTime } from "../../formats/time.js";
import { invalidOption } from "../../options.js";
import { readRowFile } from "../backfill/file.js";
import { type Fields, formatMaker, snowflakesOf } from "../backfill/ids.js";
import type { OnRow, Table } from "../backfill/table.js";
import type { TimeFlags } from "../backfill/times.js";
import { pairsOption } from "../kind-flags.js";
import { say, write } from "../output.js";
import { type ShowCount, withCount } from "../progress.js";
import { addStoreFlag, type StoreFlags, withStore } from "../store.js";
import { meansFormat, refuseFlags } from "../subject.js";

interface Flags extends StoreFlags, TimeFlags {
  column?: string;
  idColumn?: string;
  prefix?: string;
  field?: Fields;
  fieldColumn?: Fields;
}

const MAX_ROWS = 10_000_000;
const ROWS_A_WRITE = 16_384;

const HELP = `
Each row is printed as it came, with its ID as a last column. Every row is checked before any ID is reserved, so it
takes up to 500 MB and 10,000,000 rows. Give more in parts, the oldest first.

Example:
  psql -c '\\copy (SELECT id, created_at FROM posts) TO STDOUT CSV HEADER' | hapax backfill app --column created_at`;

export function register(program: Command): void {
  const command = program
    .command("backfill")
    .description("give IDs to rows from the past")
    .argument("<name>", "a snowflake whose epoch lies before the oldest row, or a format such as uuidv7")
    .argument("[file]", "a time a line, or a table with --column (default: standard input)")
    .option("--column <name>", "the column that has the time; in a file with no header, its place from 1")
    .option("--id-column <name>", "the name of the added column (default: new_id)")
    .option("--time-zone <zone>", "the IANA zone of times that have no offset")
    .addOption(new Option("--date-order <order>", "how to read 01/02/2024").choices(["dmy", "mdy"]))
    .option("--unix-seconds", "read a plain number as Unix seconds, not ms")
    .option("--missing-time <time>", "the time for rows whose own is empty, NULL or 0000-00-00")
    .option("--prefix <prefix>", "a TypeID's prefix")
    .addOption(pairsOption("--field <name=value>", "an extra field for all rows, such as datacenter=3"))
    .addOption(
      pairsOption("--field-column <name=column>", "a field of --per-call from a column, such as shard=shard_id"),
    );
  addStoreFlag(command)
    .addHelpText("after", HELP)
    .action((name: string, file: string | undefined, flags: Flags) =>
      withCount((showCount) => run(name, file, flags, showCount), true),
    );
}

async function run(name: string, file: string | undefined, flags: Flags, showCount: ShowCount): Promise<void> {
  const { column, idColumn = "new_id", field = {}, fieldColumn = {} } = flags;
  if (column === undefined && (flags.idColumn ?? flags.fieldColumn) !== undefined) {
    throw new HapaxError(
      "INVALID_OPTION",
      "--id-column and --field-column are for a table. Name its time with --column.",
    );
  }
  if (!/^[A-Za-z_]\w*$/.test(idColumn)) throw invalidOption("--id-column", idColumn, "use letters, digits and _.");
  const twice = Object.keys(fieldColumn).find((each) => Object.hasOwn(field, each));
  if (twice !== undefined) throw invalidOption("The field", twice, "give it with either --field or --field-column.");
  const make = (await meansFormat(name, flags)) ? formatMaker(name, flags.prefix) : undefined;
  refuseFlags(flags, make ? ["field", "fieldColumn"] : ["prefix"], name);
  // Loaded here, so that `hapax --help` does not wait for their libraries.
  const [{ errorAt, readLinesAsRows, readTable }, { TimeReader }] = await Promise.all([
    import("../backfill/table.js"),
    import("../backfill/times.js"),
  ]);
  const reader = new TimeReader(flags);
  const text = await readRowFile(file);

  const [times, fieldsByRow, fieldNames] = [[] as number[], [] as Fields[], Object.keys(fieldColumn)];
  const ends = new Uint32Array(MAX_ROWS);
  let earliest = Number.POSITIVE_INFINITY;
  // Rows with the same values share one object, or ten million would fill the heap.
  const shared = new Map<string, Fields>();
  const fieldsOf = (values: string[]): Fields => {
    const key = values.join("\0");
    const fields = shared.get(key) ?? Object.fromEntries(fieldNames.map((each, at) => [each, values[at] as string]));
    shared.set(key, fields);
    return fields;
  };
  const addRow: OnRow = ([cell = "", ...values], end) => {
    if (times.length === MAX_ROWS)
      throw new HapaxError("INVALID_OPTION", "The input has over 10,000,000 rows. Give it in parts, the oldest first.");
    const time = reader.read(cell);
    if (make && time > Date.now())
      throw new HapaxError("INVALID_OPTION", `${isoTime(time)} is in the future. Check its time zone.`);
    // A format refuses a time before its epoch, which must be known before any row is printed.
    if (time < earliest) make?.(time);
    earliest = Math.min(earliest, time);
    ends[times.push(time) - 1] = end;
    if (values.length > 0) fieldsByRow.push(fieldsOf(values));
    if (times.length % ROWS_A_WRITE === 0) showCount(times.length, "checking");
  };
  const onRow: OnRow = (cells, end) => {
    try {
      addRow(cells, end);
    } catch (error) {
      throw error instanceof HapaxError ? errorAt(text, end, error) : error;
    }
  };
  const table =
    column === undefined
      ? readLinesAsRows(text, onRow)
      : readTable(text, [column, ...Object.values(fieldColumn)], onRow);
  if (table.header.includes(idColumn))
    throw invalidOption("--id-column", idColumn, "the input has such a column. Choose another name.");

  const reserve = (): Promise<bigint[]> =>
    withStore({ ...flags, ifMissing: "fail" }, (registry) => {
      showCount(times.length, "sorting");
      return snowflakesOf(registry, name, times, field, fieldsByRow);
    }).catch((error: HapaxError & { index?: number }) => {
      if (error.index === undefined) throw error;
      const message = error.message.replace(/^times\[\d+\]: /, "");
      throw errorAt(text, ends[error.index] as number, { code: error.code, message });
    });
  const ids = make ? [] : await reserve();
  const idOf = (row: number): string => (make ? make(times[row] as number) : String(ids[row]));
  await print(text, table, idColumn, ends.subarray(0, times.length), idOf, showCount);
  if (reader.doubtful > 0) {
    say(
      `Times in an hour that the clocks of ${flags.timeZone} skip or repeat were read as from before the change: ${reader.doubtful}.`,
    );
  }
}

async function print(
  text: string,
  { delimiter, header, headerEnd }: Table,
  idColumn: string,
  ends: Uint32Array,
  idOf: (row: number) => string,
  showCount: ShowCount,
): Promise<void> {
  let from = headerEnd;
  let output = header.length === 0 ? "" : text.slice(0, headerEnd) + delimiter + idColumn;
  for (const [row, end] of ends.entries()) {
    output += text.slice(from, end) + delimiter + idOf(row);
    from = end;
    if ((row + 1) % ROWS_A_WRITE > 0) continue;
    await write(Buffer.from(output, "latin1"));
    output = "";
    showCount(row, "writing");
  }
  await write(Buffer.from(output + (text.slice(from) || (from > 0 ? "\n" : "")), "latin1"));
}
