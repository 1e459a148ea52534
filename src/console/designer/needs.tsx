// From needs to a layout, as `hapax plan` does it.
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { proposeLayout, readWishes, shortfallOf, type Wishes } from "../../formats/proposal.js";
import type { Address, Values } from "../address.js";
import { attempt } from "../attempt.js";
import { grouped } from "../figures.js";
import { ChoiceField, FormProblem, TextField } from "../parts/fields.js";
import { problemIn, useForm } from "../parts/form.js";
import { valuesOf } from "./design.js";

const NEEDS = [
  { name: "workers", label: "Processes at once", example: "2000" },
  { name: "rate", label: "IDs a second from each", example: "50000" },
  { name: "years", label: "Years from now", example: "40" },
] as const;

export function wishesOf({ workers, rate, years, size }: Values): Wishes | Error {
  return attempt(() => readWishes({ workers: plain(workers), rate: plain(rate), years: plain(years), bits: size }));
}

/** The page writes its own figures with commas, so it reads them too. */
function plain(text = ""): string {
  return text.trim().replace(/^[1-9]\d{0,2}(?:,\d{3})+$/, (number) => number.replaceAll(",", ""));
}

export function Needs({ address: { values, go, arrivals } }: { address: Address }): JSX.Element {
  const form = useForm();
  useEffect(() => form.report(), [arrivals]);
  const edit = ({ currentTarget: { name, value } }: { currentTarget: { name: string; value: string } }): void => {
    form.report();
    go("designer", { [name]: value || undefined }, "edit");
  };
  const propose = (): void => {
    const wishes = wishesOf(values);
    const layout = wishes instanceof Error ? undefined : proposeLayout(wishes, Date.now());
    if (layout) go("designer", valuesOf(layout));
    else if (wishes instanceof Error) form.report(problemIn(wishes, NEEDS));
    else form.report({ message: describeShortfall(wishes) });
  };
  return (
    <form class="card stack" aria-label="Your needs" {...form.propsFor(propose)}>
      <div class="form-grid needs">
        {NEEDS.map(({ name, label, example }) => (
          <TextField
            key={name}
            {...{ name, label }}
            inputMode="decimal"
            placeholder={`such as ${example}`}
            value={values[name] ?? ""}
            problem={form.problem}
            onInput={edit}
          />
        ))}
        <ChoiceField label="It must fit" name="size" value={values.size ?? ""} onChange={edit}>
          <option value="">a bigint column</option>
          <option value="53">a JavaScript number</option>
        </ChoiceField>
        <button type="submit" class="primary">
          Propose a layout
        </button>
      </div>
      <FormProblem problem={form.problem} />
    </form>
  );
}

function describeShortfall(wishes: Wishes): string {
  const { bitsNeeded, most } = shortfallOf(wishes, Date.now());
  const ways = NEEDS.flatMap(({ name, label }) => (most[name] ? `“${label}” to ${grouped(most[name])}` : []));
  const lower = ways.length > 0 ? `Lower ${ways.join(" or ")}.` : "Lower more than one of them.";
  const other =
    bitsNeeded <= 63 ? "They all fit a bigint column." : "Or use a sequence or UUIDv7, which have no workers.";
  return `These needs take ${bitsNeeded} bits, and do not fit in ${wishes.bits}. ${lower} ${other}`;
}
