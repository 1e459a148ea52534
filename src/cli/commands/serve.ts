import { isatty } from "node:tty";
import { type Command, Option } from "commander";
import { HapaxError } from "../../errors.js";
import { FLAGS, variableOf } from "../../server/config/flags.js";
import type { Sources } from "../../server/config/settings.js";
import { storeFromUrl } from "../../stores/from-url.js";
import { UNNAMED_STORE } from "../output.js";
import { defaultStoreUrl } from "../store.js";

const MORE_HELP = `
Tokens come from HAPAX_TOKEN, HAPAX_ADMIN_TOKEN or the config file. Flags beat the environment, which beats the file.
SIGHUP reads the file's tokens and the certificate again.

Example:
  hapax serve --resp-port 4273
  curl -X POST localhost:4272/v1/ids/snowflake
  redis-cli -p 4273 INCR sequence`;

export function register(program: Command): void {
  const command = program
    .command("serve")
    .description("give IDs to other programs, over HTTP and the Redis protocol")
    .option("--config <file>", "settings in YAML or JSON [HAPAX_CONFIG]")
    .addHelpText("after", MORE_HELP);
  const options = Object.entries(FLAGS).map(([setting, flag]) => {
    const option = new Option(flag.usage, `${flag.help} [${variableOf(flag)}]`);
    command.addOption(option);
    return [setting, option.attributeName()] as const;
  });
  command.action((given) =>
    run({
      flags: Object.fromEntries(options.map(([setting, attribute]) => [setting, given[attribute]])),
      variables: process.env,
      configPath: given.config ?? process.env.HAPAX_CONFIG,
    }),
  );
}

async function run(sources: Sources): Promise<void> {
  const stop = new AbortController();
  const signals = ["SIGTERM", "SIGINT"] as const;
  // With the listeners gone, a second signal ends the process at once.
  const onSignal = (): void => {
    for (const signal of signals) process.off(signal, onSignal);
    stop.abort();
  };
  for (const signal of signals) process.on(signal, onSignal);

  // The signal for a reload also says that a terminal has closed, and nobody could then stop the server.
  const hadTerminal = isatty(2);
  process.on("SIGHUP", () => hadTerminal && !isatty(2) && stop.abort());

  // Loaded here, so that `hapax --help` does not wait for them.
  const [{ pino }, { loadConfig }, { serve }] = await Promise.all([
    import("pino"),
    import("../../server/config/settings.js"),
    import("../../server/serve.js"),
  ]);
  const config = loadConfig(sources);
  const { store: url = defaultStoreUrl(), witness: witnessUrl, logLevel: level } = config.settings;
  const formatters = { level: (label: string) => ({ level: label }) };
  const log = pino({ level, formatters, timestamp: pino.stdTimeFunctions.isoTime }, process.stderr);
  const open = (setting: "store" | "witness", text: string): ReturnType<typeof storeFromUrl> => {
    if (text.includes(":")) return storeFromUrl(text);
    // Text with no scheme may be a token in the wrong place, so it is not repeated.
    const fix = "give a URL, such as postgres://HOST/DATABASE or sqlite:PATH.";
    throw new HapaxError("INVALID_OPTION", `${config.placeOf([setting])}: ${setting} is not valid: ${fix}`);
  };
  const store = await open("store", url);
  const witness = witnessUrl === undefined ? undefined : await open("witness", witnessUrl);
  const { location = UNNAMED_STORE } = store;
  const isFile = /^sqlite:/i.test(url);
  const reach = isFile ? " It covers this machine only. For more, share a database with --store." : "";
  log.info({ location, store: isFile ? url : undefined }, `Store: ${location}.${reach}`);
  if (witness) log.info({ witness: witness.location }, `Witness: ${witness.location ?? UNNAMED_STORE}.`);
  // Where either stream is redirected, a program is likely keeping what is printed.
  const isWatched = process.stdout.isTTY && process.stderr.isTTY;
  await serve(config, { store, witness }, log, stop.signal, isWatched ? showLink : undefined);
}

function showLink(link: string): void {
  process.stdout.write(`\nThe console, with an admin token that lasts until this server stops:\n\n  ${link}\n\n`);
}
