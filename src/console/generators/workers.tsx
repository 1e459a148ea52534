import type { JSX } from "preact";
import type { HeldWorker } from "../../issuing/index.js";
import { parseWorkers } from "../../issuing/index.js";
import { printable } from "../../text.js";
import { counted, grouped } from "../figures.js";
import type { Generator } from "./api.js";

const COLUMNS = 64;
const MAX_CELLS = 1024;
const MAX_MAPS = 8;
const MAX_ROWS = 1024;

interface Props {
  /** Such as `0-1023`. */
  range: string;
  held: readonly HeldWorker[];
  server: Generator["server"];
}

/** Each value of a layout's extra fields, such as each datacenter, has workers of its own, and so a map. */
export function Workers({ range, held, server }: Props): JSX.Element {
  const ours = held.find((each) => each.worker === server.worker && fieldsOf(each) === fieldsOf(server));
  const groups = [...new Set(held.map(fieldsOf))].sort(new Intl.Collator("en", { numeric: true }).compare);
  return (
    <div class="stack tight workers">
      <p class="row legend">
        <span>{groups.some(Boolean) ? counted(held.length, "worker") : shareOf(held, range)} held</span>
        <span class="quiet key own">this server</span>
        <span class="quiet key held">others</span>
        <span class="quiet key free">free</span>
      </p>
      {(groups.length > 0 ? groups.slice(0, MAX_MAPS) : [""]).map((group) => (
        <WorkerMap key={group} {...{ range, group, ours }} held={held.filter((each) => fieldsOf(each) === group)} />
      ))}
      {groups.length > MAX_MAPS && <p class="quiet">Only the first {MAX_MAPS} maps are drawn.</p>}
      {held.length > 0 && <Holders held={held} ours={ours} />}
    </div>
  );
}

type MapProps = Omit<Props, "server"> & { group: string; ours: HeldWorker | undefined };

function WorkerMap({ range, held, group, ours }: MapProps): JSX.Element {
  const [first, last] = parseWorkers(range);
  const count = last - first + 1;
  const perCell = Math.ceil(count / MAX_CELLS);
  const cells = Math.ceil(count / perCell);
  const byCell = Map.groupBy(held, ({ worker }) => Math.floor((worker - first) / perCell));
  const square = (cell: number): string =>
    `M${(cell % COLUMNS) + 0.12} ${Math.floor(cell / COLUMNS) + 0.12}h.76v.76h-.76z`;
  const summary = `${group && `${group}: `}${shareOf(held, range)}`;
  const caption = [group && summary, perCell > 1 && `${grouped(perCell)} to a square`].filter(Boolean).join(", ");
  return (
    <>
      {caption && <p class="quiet">{caption}</p>}
      <svg role="img" aria-label={`Map: ${summary}`} viewBox={`0 0 ${COLUMNS} ${Math.ceil(cells / COLUMNS)}`}>
        <path class="free" d={Array.from({ length: cells }, (_, cell) => square(cell)).join("")} />
        {[...byCell].map(([cell, holders]) => (
          <path key={cell} class={ours && holders.includes(ours) ? "own" : "held"} d={square(cell)}>
            <title>{holders.map((each) => `${numberOf(each)}: ${holderOf(each)}`).join("\n")}</title>
          </path>
        ))}
      </svg>
    </>
  );
}

function shareOf(held: readonly HeldWorker[], range: string): string {
  const [first, last] = parseWorkers(range);
  return `${grouped(held.length)} of ${counted(last - first + 1, "worker")}`;
}

function fieldsOf({ fields = {} }: Partial<HeldWorker>): string {
  return Object.entries(fields)
    .map((pair) => pair.join(" "))
    .join(", ");
}

function numberOf(held: HeldWorker): string {
  return [held.worker, fieldsOf(held) || []].flat().join(", ");
}

function holderOf({ holder }: HeldWorker): string {
  return printable(holder) || "released";
}

function Holders({ held, ours }: { held: readonly HeldWorker[]; ours: HeldWorker | undefined }): JSX.Element {
  return (
    <div class="holders">
      <table>
        {held.length > MAX_ROWS && <caption>The first {grouped(MAX_ROWS)}. hapax status lists them all.</caption>}
        <thead>
          <tr>
            <th>Worker</th>
            <th>Holder</th>
            <th>Until (UTC)</th>
          </tr>
        </thead>
        <tbody>
          {held.slice(0, MAX_ROWS).map((each) => (
            <tr key={numberOf(each)}>
              <td>{numberOf(each)}</td>
              <td>
                <bdi>{holderOf(each)}</bdi> {each === ours && <span class="badge">this server</span>}
              </td>
              <td title={each.until}>
                <time>{each.until.slice(-13, -5)}</time>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
