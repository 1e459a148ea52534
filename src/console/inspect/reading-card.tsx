import type { ComponentChildren, JSX } from "preact";
import { bitFieldsOf } from "../../formats/inspection/bit-fields.js";
import { titleOf } from "../../formats/inspection/describe.js";
import { isoTime } from "../../formats/time.js";
import { counted, fromNow } from "../figures.js";
import { BitStrip, hueOf } from "../parts/bit-strip.js";
import { Warnings } from "../parts/notice.js";
import type { ShownReading } from "./readings.js";

interface Props {
  reading: ShownReading;
  isOpen: boolean;
  children?: ComponentChildren;
}

export function ReadingCard({ reading, isOpen, children }: Props): JSX.Element {
  const { id, generator, unixMs, layout, confidence, reveals, doubts } = reading;
  const bitFields = bitFieldsOf(id, reading, layout);
  const others = Object.entries(reading.fields).filter(
    ([name, value]) => value !== "" && !bitFields.some((field) => field.name === name),
  );
  return (
    <details class="card reading" open={isOpen}>
      <summary>
        <strong class="name">{generator === undefined ? titleOf(reading) : `generator ${generator}`}</strong>
        {confidence && <span class={`badge ${confidence}`}>{confidence}</span>}
        {doubts.length > 0 && <span class="badge doubtful">in doubt</span>}
        <code class="quiet">{id}</code>
        {unixMs === undefined ? <span class="when quiet">no time</span> : <time class="when">{isoTime(unixMs)}</time>}
        {bitFields.length > 0 && <BitStrip fields={bitFields} />}
      </summary>
      {bitFields.length > 0 && (
        <dl class="bit-fields">
          {bitFields.map(({ name, bits, text }, index) => (
            <div key={index} style={{ ...hueOf(name), flexGrow: bits }}>
              <dt>
                {name} <span class="quiet">{counted(bits, "bit")}</span>
              </dt>
              <dd>{text}</dd>
            </div>
          ))}
        </dl>
      )}
      <Warnings texts={doubts} />
      <dl class="facts">
        {unixMs !== undefined && (
          <>
            <dt>Your time</dt>
            <dd>
              {new Date(unixMs).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" })}{" "}
              <span class="quiet">({fromNow(unixMs)})</span>
            </dd>
            <dt>Unix ms</dt>
            <dd>{unixMs}</dd>
          </>
        )}
        {others.length > 0 && (
          <>
            <dt>Fields</dt>
            <dd>{others.map(([name, value]) => `${name} ${value}`).join(", ")}</dd>
          </>
        )}
        <dt>Gives away</dt>
        {(reveals.length > 0 ? reveals : ["nothing known"]).map((item) => (
          <dd key={item}>{item}</dd>
        ))}
      </dl>
      {children}
    </details>
  );
}
