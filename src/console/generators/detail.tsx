import type { ComponentChildren, JSX } from "preact";
import { yearsBetween } from "../../formats/capacity.js";
import { type AnyDefinition, definitionRows, KINDS } from "../../issuing/index.js";
import { counted, dayOf, grouped } from "../figures.js";
import { Figure } from "../parts/figure.js";
import { Notice } from "../parts/notice.js";
import type { Generator } from "./api.js";
import { RatePlot } from "./rate-plot.js";
import type { Sample } from "./rates.js";
import { Workers } from "./workers.js";

/** Less is the ordinary distance between a tick and the clock. */
const NOTABLE_LAG_MS = 1000;

interface Props {
  generator: Generator;
  history: readonly Sample[];
  /** The page has then said why, above. */
  isStoreDown: boolean;
  children: ComponentChildren;
}

export function Detail({ generator, history, isStoreDown, children }: Props): JSX.Element {
  const { name, definition } = generator;
  return (
    <div class="detail">
      <header>
        <h3>{name}</h3>
        {definition && <Definition definition={definition} />}
        {generator.store?.sealed && (
          <Notice tone="bad" title="It can reserve no more IDs.">
            {generator.store.sealed}
          </Notice>
        )}
      </header>
      <ServerFigures generator={generator} history={history} />
      <StoreFigures generator={generator} isStoreDown={isStoreDown} />
      {children}
    </div>
  );
}

function Definition({ definition }: { definition: AnyDefinition }): JSX.Element {
  const rows = definitionRows(KINDS[definition.kind].options, definition);
  return (
    <dl class="row definition">
      {rows.map(([option, text]) => (
        <div key={option} class="row">
          <dt>{option}</dt>
          <dd>{text}</dd>
        </div>
      ))}
    </dl>
  );
}

function ServerFigures({ generator, history }: Pick<Props, "generator" | "history">): JSX.Element {
  const { state, inHand, issued, lagMs = 0, error } = generator.server;
  // That one request asked for more than is left is no trouble of the server's, and the store's warning says the rest.
  const isNews = error?.code !== "EXHAUSTED" || (state === "exhausted" && !generator.store?.warning);
  const rate = history.at(-1)?.rate ?? null;
  return (
    <section class="stack" aria-label="This server">
      <h4 class="row">
        This server <span class={`quiet state ${state}`}>{state}</span>
        {state === "idle" && <span class="quiet">It reserves when it is first asked.</span>}
      </h4>
      {error && isNews && error.message !== generator.error?.message && <Notice tone="warning">{error.message}</Notice>}
      <dl class="figures">
        <Figure label="IDs a second" value={rate === null ? "–" : grouped(rate < 10 ? rate : Math.round(rate))} />
        <Figure label="In hand" value={grouped(inHand)} note="without the store" />
        <Figure label="Issued" value={grouped(issued)} note="since it started" />
        {Math.abs(lagMs) >= NOTABLE_LAG_MS && (
          <Figure
            label="Time in IDs"
            value={`${grouped(Math.abs(lagMs) / 1000)} s`}
            note={lagMs > 0 ? "behind the clock" : "ahead of the clock"}
          />
        )}
      </dl>
      <RatePlot history={history} />
    </section>
  );
}

function StoreFigures({ generator, isStoreDown }: Pick<Props, "generator" | "isStoreDown">): JSX.Element {
  const { definition, store, error, server } = generator;
  const { held, endsAt, roomLeft, next, floor, warning, percentFull, guessHitsOneIn } = store ?? {};
  return (
    <section class="stack" aria-label="The store">
      <h4 class="row">
        The store <span class="quiet">for all servers</span>
      </h4>
      {isStoreDown && <p class="quiet">No figures until the store answers.</p>}
      {error && !isStoreDown && <Notice tone="bad">{error.message}</Notice>}
      {warning && <Notice tone="warning">It {warning}</Notice>}
      {store && !endsAt && !next && (
        <p class="quiet">It has no one figure for its room, since it keeps many counts or uses a counter.</p>
      )}
      {(endsAt ?? next) && (
        <dl class="figures">
          {roomLeft === "0" && server.inHand > 0 ? (
            <Figure label="Room left" value="all reserved" note={`this server has ${grouped(server.inHand)} in hand`} />
          ) : (
            <Figure label="Room left" value={roomLeft && grouped(roomLeft)} note="not yet reserved" />
          )}
          {percentFull === undefined ? (
            <Figure label="Next" value={roomLeft === "0" ? undefined : next} note="the first of them" />
          ) : (
            <Figure
              label="Reserved"
              value={`${percentFull > 0 && percentFull < 0.1 ? "under 0.1" : grouped(percentFull)}%`}
              note={guessHitsOneIn && `a guess hits at most 1 in ${grouped(guessHitsOneIn)}`}
            />
          )}
          <Figure label="Room left" value={endsAt && counted(yearsBetween(Date.now(), Date.parse(endsAt)), "year")} />
          <Figure label="Ends" value={endsAt && dayOf(endsAt)} />
          <Figure label="Floor" value={floor} note="processes that start now issue later IDs" />
        </dl>
      )}
      {held && definition && "workers" in definition && (
        <Workers range={definition.workers} held={held} server={server} />
      )}
    </section>
  );
}
