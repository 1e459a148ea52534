import { roundingWarning } from "../../formats/spreadsheet.js";
import { atLine } from "../input.js";
import { say } from "../output.js";

/** Zeros at the end may be a spreadsheet's or the ID's own, so such an ID is read, with one warning for the run. */
export function roundingWarner(): (digits: string, lineNumber: number | undefined) => void {
  let isFirst = true;
  let hasWarned = false;
  return (digits, lineNumber) => {
    // Among many IDs, some end in three zeros by chance. A spreadsheet would have rounded the first one too.
    const zeros = isFirst ? "000" : "0000";
    isFirst = false;
    const warning = !hasWarned && digits.endsWith(zeros) && roundingWarning(digits);
    if (!warning) return;
    hasWarned = true;
    say(`hapax: ${atLine(lineNumber, warning)}`);
  };
}
