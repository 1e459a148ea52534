// The config file: YAML, or JSON, which is YAML too. It holds secrets, so a fault gives its place and never its text.
import { readFileSync } from "node:fs";
import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  LineCounter,
  type Node,
  type Pair,
  parseDocument,
  visit,
} from "yaml";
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
/** What aliases may add. A few lines of aliases to aliases would otherwise expand to billions of values. */
const MAX_ALIASED_NODES = 200_000;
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

/** Windows's own tools save UTF-16, with a mark. */
function decode(bytes: Buffer): string {
  const mark = bytes.toString("hex", 0, 2);
  const text = new TextDecoder({ fffe: "utf-16le", feff: "utf-16be" }[mark] ?? "utf-8").decode(bytes);
  return text.replace(/\r\n?/g, "\n");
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

  const document = parseDocument(decode(bytes), { lineCounter, prettyErrors: false, stringKeys: true, merge: true });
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
  expandAliases(document, fault);
  // As in Compose files, such a key is only a place for an anchor.
  const holdsAnchor = ({ key, value }: Pair): boolean => /^x-/.test(String(key)) && isNode(value) && "anchor" in value;
  document.contents.items = document.contents.items.filter((pair) => !holdsAnchor(pair));
  try {
    return {
      values: document.toJS(),
      variablesRead,
      asWritten: (message) => message.replace(/"[^"]*"/g, (quoted) => written.get(quoted) ?? quoted),
      placeOf: (steps) => place(offsetOf(document, steps)),
    };
  } catch {
    throw fault(0, "its aliases cannot be expanded. Write the values out.");
  }
}

/** Puts each anchor's value in place of its aliases. The library's own limit counts uses, however small the value. */
function expandAliases(document: Document, fault: (offset: number | undefined, message: string) => Error): void {
  const anchors = new Map<string, Node>();
  const sources = new Map<Node, Node>();
  let nodesLeft = MAX_ALIASED_NODES;
  visit(document, {
    Node(_, node, path) {
      nodesLeft++;
      if (!isAlias(node)) return void (node.anchor && anchors.set(node.anchor, node));
      const source = anchors.get(node.source);
      if (!source) throw fault(node.range?.[0], "text that starts with * needs quotes around it.");
      if (path.includes(source)) throw fault(node.range?.[0], "an alias cannot be inside its own anchor.");
      sources.set(node, source);
    },
  });
  visit(document, {
    Node(_, node) {
      if (nodesLeft-- === 0) throw fault(0, `its aliases expand to over ${MAX_ALIASED_NODES} values. Use fewer.`);
      return sources.get(node);
    },
  });
}

function offsetOf(document: Document, path: Problem["path"]): number | undefined {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node: unknown = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
    : document.getIn(path, true);
  return isNode(node) ? (node as Node).range?.[0] : offsetOf(document, path.slice(0, -1));
}
