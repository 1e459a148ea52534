import { existsSync, realpathSync, statfsSync } from "node:fs";
import { isAbsolute, resolve, sep } from "node:path";
import { HapaxError } from "../../errors.js";
import { checkOptionNames, invalidOption, toChoice } from "../../options.js";
import type { Finding } from "../../records/store.js";
import { show } from "../../text.js";
import type { Risk } from "../shared/durability.js";
import { redactUrl } from "../shared/redact.js";

export interface Place {
  /** Absolute, so that neither a change of the working directory nor the driver can take it for another. */
  path: string;
  query: URLSearchParams;
  findings: Finding[];
}

type Slip = [sign: RegExp, problem: string];

/** Each is a legal file name, but far more likely stands for another file. */
const SLIPS: Slip[] = [
  [/^~/, 'no shell expanded its "~"'],
  [/\$[a-z_{(]|%[a-z_]\w{2,}%|\{\{/i, "it has a variable that nothing expanded"],
  [/(^|[\\/])(undefined|null|\[object \w+\])([\\/.]|$)/, "it seems to be made from a value that was not set"],
  [/^\s|\s$|\p{Cc}|\p{Cf}/u, "it has a space at one end, or an invisible character"],
  [/^["']|["']$/, "it has a quotation mark at one end"],
  [/[?&;]prefix\b|\?\w+=/i, "it has a parameter, which only counts after the ? of a sqlite: URL"],
  [/^sqlite3?:/i, "it has a scheme that would be part of the file's name"],
  [/(^|[\\/]):?memory:|:memory$/i, "it looks like :memory:, which cannot keep IDs unique"],
  [/[\\/]\.?$/, "it ends like a folder"],
  ...(sep === "/" ? [[/\\|^[a-z]:\//i, "it is a path for Windows"] as Slip] : []),
];

/** Other programs read these by the rules of URLs. */
const URL_SLIPS: Slip[] = [
  [/%[\da-f]{2}/i, "its % may or may not be an escape"],
  [/#/, "its # may or may not start a fragment"],
  [/^\/\/(?!\/|\.\.?\/|[a-z]:)/i, "what follows two slashes may be a host, a relative path or an absolute one"],
];

/** Reads a path, or `sqlite:PATH?query`. */
export function locate(given: string): Place {
  const fix = "give the path of a file on this machine, such as /var/lib/hapax/ids.db.";
  if (typeof given !== "string" || given.includes("\0")) throw invalidOption("The SQLite path", given, fix);
  const [isUrl, slashes = "", path = given, search] = /^sqlite:(\/\/)?(.*?)(?:\?(.*))?$/is.exec(given) ?? [];
  const query = new URLSearchParams(search);
  if (path === ":memory:" || path.startsWith("file::memory:") || query.get("mode") === "memory") {
    const message = `The SQLite database ${show(given)} is in memory, so IDs would repeat after a restart: ${fix}`;
    throw new HapaxError("STORE_NOT_DURABLE", `${message} For tests, use memoryStore from hapax-id/testing.`);
  }
  if (/^\s*(file:|[a-z][a-z\d+]+:\/\/)/i.test(path)) {
    throw invalidOption("The SQLite path", path.startsWith("file:") ? path.split("?")[0] : redactUrl(path), fix);
  }
  if (path.trim() === "") throw invalidOption("The SQLite path", given, fix);
  checkOptionNames("A sqlite: URL", Object.fromEntries(query), ["prefix", "acceptRisk", "literal"]);
  const isLiteral = toChoice("literal", query.get("literal") ?? "false", ["true", "false"]) === "true";
  query.delete("literal");
  const absolute = resolve(path);
  const slip = isLiteral ? undefined : (slipIn(path, isUrl ? slashes : undefined) ?? slipOverLink(path));
  const again = (url: string): string => show(query.size > 0 ? `${url}${url.includes("?") ? "&" : "?"}${query}` : url);
  if (slip !== undefined) {
    const keep = absolute.includes("?") ? "" : ` To use the file ${show(absolute)}, give ${again(urlOf(absolute))}.`;
    const shown = slashes + path.replace(/(\?\w+=).*/s, "$1...");
    throw invalidOption("The SQLite path", shown, `${slip}. Write out the absolute path.${keep}`);
  }
  const relative: Finding = {
    name: "sqlite-relative-path",
    setting: "path",
    message: `The SQLite path ${show(path)} is relative: a process started in another folder gets another file, and repeats IDs.`,
    fix: `Give the absolute path: ${isUrl ? again(urlOf(absolute)) : show(absolute)}.`,
  };
  return { path: absolute, query, findings: isAbsolute(path) ? [] : [relative] };
}

/** The URL of an absolute path that is known to be meant as it is written. */
export function urlOf(path: string): string {
  return `sqlite:${path}${slipIn(path, "") === undefined ? "" : "?literal=true"}`;
}

/** `slashes` are those after a URL's scheme, and undefined for a plain path. */
function slipIn(path: string, slashes: string | undefined): string | undefined {
  const inUrl = slashes === undefined ? undefined : URL_SLIPS.find(([sign]) => sign.test(slashes + path));
  return (SLIPS.find(([sign]) => sign.test(path)) ?? inUrl)?.[1];
}

/** Node drops the name before a "..", but the system, and so every other program, follows it first. */
function slipOverLink(path: string): string | undefined {
  const [start] = /^.*\/\.\.(?=\/)/s.exec(path) ?? [];
  if (start === undefined || !existsSync(start)) return undefined;
  const isSame = existsSync(resolve(start)) && realpathSync.native(start) === realpathSync.native(resolve(start));
  return isSame ? undefined : 'its ".." follows a symbolic link, and so may mean either of two folders';
}

const IN_MEMORY = "which a restart of the machine empties";
const REMOTE = "where SQLite's locks do not keep two machines apart";

/** By the numbers of Linux's statfs(2). */
const RISKY_FILE_SYSTEMS = new Map([
  [0x01021994, `tmpfs, ${IN_MEMORY}`],
  [0x858458f6, `ramfs, ${IN_MEMORY}`],
  [0x6969, `NFS, ${REMOTE}`],
  [0x517b, `SMB, ${REMOTE}`],
  [0xfe534d42, `SMB, ${REMOTE}`],
  [0xff534d42, `CIFS, ${REMOTE}`],
]);

export function fileSystemRisks(path: string): Risk[] {
  const risk = process.platform === "linux" ? RISKY_FILE_SYSTEMS.get(statfsSync(path).type >>> 0) : undefined;
  if (risk === undefined) return [];
  const fix = "Keep the file on a local disk, or use a database server.";
  return [
    {
      name: "sqlite-file-system",
      setting: "file system",
      message: `The SQLite file ${show(path)} is on ${risk}.`,
      fix,
      refused: true,
    },
  ];
}
