import { type Command, Option } from "commander";
import { jumpOf, raise } from "../../admin/raise.js";
import { HapaxError } from "../../errors.js";
import type { RaiseTarget } from "../../issuing/index.js";
import { canAsk, confirm } from "../confirm.js";
import { jsonLine, say, write } from "../output.js";
import { addReportFlags, type ReportFlags, withStore } from "../store.js";

type Flags = ReportFlags & RaiseTarget;

const HELP = `
Use it when moving from another system, or for what \`hapax recover\` cannot cover. It never lowers anything.
Processes that are running keep what they have in hand, so restart them afterwards.
On a terminal, it asks before it skips over half of what is left.

Examples:
  hapax raise orders --to 2000000                    the next number is 2000000 or more
  hapax raise app --to 2026-03-01T12:00Z             every new ID has a later time
  hapax raise app --above 262364012345675776         every new ID is greater
  hapax raise orders --above ORD-20261225-0004185    that day's counter goes on above 418
  hapax raise tickets --scope shop-1 --to 5000       one scope of a scoped generator
  hapax raise bookings --above 7KQ2XM                codes go on after that one`;

export function register(program: Command): void {
  const command = program
    .command("raise")
    .description("move a generator past IDs that the store does not know of")
    .argument("<name>", "the generator")
    .option("--to <floor>", "the lowest number to go on from; for a snowflake, a time")
    .addOption(new Option("--above <id>", "the greatest ID that is in use").conflicts("to"))
    .option("--scope <scope>", "one scope of a scoped generator")
    .option("--all-scopes", "every scope that the store knows of");
  addReportFlags(command)
    .addHelpText("after", HELP)
    .action(async (name: string, { store, witness, acknowledge, json, ...target }: Flags) => {
      if ((target.to ?? target.above) === undefined) {
        throw new HapaxError("INVALID_OPTION", "Say how far to raise it, with --to or --above.");
      }
      const { message, ...result } = await withStore({ store, witness, acknowledge }, async (registry) => {
        const { skipped = 0n, left = 0n } = (canAsk() && (await jumpOf(registry, name, target))) || {};
        if (skipped * 2n > left)
          await confirm(`This skips ${skipped} of the ${left} values that ${name} has left, for good.`);
        return raise(registry, name, target);
      });
      if (json) await write(jsonLine(result));
      else say(`${message} Running processes still issue the IDs that they have already reserved.`);
    });
}
