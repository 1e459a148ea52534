// Commands that answer each argument, or each line of standard input.

import { readLines } from "../admin/lines.js";
import { HapaxError } from "../errors.js";
import { show } from "../text.js";
import { jsonLine, say, write } from "./output.js";

/** In characters. */
const MAX_LINE_LENGTH = 4096;
/** In characters. Output is handed on in pieces of about this size, however much one line gives. */
const OUTPUT_LENGTH = 262_144;

export interface Answerer {
  /** What to print for one input, line end included. It throws INVALID_ID for an input that it cannot read. */
  answer(text: string, lineNumber: number | undefined): string | Iterable<string>;
  /** Whether such an input gets a line of JSON, beside the message on standard error. */
  json?: boolean | undefined;
  /** Default 4,096. */
  maxLength?: number;
  /** Whether a line of nothing but spaces is answered too. By default it is skipped. */
  keepsBlankLines?: boolean;
}

/**
 * Answers each argument or, with none, each line of standard input. A bad input is reported with its line number, the
 * rest are still read, and the exit code is 1.
 */
export async function answerEach(args: readonly string[], answerer: Answerer): Promise<void> {
  const { maxLength = MAX_LINE_LENGTH, keepsBlankLines = args.length > 0 } = answerer;
  if (args.length === 0 && process.stdin.isTTY) say("Reading standard input, a line at a time. Ctrl-D ends it.");
  const batches = args.length > 0 ? [args.map((text) => ({ number: undefined, text }))] : readLines(process.stdin);
  for await (const lines of batches) {
    let output = "";
    for (const { number, text } of lines) {
      if (!keepsBlankLines && text.trim() === "") continue;
      try {
        if (text.length > maxLength) throw tooLong(text, maxLength);
        const answer = answerer.answer(text, number);
        for (const piece of typeof answer === "string" ? [answer] : answer) {
          output += piece;
          if (output.length < OUTPUT_LENGTH) continue;
          await write(output);
          output = "";
        }
      } catch (error) {
        // What came before a message is printed before it.
        if (output !== "") await write(output);
        if (!(error instanceof HapaxError) || error.code !== "INVALID_ID") throw error;
        const [{ code }, message] = [error, atLine(number, error.message)];
        process.exitCode = 1;
        await report(`hapax: ${message} (${code})`);
        output = answerer.json ? jsonLine({ input: text.slice(0, maxLength), error: { code, message } }) : "";
      }
    }
    if (output !== "") await write(output);
  }
}

export function atLine(number: number | undefined, message: string): string {
  return number === undefined ? message : `line ${number}: ${message}`;
}

function tooLong(text: string, maxLength: number): HapaxError {
  return new HapaxError("INVALID_ID", `${show(text)} is too long: the limit is ${maxLength} characters a line.`);
}

/** A file of nothing but bad lines must not pile its messages up behind a slow reader. */
async function report(message: string): Promise<void> {
  say(message);
  if (process.stderr.writableNeedDrain) await new Promise((resolve) => process.stderr.write("", resolve));
}
