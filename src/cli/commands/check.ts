import type { Command } from "commander";
import type { CheckScheme } from "../../encodings/check-digits.js";
import { CHECK_SCHEMES, type CheckSchemeName } from "../../encodings/check-schemes.js";
import { unwrap } from "../../formats/pasted.js";
import { lostDigits } from "../../formats/spreadsheet.js";
import { invalidId, toChoice } from "../../options.js";
import { show } from "../../text.js";
import { answerCodes } from "../codes.js";

const NAMES = Object.keys(CHECK_SCHEMES) as CheckSchemeName[];
/** People write long numbers in groups. A hyphen in front is a sign, and stays to be refused. */
const SEPARATORS = /(?<=\w)(?:\s+|-)(?=\w)/g;

export function register(program: Command): void {
  program
    .command("check")
    .description("verify check digits, or add them")
    .argument("[text...]", "default: the lines of standard input")
    .requiredOption("--scheme <name>", NAMES.join(", "))
    .option("--add", "add the check digits to each text")
    .option("--json", "print a line of JSON for each input")
    .addHelpText(
      "after",
      `
Examples:
  hapax check --scheme luhn 78949
  hapax check --scheme damm --add < numbers.txt`,
    )
    .action((texts: string[], flags: { scheme: string; add?: boolean; json?: boolean }) => {
      const name = toChoice("--scheme", flags.scheme, NAMES);
      return answerCodes(texts, flags.json, (input) => (flags.add ? add : verify)(name, clean(input)));
    });
}

function clean(input: string): string {
  const text = unwrap(input);
  const damage = lostDigits(text);
  if (damage !== undefined) throw invalidId(input, "a whole ID", damage);
  return text;
}

function add(name: CheckSchemeName, text: string): string {
  return text + CHECK_SCHEMES[name].compute(text.replace(SEPARATORS, ""));
}

function verify(name: CheckSchemeName, text: string): string {
  const scheme = CHECK_SCHEMES[name];
  const compact = text.replace(SEPARATORS, "");
  if (scheme.isValid(compact)) return text;
  throw invalidId(text, `valid under ${name}`, faultOf(scheme, compact.slice(0, -scheme.width)));
}

function faultOf({ takesLetters }: CheckScheme, payload: string): string {
  if (payload === "") return "it is too short to hold a check.";
  const stray = (takesLetters ? /[^0-9A-Za-z]/u : /\D/u).exec(payload)?.[0];
  if (stray === undefined) return "its check does not match. Look for a typing mistake.";
  return `${show(stray)} is not a digit${takesLetters ? " or a letter" : ""}.`;
}
