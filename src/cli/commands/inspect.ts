import { existsSync } from "node:fs";
import type { Command } from "commander";
import { inspectionsOf } from "../../formats/inspection/describe.js";
import { MAX_PASTED_LENGTH, type Reader, readerOf, unreadIn } from "../../formats/inspection/read.js";
import { invalidOption } from "../../options.js";
import { KEYS_VARIABLE } from "../../public-id/keys.js";
import { type Answerer, answerEach, atLine } from "../input.js";
import { ownOfFlags } from "../inspect/own.js";
import { roundingWarner } from "../inspect/rounding.js";
import { annotate, viewOf } from "../inspect/view.js";
import { jsonLine, say } from "../output.js";
import { addSubjectFlags, refuseFlags, type SubjectFlags, subjectOf } from "../subject.js";

interface Flags extends SubjectFlags {
  keyFile?: string;
  scan?: boolean;
  json?: boolean;
}

/** A Firebase push ID would be taken for a flag. No argument can hold a NUL, so one before it marks it. */
const PUSH_ID = /^-[A-Z][\w-]{18}$/;
const SHIELD = "\0";

const EXAMPLES = `
Examples:
  hapax inspect 017f22e2-79b0-7cc3-98c4-dc0c0c07398f
  hapax inspect 'https://x.com/someone/status/1445078208190291968?s=20'
  hapax inspect --store postgres://app@db/shop 262364012345675776
  hapax inspect --format discord 175928847299117063
  hapax inspect --generator orders < order-numbers.txt
  hapax inspect --json < ids.txt
  tail -f app.log | hapax inspect --scan`;

export function register(program: Command): void {
  const command = program
    .command("inspect")
    .description("say what an ID is, when it was made and what it gives away")
    .argument("[id...]", "an ID, or text that holds some. Without any, it reads the lines of standard input");
  const parseOptions = command.parseOptions.bind(command);
  command.parseOptions = (args) => parseOptions(args.map((arg) => (PUSH_ID.test(arg) ? SHIELD + arg : arg)));
  addSubjectFlags(command)
    .option("--key-file <file>", `the keys of your public IDs, to show their numbers (default: $${KEYS_VARIABLE})`)
    .option("--scan", "find the IDs in a log, and annotate each line")
    .option("--json", "print one line of JSON for each ID")
    .addHelpText("after", EXAMPLES)
    .action(async (args: string[], flags: Flags) => {
      const ids = args.map((arg) => arg.replace(SHIELD, ""));
      if (flags.scan) refuseFileNames(ids);
      const as = await subjectOf(flags);
      if (as) refuseFlags(flags, ["keyFile"], "IDs whose format or generator is named");
      const reader = readerOf(as ? { as } : { own: await ownOfFlags(flags) });
      const answerer = (flags.scan ? scanning : inspecting)(reader, as !== undefined, flags);
      await answerEach(ids, { ...answerer, json: flags.json });
    });
}

function inspecting({ read }: Reader, isNamed: boolean, { json }: Flags): Answerer {
  const checkRounding = roundingWarner();
  return {
    maxLength: MAX_PASTED_LENGTH,
    answer(input, lineNumber) {
      const found = read(input);
      for (const { text } of found) checkRounding(text, lineNumber);
      for (const warning of unreadIn(input, found)) say(`hapax: ${atLine(lineNumber, warning)}`);
      if (!json) return found.map((each) => viewOf(each, isNamed));
      return jsonLine({ input, readings: found.flatMap((each) => inspectionsOf(each, isNamed)) });
    },
  };
}

function scanning({ scan }: Reader, isNamed: boolean, { json }: Flags): Answerer {
  function* asJson(text: string, line: number | undefined): Iterable<string> {
    for (const found of scan(text, Date.now())) {
      yield jsonLine({ input: found.text, line, readings: inspectionsOf(found, isNamed) });
    }
  }
  return {
    maxLength: Number.POSITIVE_INFINITY,
    keepsBlankLines: true,
    answer: json ? asJson : (text) => annotate(text, scan(text, Date.now())),
  };
}

/** Scanning a file's name in place of the file would find nothing, and look like success. */
function refuseFileNames(args: readonly string[]): void {
  const file = args.find((arg) => existsSync(arg));
  if (file !== undefined) throw invalidOption("The text to scan", file, "to scan that file, put < before its name.");
}
