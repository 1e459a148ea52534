// Flags beat the environment, which beats the file.
import { dirname, resolve } from "node:path";
import { HapaxError } from "../../errors.js";
import { KEYS_VARIABLE } from "../../public-id/keys.js";
import type { Token } from "../access.js";
import { describeProblem, type Problem, validate } from "../validation.js";
import { readConfigFile } from "./file.js";
import { FLAGS, nameOf, variableOf } from "./flags.js";
import { type Settings, settingsSchema } from "./schema.js";
import { refuseNearVariables, type Variables } from "./variables.js";

const TOKEN_VARIABLES = { HAPAX_TOKEN: "issue", HAPAX_ADMIN_TOKEN: "admin", HAPAX_METRICS_TOKEN: "metrics" } as const;
const SWITCH_WORDS = new Map(Object.entries({ true: true, 1: true, false: false, 0: false }));

const listIn = (text: string): string[] => text.split(",").map((item) => item.trim());

export interface Sources {
  /** By setting. */
  flags: Record<string, string | string[] | true | undefined>;
  variables: Variables;
  configPath: string | undefined;
}

export interface Config {
  settings: Settings;
  /** Where a setting was given: a flag, a variable, or a line of the file. */
  placeOf(path: Problem["path"]): string;
  asWritten(message: string): string;
  /** From the file as it is now. */
  readAgain(): Config;
}

export function loadConfig(sources: Sources): Config {
  const { flags, variables, configPath } = sources;
  const file = configPath === undefined ? undefined : readConfigFile(configPath, variables);
  const values = { ...file?.values };
  const places = new Map<unknown, string>();
  for (const [setting, flag] of Object.entries(FLAGS)) {
    const given = flags[setting] ?? variableValue(setting, variables[variableOf(flag)]);
    if (given === undefined) continue;
    const text = String(given);
    const switched = flag.usage.endsWith(">") ? undefined : SWITCH_WORDS.get(text.toLowerCase());
    values[setting] = flag.usage.endsWith("...>") ? listIn(text) : (switched ?? text);
    places.set(setting, flags[setting] === undefined ? variableOf(flag) : nameOf(flag));
  }
  if (variables[KEYS_VARIABLE]) values.publicIdKeys = variables[KEYS_VARIABLE];
  const placeOf = (path: Problem["path"]): string => places.get(path[0]) ?? file?.placeOf(path) ?? "The defaults";
  const settings = validate(settingsSchema, values, (problem) => invalid(placeOf(problem.path), problem));
  settings.tokens = [...(settings.tokens ?? []), ...tokensIn(variables)];
  for (const setting of ["tlsCert", "tlsKey"] as const) {
    const path = settings[setting];
    if (configPath && path && !places.has(setting)) settings[setting] = resolve(dirname(configPath), path);
  }
  refuseIdleSettings(settings, values, placeOf);
  const given = new Set([...Object.keys(values), ...(settings.tokens.length > 0 ? ["tokens"] : [])]);
  refuseUnreadVariables(variables, given, file?.variablesRead);
  return {
    settings,
    placeOf,
    asWritten: (message) => file?.asWritten(message) ?? message,
    readAgain: () => loadConfig(sources),
  };
}

/** Whether a protocol that issues from the shared snowflake is on. */
export function sharesSnowflake({ compat, thriftPort, noeqPort }: Settings): boolean {
  return compat.includes("leaf") || (thriftPort ?? noeqPort) !== undefined;
}

function refuseIdleSettings(settings: Settings, given: object, placeOf: Config["placeOf"]): void {
  for (const [setting, isUsed, needs] of [
    ["compatGenerator", sharesSnowflake(settings), "--compat leaf, --thrift-port or --noeq-port"],
    ["tinyidMaxSegment", settings.compat.includes("tinyid"), "--compat tinyid"],
  ] as const) {
    if (isUsed || !(setting in given)) continue;
    const problem = `${placeOf([setting])}: ${setting} has no effect without ${needs}`;
    throw new HapaxError("INVALID_OPTION", `${problem}. Add that, or leave it out.`);
  }
}

/** A mistyped HAPAX_TOKEN would leave the server open, and a mistyped HAPAX_STORE lead to another ID space. */
function refuseUnreadVariables(variables: Variables, given: Set<string>, readByFile?: ReadonlySet<string>): void {
  const own = ["HAPAX_CONFIG", KEYS_VARIABLE, ...Object.keys(TOKEN_VARIABLES), ...Object.values(FLAGS).map(variableOf)];
  const unread = Object.fromEntries(
    Object.entries(variables).filter(([name]) => !own.includes(name) && !readByFile?.has(name)),
  );
  const refuse = (variable: string, ...others: string[]): void =>
    refuseNearVariables(unread, [variable, ...others], `Name it ${variable}, or unset it.`);
  if (!readByFile) refuse("HAPAX_CONFIG");
  for (const setting of Object.keys(settingsSchema.shape).filter((each) => !given.has(each))) {
    const flag = FLAGS[setting];
    if (flag) refuse(variableOf(flag), `HAPAX_${setting}`);
    else if (setting === "tokens") for (const variable of Object.keys(TOKEN_VARIABLES)) refuse(variable);
    else if (setting !== "publicIdKeys")
      refuseNearVariables(unread, [`HAPAX_${setting}`], `Give ${setting} in the config file.`);
  }
}

function variableValue(setting: string, value: string | undefined): string | undefined {
  // An empty one is refused later, since falling back would lead to another ID space.
  if (setting === "store" || setting === "witness") return value;
  // Kubernetes sets HAPAX_PORT to such a URL in every pod beside a Service named hapax.
  return value === "" || value?.startsWith("tcp://") ? undefined : value;
}

/** Each variable may hold several, so that a token can be replaced with no gap. */
function tokensIn(variables: Variables): NonNullable<Settings["tokens"]> {
  return Object.entries(TOKEN_VARIABLES).flatMap(([variable, scope]) => {
    const text = variables[variable];
    // Set but empty is a secret that failed to arrive, and must not open the server.
    const tokens: Token[] = text === undefined ? [] : listIn(text).map((token) => ({ token, scope }));
    return (
      validate(settingsSchema, { tokens }, (problem) => invalid(variable, { ...problem, path: ["token"] })).tokens ?? []
    );
  });
}

function invalid(place: string, problem: Problem): HapaxError {
  return new HapaxError("INVALID_OPTION", `${place}: ${describeProblem(problem)}`);
}
