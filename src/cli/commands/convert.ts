import type { Command } from "commander";
import { UUID_BYTE_ORDERS } from "../../formats/uuid-bytes.js";
import { KEYS_VARIABLE } from "../../public-id/keys.js";
import { answerCodes } from "../codes.js";
import { type ConvertFlags, conversionOf, FORM_NAMES } from "../convert/conversion.js";

export function register(program: Command): void {
  program
    .command("convert")
    .description("convert between encodings, a UUID's forms, and public IDs")
    .argument("[value...]", "default: the lines of standard input")
    .requiredOption("--from <form>", FORM_NAMES.join(", "))
    .requiredOption("--to <form>", "any of the same")
    .option("--integer", "convert a number, not bytes (implied by decimal, varints and public-id)")
    .option("--bits <n>", "write a fixed width that sorts; with public-id, its declared bits (default: 64)")
    .option("--no-padding", "leave out the = of base32 and base64")
    .option("--check-symbol", "base32crockford ends in its check symbol")
    .option("--byte-order <order>", `of a UUID's bytes: ${UUID_BYTE_ORDERS.join(", ")}`)
    .option("--prefix <prefix>", "of a typeid or a public-id")
    .option("--alphabet <name>", "of a public-id: base32 (default), digits or wordless")
    .option("--key-file <file>", `the keys of a public-id, as lines of NUMBER:HEX (default: $${KEYS_VARIABLE})`)
    .option("--current-key <n>", "the number of the key that encodes (default: the highest)")
    .option("--json", "print a line of JSON for each input")
    .addHelpText(
      "after",
      `
Examples:
  hapax convert --from decimal --to base62 --bits 64 262364012345675776
  hapax convert --from uuid --to hex --byte-order guid < uuids.txt
  hapax convert --from decimal --to public-id --prefix ord --key-file keys.txt 1001`,
    )
    .action(async (values: string[], { json, padding, ...flags }: ConvertFlags & { json?: boolean }) => {
      await answerCodes(values, json, await conversionOf(padding ? flags : { ...flags, padding }));
    });
}
