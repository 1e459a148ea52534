// For routes that pass over parameters which are none of theirs, such as a cache buster.
import { HapaxError } from "../../errors.js";
import { isNear, show } from "../../text.js";

/** Whoever sends one of these expects it to change the reply. */
const MEANINGFUL = /^(?:count|batch[_-]?size|scope|parts|prefix|size|format|kind)$/i;

export function givenTwice(name: string): HapaxError {
  return new HapaxError("INVALID_OPTION", `${show(name)} is given twice. Give it once.`);
}

/** Refuses one of `own` that has two values, a slip for one of them, and a parameter of other routes. */
export function checkParameters(parameters: URLSearchParams, own: readonly string[] = []): void {
  for (const name of own) if (new Set(parameters.getAll(name)).size > 1) throw givenTwice(name);
  for (const name of new Set(parameters.keys())) {
    if (own.includes(name)) continue;
    const meant = own.find((each) => isNear(name, each));
    if (meant === undefined && !MEANINGFUL.test(name)) continue;
    const fix = meant === undefined ? "Leave it out." : `Did you mean ${show(meant)}?`;
    throw new HapaxError("INVALID_OPTION", `There is no option ${show(name)} here. ${fix}`);
  }
}

const STRING = String.raw`"(?:[^"\\]|\\.)*"`;
/** A brace, or a string. For a key it also sees the value, unless that is an object or a list. */
const JSON_TOKEN = new RegExp(String.raw`[{}]|(${STRING})(\s*:\s*(?=(${STRING}|[\w.+-]+|)))?`, "g");

/** JSON.parse keeps the last value of a key in silence. `json` must be valid. */
export function checkKeys(json: string): void {
  const objects: Map<string, string | undefined>[] = [];
  for (const [token, text, colon, value] of json.matchAll(JSON_TOKEN)) {
    if (token === "{") objects.push(new Map());
    if (token === "}") objects.pop();
    const seen = objects.at(-1);
    if (!colon || !seen) continue;
    const key: string = JSON.parse(text as string);
    if (seen.has(key) && (!value || seen.get(key) !== value)) throw givenTwice(key);
    seen.set(key, value);
  }
}
