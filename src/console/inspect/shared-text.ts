// What the address keeps of a pasted text. A line of a log may hold secrets, and an address is stored and sent on.
import { presetOf } from "../../formats/presets.js";
import { findFormat } from "../../formats/table.js";
import type { ShownReading } from "./readings.js";

type Read = (text: string) => ShownReading[][] | Error;

/** A line for each ID: the ID alone or, where the text around it changed its readings, with a stock sign of that. */
export function sharedTextOf(pasted: string, read: Read): string {
  const found = read(pasted);
  if (found instanceof Error) return "";
  const outlineOf = (ids: ReturnType<Read>): string[] =>
    ids instanceof Error
      ? []
      : ids.flat().map((each) => [each.id, each.format, each.generator, each.confidence].join());
  const lines = found.map((readings) => {
    const wanted = outlineOf([readings]);
    const forms = formsOf(readings[0] as ShownReading);
    return (
      forms.find((form) => outlineOf(read(form)).join() === wanted.join()) ??
      forms.find((form) => outlineOf(read(form))[0] === wanted[0]) ??
      forms[0]
    );
  });
  return lines.join("\n");
}

function formsOf({ id, format, generator, layout }: ShownReading): string[] {
  const { links = [] } = (layout?.preset ? presetOf(layout.preset) : findFormat(format))?.signs ?? {};
  const leads = ["", `${generator ?? format}=`, ...links, "instagram.com/p/", "x.com/i/status/"];
  return [...leads.map((lead) => lead + id), `BinData(3,"${id}")`, `BinData(4,"${id}")`];
}
