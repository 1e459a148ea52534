import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { compact } from "../figures.js";
import type { Generator } from "./api.js";
import type { Sample } from "./rates.js";

interface Props {
  generators: readonly Generator[];
  histories: ReadonlyMap<string, Sample[]> | undefined;
  chosen: string | undefined;
  isInDoubt: boolean;
  onChoose(name: string): void;
}

/** Radio buttons, so that it is one stop for Tab and the arrow keys go through it. */
export function GeneratorList({ generators, histories, chosen, isInDoubt, onChoose }: Props): JSX.Element {
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // scrollIntoView() would move the page too.
    const [frame, row] = [list.current, list.current?.querySelector<HTMLElement>("label:has(:checked)")];
    if (!frame || !row) return;
    const least = row.offsetTop + row.offsetHeight - frame.clientHeight;
    frame.scrollTop = Math.min(Math.max(frame.scrollTop, least), row.offsetTop);
  }, [chosen]);
  return (
    <div ref={list} class="generator-list" role="radiogroup" aria-label="Generator">
      {generators.map(({ name, definition, server: { state }, store, error }) => {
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
  );
}
