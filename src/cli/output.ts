// Data goes to standard output, and all else to standard error.
import { printable } from "../text.js";

/** The reader has gone, as after `| head`. A command lets this pass through its clean-up, and then ends quietly. */
export class ClosedOutput extends Error {}

/** In place of the `location` of a store that has none. */
export const UNNAMED_STORE = "(it does not say where it is)";

// A failed write is reported to its callback; without a listener it would also end the process.
process.stdout.on("error", () => {});
process.stderr.on("error", () => {});

/** Resolves when the data has been handed on, so a slow reader slows the command and memory stays flat. */
export function write(data: string | Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(data, (error?: NodeJS.ErrnoException | null) => {
      if (!error) resolve();
      else reject(error.code === "EPIPE" || error.code === "ERR_STREAM_DESTROYED" ? new ClosedOutput() : error);
    });
  });
}

export function writeLines(lines: readonly string[]): Promise<void> {
  return write(lines.map((line) => `${printable(line)}\n`).join(""));
}

/** One line of JSON, with a bigint as a string. It escapes the control characters that JSON itself lets through. */
export function jsonLine(value: unknown): string {
  const json = JSON.stringify(value, (_, item) => (typeof item === "bigint" ? String(item) : item));
  const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${json.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (char) => char.split("").map(escapeUnit).join(""))}\n`;
}

/** Rows of cells as aligned lines. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

/** A message for the person at the terminal. It may have several lines. */
export function say(message: string): void {
  process.stderr.write(`${message.split("\n").map(printable).join("\n")}\n`);
}
