// The manual's pages, and as much of Markdown as they use.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../../scripts/stamps.js";

const FENCE = /^( *)```(\w*).*\n([\s\S]*?)^\1```$/gm;

export function readPage(path, folder = root) {
  const text = readFileSync(join(folder, path), "utf8");
  const blocks = [...text.matchAll(FENCE)].map(({ 1: indent, 2: language, 3: body, index }) => ({
    language,
    body: body.replace(new RegExp(`^${indent}`, "gm"), ""),
    // Of the body's first line.
    line: text.slice(0, index).split("\n").length + 1,
  }));
  return { path, blocks, prose: text.replace(FENCE, "") };
}

const pathsIn = (folder) =>
  readdirSync(join(root, folder), { recursive: true })
    .filter((path) => path.endsWith(".md"))
    .sort()
    .map((path) => `${folder}/${path}`);

export const PAGES = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", ...pathsIn("docs")].map((path) => readPage(path));

/** These stay in the repository, so a page of the package cannot link to them. */
export const BENCH_PAGES = ["bench/README.md", ...pathsIn("bench/results")].map((path) => readPage(path));

/** As GitHub names them: a repeated heading gets -1, -2 and so on. */
export function anchorsOf({ prose }) {
  const slugs = [...prose.matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .replace(/\]\(.*?\)/g, "")
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier > 0 ? `${slug}-${earlier}` : slug;
  });
}

export function relativeLinksOf({ prose }) {
  const links = prose.replace(/`[^`\n]*`/g, "").matchAll(/\]\(([^)\s]+)|^\[[^\]]+\]: (\S+)|\b(?:src|href)="([^"]+)"/gm);
  return [...links].map((found) => found[1] ?? found[2] ?? found[3]).filter((target) => !/^[a-z]+:/.test(target));
}

/** The commands of a page's shell blocks, each with the output that is shown under it. */
export function commandsOf({ blocks }) {
  return blocks.flatMap(({ language, body }) => {
    const joined = body.replaceAll("\\\n", " ");
    if (["sh", "bash", "shell"].includes(language)) return joined.split("\n").map((text) => ({ text, shown: [] }));
    if (!["console", "text", ""].includes(language)) return [];
    const entries = joined.split(/^\$ /m).slice(1);
    return entries.map((entry) => entry.trimEnd().split("\n")).map(([text, ...shown]) => ({ text, shown }));
  });
}
