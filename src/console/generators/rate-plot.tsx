import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import UPlot from "uplot";
import { compact } from "../figures.js";
import { HISTORY_SECONDS, type Sample } from "./rates.js";

const HEIGHT = 132;
/** The top of the axis while little is issued, so that one ID does not look like a flood. */
const LEAST_TOP = 4;

export function RatePlot({ history }: { history: readonly Sample[] }): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<UPlot | undefined>(undefined);

  useEffect(() => {
    const element = frame.current as HTMLDivElement;
    const made = new UPlot(optionsFor(element), [[], []], element);
    plot.current = made;
    const observer = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT }));
    observer.observe(element);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, []);

  useEffect(() => {
    const now = history.at(-1)?.seconds ?? 0;
    plot.current?.setData([history.map(({ seconds }) => seconds - now), history.map(({ rate }) => rate)]);
  }, [history]);

  return <div ref={frame} class="plot" role="img" aria-label="This server's IDs a second over the last minute" />;
}

function optionsFor(element: HTMLElement): UPlot.Options {
  // Read from the frame's style at each drawing, so that the plot follows a change between light and dark.
  const colour = (name: string) => (): string => getComputedStyle(element).getPropertyValue(name);
  const axis = {
    stroke: colour("color"),
    font: `11px ${getComputedStyle(element).fontFamily}`,
    ticks: { show: false },
  };
  return {
    width: element.clientWidth,
    height: HEIGHT,
    padding: [8, 14, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: { time: false, range: [-HISTORY_SECONDS, 0] },
      y: { range: (_, _least, most) => [0, Math.max(LEAST_TOP, (most ?? 0) * 1.15)] },
    },
    axes: [
      {
        ...axis,
        size: 22,
        grid: { show: false },
        incrs: [15, 30],
        values: (_, marks) => marks.map((seconds) => (seconds === 0 ? "now" : `${-seconds} s ago`)),
      },
      {
        ...axis,
        size: 42,
        space: 28,
        grid: { stroke: colour("border-color"), width: 1 },
        values: (_, marks) => marks.map(compact),
      },
    ],
    series: [{}, { stroke: colour("stroke"), fill: colour("fill"), width: 2, points: { show: false } }],
  };
}
