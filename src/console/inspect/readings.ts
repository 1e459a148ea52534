// What Inspect has to show for a pasted text. Nothing here leaves the browser.
import { type AnyInspection, inspectionsOf } from "../../formats/inspection/describe.js";
import { type ReadOptions, readerOf } from "../../formats/inspection/read.js";
import { subjectNamed } from "../../formats/inspection/subject.js";
import type { Layout } from "../../formats/layout.js";
import { roundingWarning } from "../../formats/spreadsheet.js";
import { type AnyDefinition, kindNamed, ownOf, subjectOfGenerator } from "../../issuing/index.js";
import type { Share } from "../../records/share.js";
import type { Generator } from "../generators/api.js";

export type ShownReading = AnyInspection & { layout: Layout | undefined };

/** Those whose IDs hold more than a count, by name. */
export function readableOf(generators: readonly Generator[]): Map<string, AnyDefinition> {
  return new Map(
    generators.flatMap(({ name, definition }) => (definition && isReadable(definition) ? [[name, definition]] : [])),
  );
}

export function isReadable({ kind }: AnyDefinition): boolean {
  return kindNamed(kind).reader !== undefined;
}

/** For each ID in the text, its readings. `as` is a generator, a format, or "" for anything. */
export function readingsOf(
  text: string,
  as: string,
  generators: Map<string, AnyDefinition>,
  share?: Share,
): ShownReading[][] {
  return readerOf(optionsOf(as, generators, share))
    .read(text)
    .map((found) => {
      const rounding = roundingWarning(found.text);
      return inspectionsOf(found, as !== "").map((reading, index) => ({
        ...reading,
        layout: found.candidates[index]?.layout,
        doubts: rounding && index === 0 ? [rounding, ...reading.doubts] : reading.doubts,
      }));
    });
}

/** A generator wins over a format of its name. */
function optionsOf(as: string, generators: Map<string, AnyDefinition>, share: Share | undefined): ReadOptions {
  const definition = generators.get(as);
  if (definition) return { as: subjectOfGenerator(as, definition, share) };
  return as === "" ? { own: ownOf(generators, share) } : { as: subjectNamed(as) };
}
