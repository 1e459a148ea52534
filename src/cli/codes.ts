// What `convert` and `check` share: each answers one code a line, as text or as JSON.
import { HapaxError } from "../errors.js";
import { printable } from "../text.js";
import { answerEach } from "./input.js";
import { jsonLine } from "./output.js";

/** The flags have been checked by now, so whatever `answer` refuses is the fault of that one input. */
export function answerCodes(
  args: readonly string[],
  json: boolean | undefined,
  answer: (input: string) => string,
): Promise<void> {
  return answerEach(args, {
    answer(input): string {
      try {
        const output = answer(input);
        return json ? jsonLine({ input, output }) : `${printable(output)}\n`;
      } catch (error) {
        throw error instanceof HapaxError ? new HapaxError("INVALID_ID", error.message) : error;
      }
    },
    json,
  });
}
