// A scope is an ID space of its own under one definition, such as a tenant's.

import { HapaxError } from "../../../errors.js";
import { checkTypes, invalidOption } from "../../../options.js";
import { parseCountRecord, raiseRecord } from "../../../records/count-record.js";
import { type Definition, NEW_NAME_WARNING } from "../../../records/definition.js";
import { type Stored, sealedError } from "../../../records/record.js";
import type { Records } from "../../../records/records.js";
import { show } from "../../../text.js";
import type { CallOptions } from "../calls.js";
import type { Raised, RaiseTarget, ScopeCount } from "../kind.js";
import type { OptionSpec } from "../options.js";

export interface Scopable extends Definition {
  readonly scoped?: boolean;
}

export interface ScopeCallOptions extends CallOptions {
  /** Whose count it is: any text of 1 to 128 bytes. A scoped generator needs it, and any other refuses it. */
  scope?: string;
}

const MAX_SCOPE_BYTES = 128;

export const UNKNOWN_SCOPES =
  "A scope that neither the store nor the snapshot has starts again from its first number. Raise each with `hapax raise NAME --scope`.";

export const SCOPED_OPTION: OptionSpec = {
  name: "scoped",
  role: "pinned",
  type: "switch",
  help: "keep a count for each scope, such as a tenant; the order is then strict by default",
};

export const SCOPE_OPTION: OptionSpec = {
  name: "scope",
  role: "call",
  type: "text",
  maxLength: MAX_SCOPE_BYTES,
  placeholder: "scope",
  follows: "scoped",
  isRequired: true,
  help: "whose count it is, for a scoped generator",
};

/**
 * A scope's share of a key, in at most 172 bytes and with no slash. One that is not plain is `~` and the base64url of
 * its UTF-8. This is how records are stored, and can never change.
 */
export function encodeScope(scope: unknown): string {
  const bytes = typeof scope === "string" && scope.length <= MAX_SCOPE_BYTES ? bytesOf(scope) : "";
  if (bytes === "" || bytes.length > MAX_SCOPE_BYTES) {
    const hint = typeof scope === "number" || typeof scope === "bigint" ? " Use String() for a number." : "";
    throw invalidOption(["The scope", "scope"], scope, `give text of 1 to ${MAX_SCOPE_BYTES} bytes.${hint}`);
  }
  if (/^[\w.:@-]+$/.test(bytes)) return bytes;
  return `~${btoa(bytes).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

export function decodeScope(encoded: string): string {
  if (!encoded.startsWith("~")) return encoded;
  const bytes = atob(encoded.slice(1).replaceAll("-", "+").replaceAll("_", "/"));
  return bytes.replace(/[\xc0-\xff][\x80-\xbf]+/g, (group) => {
    let point = group.charCodeAt(0) & (0x7f >> group.length);
    for (const byte of group.slice(1)) point = (point << 6) | (byte.charCodeAt(0) & 63);
    return String.fromCodePoint(point);
  });
}

/** UTF-8, a character for each byte. TextEncoder would turn every lone surrogate into the same three bytes. */
function bytesOf(text: string): string {
  return text.replace(/\P{ASCII}/gu, (char) => {
    const point = char.codePointAt(0) as number;
    const tails = point < 0x800 ? [0] : point < 0x10000 ? [6, 0] : [12, 6, 0];
    const lead = ((0xff80 >> tails.length) & 0xff) | (point >> (6 * tails.length));
    return String.fromCharCode(lead, ...tails.map((shift) => 0x80 | ((point >> shift) & 63)));
  });
}

export function needsScope(name: string): HapaxError {
  const fix = 'Say whose number it is, as in next({ scope: "shop-1" }).';
  return new HapaxError("INVALID_OPTION", `${show(name)} has a count for each scope. ${fix}`);
}

function takesNoScope(name: string): HapaxError {
  const fix = `Leave it out, or use a name that was created as scoped. ${NEW_NAME_WARNING}.`;
  return new HapaxError("INVALID_OPTION", `${show(name)} is not scoped, so it takes no scope. ${fix}`);
}

export function checkScope(name: string, { scoped }: Scopable, scope: unknown): void {
  if (scoped && scope === undefined) throw needsScope(name);
  if (!scoped && scope !== undefined) throw takesNoScope(name);
}

/** A call with a scope, on a declaration that forgot `scoped`, must not pin the name without it for good. */
export class ScopeWatch {
  readonly #name: string;
  #waiting = 0;

  constructor(name: string) {
    this.#name = name;
  }

  /** Counts a call that has a scope, and that waits for the definition. */
  watch<Result>(call: Promise<Result>): Promise<Result> {
    this.#waiting++;
    const leave = (): number => this.#waiting--;
    call.then(leave, leave);
    return call;
  }

  checkNew({ scoped }: Scopable): void {
    if (!scoped && this.#waiting > 0) throw takesNoScope(this.#name);
  }
}

/** A raise of a scoped name says which scopes it means, and no other does. */
export function checkRaisedScopes(name: string, { scoped }: Scopable, { scope, allScopes }: RaiseTarget): void {
  checkTypes("boolean", { allScopes });
  const given = Number(scope !== undefined) + Number(allScopes === true);
  if (!scoped && given > 0) throw takesNoScope(name);
  if (scoped && given !== 1) {
    throw new HapaxError(
      "INVALID_OPTION",
      `${show(name)} has a count for each scope. Give either \`scope\` or \`allScopes\`.`,
    );
  }
}

/** Raises a record of each scope that has any under `prefix`. `keyOf` gives its key, from the scope's share of it. */
export async function raiseAllScopes(
  records: Records,
  name: string,
  prefix: string,
  keyOf: (encodedScope: string) => string,
  floor: bigint,
): Promise<Raised> {
  let hasAny = false;
  for await (const page of records.pages(prefix, parseCountRecord)) {
    const scopes = new Set(page.map(([key]) => key.slice(prefix.length).split("/")[0] as string));
    const raise = (scope: string): Promise<bigint> => raiseRecord(records, keyOf(scope), floor, true);
    await Promise.all([...scopes].map(raise));
    hasAny ||= scopes.size > 0;
  }
  const done = hasAny
    ? `Every scope of ${name} that the store knows goes on from ${floor} or above.`
    : `The store knows no scope of ${name}, so nothing was raised.`;
  const limit =
    "A scope that it does not know, such as one first used after a backup, starts again from its first number: raise it by name.";
  return { next: String(floor), message: `${done} ${limit}` };
}

/** What a listing shows of a count's record. */
export function shownCount({ data, seal }: Stored<{ next: bigint }>): Pick<ScopeCount, "next" | "sealed"> {
  const sealed = seal?.scope !== undefined && { sealed: sealedError(undefined, seal).message };
  return { next: String(data.next), ...sealed };
}

/** The start of a sentence about a name, or about one of its scopes. */
export function subjectOf(name: string, scope: string | undefined): string {
  return scope === undefined ? name : `The scope ${show(scope)} of ${name}`;
}
