// The config file: YAML, or JSON, which is YAML too. It holds secrets, so a fault gives its place and never its text.
import { readFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { type Document, isMap, isNode, isScalar, LineCounter, type Node, parseDocument, visit } from "yaml";
import { HapaxError } from "../../errors.js";
import { printable, show } from "../../text.js";
import type { Problem } from "../validation.js";
import type { Variables } from "./variables.js";

export interface ConfigFile {
  values: Record<string, unknown>;
  /** The names of the variables that it reads. */
  variablesRead: ReadonlySet<string>;
  /** Such as `hapax.yaml:3:7`: the key at the end of a path, or else the nearest that is there. */
  placeOf(path: Problem["path"]): string;
  /** A message about its values, with those from the environment, which may be secrets, quoted as the file has them. */
  asWritten(message: string): string;
}

const MAX_FILE_BYTES = 4_194_304;
/** A few lines of aliases to aliases would otherwise expand to billions of values. */
const MAX_ALIAS_USES = 200_000;
const NO_FILE: Record<string, string> = { ENOENT: "there is no such file", EISDIR: "it is a folder" };

export function readNamedFile(what: string, path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    const { code = "" } = error as NodeJS.ErrnoException;
    // A key, a token or the file's own text is sometimes given in place of its path.
    const isPath = /^[^\n@={]*\.[a-z]{2,5}$/i.test(path);
    const shown = isPath ? show(path) : "given";
    throw new HapaxError(
      "INVALID_OPTION",
      `Cannot read the ${what} ${shown}: ${NO_FILE[code] ?? code}. Check the path.`,
    );
  }
}

export function readConfigFile(path: string, variables: Variables): ConfigFile {
  const bytes = readNamedFile("config file", path);
  const lineCounter = new LineCounter();
  const place = (offset = 0): string => {
    const { line, col } = lineCounter.linePos(offset);
    return `${printable(path)}:${Math.max(line, 1)}:${Math.max(col, 1)}`;
  };
  const fault = (offset: number | undefined, message: string): HapaxError =>
    new HapaxError("INVALID_OPTION", `${place(offset)}: ${message}`);
  if (bytes.length > MAX_FILE_BYTES) throw fault(0, `a config file may have at most ${MAX_FILE_BYTES} bytes.`);

  const text = legacyHookDecode(bytes).replace(/\r\n?/g, "\n");
  const document = parseDocument(text, { lineCounter, prettyErrors: false, stringKeys: true, merge: true });
  const [error] = [...document.errors, ...document.warnings];
  if (error) throw fault(error.pos[0], `not valid YAML or JSON (${error.code.toLowerCase().replaceAll("_", " ")}).`);
  // Also if it is empty: a file that failed to be written must not lead to the default store, another ID space.
  if (!isMap(document.contents)) throw fault(0, "give settings by name, such as `port: 4272`.");

  const variablesRead = new Set<string>();
  const written = new Map<string, string>();
  visit(document, {
    Scalar(key, scalar) {
      if (key === "key" || typeof scalar.value !== "string") return;
      const source = scalar.value;
      scalar.value = source.replace(/\$(\$?)\{(\w+)\}/g, (whole, isEscaped, name) => {
        const value = isEscaped ? whole.slice(1) : Object.hasOwn(variables, name) ? variables[name] : undefined;
        if (!value) throw fault(scalar.range?.[0], `the environment has no value for ${name}.`);
        if (!isEscaped) variablesRead.add(name);
        return value;
      });
      written.set(show(scalar.value), show(source));
    },
  });
  try {
    // As in Compose files, a key that starts with x- is only a place for an anchor.
    const entries = Object.entries(document.toJS({ maxAliasCount: MAX_ALIAS_USES }));
    const values = Object.fromEntries(entries.filter(([key]) => !key.startsWith("x-")));
    return {
      values,
      variablesRead,
      asWritten: (message) => message.replace(/"[^"]*"/g, (quoted) => written.get(quoted) ?? quoted),
      placeOf: (steps) => place(offsetOf(document, steps)),
    };
  } catch {
    throw fault(0, `an alias has no anchor, or is used over ${MAX_ALIAS_USES} times. Quote text that starts with *.`);
  }
}

function offsetOf(document: Document, path: Problem["path"]): number | undefined {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node: unknown = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
    : document.getIn(path, true);
  return isNode(node) ? (node as Node).range?.[0] : offsetOf(document, path.slice(0, -1));
}
