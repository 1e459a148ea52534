import type { JSX } from "preact";
import { capacityOf, describeSize } from "../../formats/capacity.js";
import type { Layout } from "../../formats/layout.js";
import type { Address, Values } from "../address.js";
import { attempt } from "../attempt.js";
import { dayOf, grouped } from "../figures.js";
import { BitStrip, hueOf } from "../parts/bit-strip.js";
import { CopyButton } from "../parts/copy-button.js";
import { ChoiceField, FormProblem, optionsOf, TextField } from "../parts/fields.js";
import { Figure } from "../parts/figure.js";
import { problemIn } from "../parts/form.js";
import { Warnings } from "../parts/notice.js";
import { PageSection } from "../parts/section.js";
import { commandFor, designOf, layoutOfDesign, MAX_FIELD_BITS, STARTING_POINTS, warningsOf } from "./design.js";
import { Needs, wishesOf } from "./needs.js";

const TEXTS = [
  { name: "name", label: "Name" },
  { name: "epoch", label: "Epoch" },
  { name: "tickMs", label: "Tick in ms" },
] as const;

export function Designer({ address }: { address: Address }): JSX.Element {
  const design = designOf(address.values);
  const layout = attempt(() => layoutOfDesign(design));
  const command = layout instanceof Error ? layout : attempt(() => commandFor(design.name, layout));
  const problem = command instanceof Error ? problemIn(command, TEXTS) : undefined;
  const wishes = wishesOf(address.values);
  const edit = (changes: Values): void => address.go("designer", changes, "edit");
  const resize = (name: string, text: string): void =>
    edit({ bits: design.fields.map((field) => (field.name === name ? text : field.text)).join("_") });
  const startFrom = (preset: string): void =>
    address.go("designer", { preset, bits: undefined, epoch: undefined, tickMs: undefined });
  return (
    <PageSection name="designer" purpose="Say what you need, or share out a snowflake's bits yourself.">
      <div class="stack">
        <Needs address={address} />
        <div class="card stack">
          <BitStrip fields={design.fields.filter(({ bits }) => bits > 0)} />
          <div class="halves">
            <div class="stack">
              <div class="stack tight">
                {design.fields.map((field) => (
                  <Width key={field.name} {...field} onChange={(text) => resize(field.name, text)} />
                ))}
              </div>
              <div class="form-grid">
                <ChoiceField
                  label="Start from"
                  value={design.preset}
                  onChange={(event) => startFrom(event.currentTarget.value)}
                >
                  {optionsOf(STARTING_POINTS)}
                </ChoiceField>
                {TEXTS.map(({ name, label }) => (
                  <TextField
                    key={name}
                    {...{ name, label, problem }}
                    value={design[name]}
                    onInput={(event) => edit({ [name]: event.currentTarget.value })}
                  />
                ))}
              </div>
            </div>
            {!(layout instanceof Error) && <Capacity layout={layout} />}
          </div>
          <FormProblem problem={problem} />
          {!(layout instanceof Error || command instanceof Error) && (
            <>
              <Warnings texts={warningsOf(layout, wishes instanceof Error ? undefined : wishes)} />
              <div class="row command">
                <code>
                  {command.split(/( )/).map((word, index) => (word === " " ? word : <span key={index}>{word}</span>))}
                </code>
                <CopyButton label="Copy command" text={command} />
              </div>
            </>
          )}
        </div>
      </div>
    </PageSection>
  );
}

interface WidthProps {
  name: string;
  bits: number;
  text: string;
  onChange(text: string): void;
}

function Width({ name, bits, text, onChange }: WidthProps): JSX.Element {
  const shared = {
    min: 0,
    max: MAX_FIELD_BITS,
    "aria-label": `${name} bits`,
    onInput: (event: { currentTarget: HTMLInputElement }) => onChange(event.currentTarget.value),
  };
  return (
    <div class="width" style={hueOf(name)}>
      <span>{name}</span>
      <input type="range" {...shared} value={bits} />
      <input type="number" {...shared} inputMode="numeric" value={text} />
    </div>
  );
}

function Capacity({ layout }: { layout: Layout }): JSX.Element {
  const { yearsLeft, end, workers, ratePerWorker, bits } = capacityOf(layout, Date.now());
  const each = layout.extras.map(({ name }) => name).join(" and ");
  return (
    <dl class="figures capacity">
      <Figure label="Years left" value={grouped(yearsLeft)} note={`until ${dayOf(end)}`} />
      <Figure label="Workers" value={grouped(workers)} note={each ? `for each ${each}` : "at one time"} />
      <Figure label="IDs a second" value={grouped(ratePerWorker)} note="from each worker" />
      <Figure label="Size" value={`${bits} bits`} note={describeSize(bits)} />
    </dl>
  );
}
