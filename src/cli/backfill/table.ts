// Rows in a text of bytes, found without being rewritten: each goes out as it came in, with one more column.
import Papa from "papaparse";
import { HapaxError } from "../../errors.js";
import { show, suggest } from "../../text.js";

export interface Table {
  delimiter: string;
  /** Empty if there is none. */
  header: readonly string[];
  /** Where the header ends, before its line end. */
  headerEnd: number;
}

/** Told the wanted cells of each row, and where the row ends, before its line end. */
export type OnRow = (cells: string[], end: number) => void;

/** A title may stand above the header. */
const MAX_HEADER_LINE = 50;
/** Empty rows, and what psql and mysql draw around a table. */
const NO_ROW = /^(?:[\s,;|"]*|\+?-+(?:\+-+)*\+?|\(\d+ rows?\)|\d+ rows? in set.*|\\\.)$/;

export function errorAt(
  text: string,
  offset: number,
  { code, message }: Pick<HapaxError, "code" | "message">,
): HapaxError {
  let line = 1;
  for (const _ of text.slice(0, offset).matchAll(/\r\n?|\n/g)) line++;
  return new HapaxError(code, `line ${line}: ${message}`);
}

function* linesOf(text: string): Iterable<{ line: string; start: number }> {
  for (const { 0: line, index: start } of text.matchAll(/[^\r\n]+/g))
    if (!NO_ROW.test(line.trim())) yield { line, start };
}

function textOf(cell: string): string {
  const text = /[\x80-\xff]/.test(cell) ? Buffer.from(cell, "latin1").toString() : cell;
  return text.trim().replace(/^"(.*)"$/, "$1");
}

/** Each line is one cell. */
export function readLinesAsRows(text: string, onRow: OnRow): Table {
  for (const { line, start } of linesOf(text)) onRow([textOf(line)], start + line.length);
  return { delimiter: "\t", header: [], headerEnd: 0 };
}

/** `columns` are names in a header, or all places from 1 in a file that has none. */
export function readTable(whole: string, columns: readonly string[], onRow: OnRow): Table {
  const hasHeader = !columns.every((column) => /^[1-9]\d*$/.test(column));
  const { delimiter, start, cells, places } = findColumns(whole, columns, hasHeader);
  const table = { delimiter, header: hasHeader ? cells : [], headerEnd: 0 };
  const text = whole.slice(start);
  let from = 0;
  Papa.parse<string[]>(text, {
    delimiter,
    quoteChar: isUnquoted(text, delimiter, cells.length) ? "\0" : '"',
    // A line may also end in CR LF, whose CR is trimmed with the spaces.
    newline: text.includes("\n") ? "\n" : "\r",
    // It would hold all lines at once.
    fastMode: false,
    step({ data, errors, meta }) {
      const [rowStart, raw] = [start + from, text.slice(from, meta.cursor).replace(/\r?\n$|\r$/, "")];
      from = meta.cursor;
      if (hasHeader && rowStart === start) table.headerEnd = start + raw.length;
      else if (NO_ROW.test(raw.trim())) return;
      else if (errors.length === 0 && data.length === cells.length) {
        const wanted = places.map((place) => textOf(data[place] as string));
        onRow(wanted, rowStart + raw.length);
      } else {
        const problem =
          errors.length > 0 ? "its quotes do not match" : `it has ${data.length} columns, not ${cells.length}`;
        const message = `${problem}. Mend the row, or export the table as CSV.`;
        throw errorAt(whole, rowStart, { code: "INVALID_OPTION", message });
      }
    },
  });
  return table;
}

/** Between tabs or bars, psql and mysql quote nothing, and so give every line all the columns. A spreadsheet quotes. */
function isUnquoted(text: string, delimiter: string, width: number): boolean {
  if ((delimiter !== "\t" && delimiter !== "|") || !text.includes('"')) return false;
  for (const { line } of linesOf(text)) if (line.split(delimiter).length !== width) return false;
  return true;
}

/** `start` is where the header, or else the first row, starts, and `cells` are its own. */
function findColumns(
  text: string,
  columns: readonly string[],
  hasHeader: boolean,
): { delimiter: string; start: number; cells: string[]; places: number[] } {
  const seen: string[] = [];
  let count = 0;
  for (const { line, start } of linesOf(text)) {
    // With no header, a cell may hold commas or an open quote, and a tab is the surer sign.
    const told = !hasHeader && line.includes("\t") ? { delimiter: "\t", quoteChar: "\0" } : {};
    const { data, meta } = Papa.parse<string[]>(line, told);
    const cells = (data[0] ?? []).map(textOf);
    const places = columns.map((column) => (hasHeader ? placeOf(cells, column) : Number(column) - 1));
    if (places.every((place) => place in cells)) return { delimiter: meta.delimiter, start, cells, places };
    seen.push(...cells.slice(0, 1000));
    if (!hasHeader || ++count === MAX_HEADER_LINE) break;
  }
  const hint = suggest(columns[0] as string, seen) || " For a file with no header, give the column's place, from 1.";
  throw new HapaxError("INVALID_OPTION", `The input has no column ${columns.map(show).join(" and ")}.${hint}`);
}

function placeOf(cells: readonly string[], column: string): number {
  const alike = cells.flatMap((cell, place) => (cell.toLowerCase() === column.toLowerCase() ? [place] : []));
  const places = alike.length > 1 ? alike.filter((place) => cells[place] === column) : alike;
  if (alike.length > 1 && places.length !== 1)
    throw new HapaxError("INVALID_OPTION", `The input has the column ${show(column)} twice. Rename one.`);
  return places[0] ?? -1;
}
