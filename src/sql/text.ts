// Pieces of PL/pgSQL. None has `?` or `%`, which the drivers of migration tools take for parameters.
import type { ErrorCode } from "../errors.js";

/** An expression among the texts of a message. */
export interface Expression {
  readonly sql: string;
}

/** It must stay text inside dollar quotes too, and whatever `standard_conforming_strings` is. */
export function literal(text: string): string {
  if (/[$\\]|[^ -~]/.test(text)) throw new TypeError(`${JSON.stringify(text)} cannot be put in SQL`);
  return `'${text.replaceAll("'", "''")}'`;
}

/** Those of a sequence that has run out, and of a missing right. */
const SQL_STATES: Partial<Record<ErrorCode, string>> = { EXHAUSTED: "2200H", STORE_DENIED: "42501" };

export function fail(code: ErrorCode, ...parts: (string | Expression)[]): string {
  const message = parts.map((part) => (typeof part === "string" ? literal(part) : part.sql)).join(", ");
  const state = SQL_STATES[code] ?? "55000";
  return `RAISE USING ERRCODE = '${state}', MESSAGE = concat('hapax: ', ${message}, ' (${code})');`;
}

/** For a block that stands in a template at this depth. */
export function indent(depth: number, block: string): string {
  return block.replace(/\n(?!\n)/g, `\n${"  ".repeat(depth)}`);
}
