import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { compact } from "../figures.js";
import { VERBATIM } from "../parts/fields.js";
import type { Generator } from "./api.js";
import type { Sample } from "./rates.js";

/** A shorter list is quicker to read than to filter. */
const FILTER_FROM = 9;

interface Props {
  generators: readonly Generator[];
  histories: ReadonlyMap<string, Sample[]> | undefined;
  chosen: string | undefined;
  isInDoubt: boolean;
  onChoose(name: string): void;
}

/** Radio buttons, so that it is one stop for Tab and the arrow keys go through it. */
export function GeneratorList({ generators, histories, chosen, isInDoubt, onChoose }: Props): JSX.Element {
  const [filter, setFilter] = useState("");
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // scrollIntoView() would move the page too.
    const [frame, row] = [list.current, list.current?.querySelector<HTMLElement>("label:has(:checked)")];
    if (!frame || !row) return;
    const least = row.offsetTop + row.offsetHeight - frame.clientHeight;
    frame.scrollTop = Math.min(Math.max(frame.scrollTop, least), row.offsetTop);
  }, [chosen]);
  const matches = generators.filter(({ name }) => name.toLowerCase().includes(filter.trim().toLowerCase()));
  const chooseMatch = ({ key }: KeyboardEvent): void => {
    const match = matches.find(({ name }) => name === filter.trim()) ?? matches[0];
    if (key === "Enter" && match) onChoose(match.name);
  };
  return (
    <div ref={list} class="generator-list">
      {(generators.length >= FILTER_FROM || filter !== "") && (
        <input
          type="search"
          aria-label="Filter by name"
          placeholder="Filter by name"
          onInput={(event) => setFilter(event.currentTarget.value)}
          onKeyDown={chooseMatch}
          {...VERBATIM}
        />
      )}
      <div role="radiogroup" aria-label="Generator">
        {matches.map(({ name, definition, server: { state }, store, error }) => {
          const rate = histories?.get(name)?.at(-1)?.rate;
          const isStopped = store?.sealed || (isInDoubt && definition?.kind !== "snowflake");
          const trouble =
            (isStopped && "stopped") || (store?.warning && "running out") || (error && !definition && "unreadable");
          return (
            <label key={name}>
              <input type="radio" name="generator" checked={name === chosen} onChange={() => onChoose(name)} />
              <strong>{name}</strong>
              <span class={`quiet state ${state}`}>{state}</span>
              <span class="quiet">{definition?.kind}</span>
              <span class={trouble ? "quiet trouble" : "quiet"}>{trouble || (rate ? `${compact(rate)}/s` : "")}</span>
            </label>
          );
        })}
      </div>
      {matches.length === 0 && <p class="empty">No name matches.</p>}
    </div>
  );
}
