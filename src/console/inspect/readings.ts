// What Inspect has to show for a pasted text. Nothing here leaves the browser.
import { type AnyInspection, inspectionsOf } from "../../formats/inspection/describe.js";
import { type ReadOptions, readerOf } from "../../formats/inspection/read.js";
import { subjectNamed } from "../../formats/inspection/subject.js";
import type { Layout } from "../../formats/layout.js";
import { roundingWarning } from "../../formats/spreadsheet.js";
import { type AnyDefinition, type Generators, kindNamed, ownOf, subjectOfGenerator } from "../../issuing/index.js";
import type { Listing } from "../generators/api.js";

export type ShownReading = AnyInspection & { layout: Layout | undefined };

/** Those whose IDs hold more than a count. */
export function readableOf(listing: Listing | undefined): Generators {
  const readable: Generators = { definitions: new Map(), spans: new Map(), share: listing?.standing?.share };
  for (const { name, definition, store } of listing?.generators ?? []) {
    if (definition && isReadable(definition)) readable.definitions.set(name, definition);
    if (store?.span) readable.spans.set(name, store.span);
  }
  return readable;
}

export function isReadable({ kind }: AnyDefinition): boolean {
  return kindNamed(kind).reader !== undefined;
}

/** For each ID in the text, its readings. `as` is a generator, a format, or "" for anything. */
export function readingsOf(text: string, as: string, generators: Generators): ShownReading[][] {
  return readerOf(optionsOf(as, generators))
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
function optionsOf(as: string, generators: Generators): ReadOptions {
  const definition = generators.definitions.get(as);
  if (definition) return { as: subjectOfGenerator(as, definition, generators.share) };
  return as === "" ? { own: ownOf(generators) } : { as: subjectNamed(as) };
}
