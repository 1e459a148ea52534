// Checks the options that describe the source, before anything connects.
import { invalidOption, refusal, toChoice } from "../../options.js";
import { toName } from "../../stores/counters/blocks.js";
import { checkEngine, type Request, type SourceOptions, SYSTEM_NAMES, SYSTEMS } from "./systems.js";

const quoted = (option: string): string => `\`${option}\``;

export function checkSource(url: unknown, words: unknown[]): void {
  // An error would repeat the word, and so its password.
  const isSecret = (word: string): boolean => word.includes("://") && /[@?]/.test(word);
  if (words.map(String).some(isSecret)) throw refusal("Give the URL with `source`.");
  if (typeof url !== "string" || !url.trim()) throw refusal("Give the URL of the old system's database with `source`.");
}

export function toRequest(
  name: string | undefined,
  url: string,
  keys: readonly string[],
  given: SourceOptions,
): Request {
  if (name === undefined) throw refusal(`Name the system to import from: one of ${SYSTEM_NAMES.join(", ")}.`);
  const system = toChoice("The system", name, SYSTEM_NAMES);
  const { takes, needs = [], needsKey } = SYSTEMS[system];
  const options: SourceOptions = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  for (const [option, value] of Object.entries(options)) {
    if (takes.includes(option as keyof SourceOptions)) continue;
    throw invalidOption(quoted(option), value, `leave it out, since ${system} takes ${takes.map(quoted).join(", ")}.`);
  }
  const missing = needs.filter((option) => options[option] === undefined);
  if (missing.length > 0) throw refusal(`${system} needs ${missing.map(quoted).join(", ")}.`);
  if (options.offset !== undefined && options.increment === undefined) throw refusal("`offset` needs `increment`.");
  if (needsKey && keys.length === 0) throw refusal(`Name at least one ${needsKey} to import.`);
  const request = { system, url, keys: keys.map((key) => toName("The key", key)), options };
  checkEngine(request);
  return request;
}
