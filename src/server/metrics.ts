// Every label's value comes from the code, the settings or the store's names, never from a request.

import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry as MetricRegistry } from "prom-client";
import type { StoreSafety } from "../admin/safety.js";
import type { HapaxEvent } from "../events.js";
import type { GeneratorStatus, Registry } from "../issuing/index.js";
import type { Access } from "./access.js";
import type { Directory } from "./directory.js";
import type { SharedResult } from "./shared-result.js";

/** Records the time since a reading of `performance.now()`. */
export type Latency = (startedAt: number) => void;

/** Each starts at 0, since Prometheus sees no increase in a series that begins at 1. */
const EVENT_TYPES: HapaxEvent["type"][] = [
  "degraded",
  "recovered",
  "clock-skew",
  "store-rewound",
  "store-risk",
  "store-changed",
  "running-out",
];

/** A scrape waits this long for the store, and then gives what was last known. */
const LOOK_WAIT_MS = 500;
const MAX_UNOBSERVED = 1024;

type Figure = (status: GeneratorStatus) => number | undefined;

const GENERATOR_GAUGES: [name: string, help: string, figure: Figure][] = [
  ["hapax_ids_in_hand", "IDs that this server can issue without the store.", ({ inHand }) => inHand],
  [
    "hapax_lag_seconds",
    "How far the time in a snowflake's next ID is behind the clock; negative when it leads.",
    ({ lagMs }) => (lagMs === undefined ? undefined : lagMs / 1000),
  ],
  [
    "hapax_room_left",
    "Numbers of a sequence that nobody had reserved at this server's last reservation.",
    ({ roomLeft }) => (roomLeft === undefined ? undefined : Number(roomLeft)),
  ],
  [
    "hapax_layout_end_timestamp_seconds",
    "When a snowflake's layout runs out.",
    ({ endsAt }) => endsAt && endsAt.getTime() / 1000,
  ],
  [
    "hapax_degraded",
    "1 while a generator cannot reserve: it is degraded, failed or exhausted.",
    ({ state }) => Number(state === "degraded" || state === "failed" || state === "exhausted"),
  ],
];

export class Metrics {
  readonly registry = new MetricRegistry();
  readonly errors = this.#counter("hapax_request_errors_total", "Requests that failed.", ["protocol", "code", "token"]);
  readonly events = this.#counter("hapax_events_total", "Events that generators reported.", ["type"]);
  readonly connections = this.#gauge("hapax_connections", "Open connections.", ["protocol"]);
  readonly dropped = this.#counter("hapax_connections_dropped_total", "Connections closed at a limit.", [
    "protocol",
    "reason",
  ]);
  readonly #durations = new Histogram({
    name: "hapax_request_duration_seconds",
    help: "From reading a request, or a pipeline of them, to handing on the reply.",
    labelNames: ["protocol", "operation"],
    buckets: [0.0001, 0.00025, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 5],
    registers: [this.registry],
    collect: () => this.#observeAll(),
  });
  /** One at a time, between requests, the histogram would take a tenth of the service's time. */
  readonly #unobserved: { series: { observe(seconds: number): void }; seconds: number }[] = [];

  constructor(generators: Registry, directory: Directory, access: Access, store: SharedResult<StoreSafety>) {
    const { records } = generators;
    new Counter({
      name: "hapax_token_requests_total",
      help: "Requests that were made with a token that has a label.",
      labelNames: ["token"],
      registers: [this.registry],
      collect() {
        for (const grant of access.grants) {
          if (grant.label) this.inc({ token: grant.label }, grant.requests);
          grant.requests = 0;
        }
      },
    });
    this.#counter("hapax_ids_issued_total", "IDs that this server issued.", ["generator", "kind"], (counter) => {
      for (const { name, kind, issued } of [...directory.known.values(), ...directory.laterFormats.values()]) {
        if (issued > 0 || kind !== "format") counter.inc({ generator: name, kind }, issued);
      }
    });
    this.#counter("hapax_store_errors_total", "Calls to the store or a counter that failed.", [], (counter) =>
      counter.inc(records.failedCalls),
    );
    this.#gauge("hapax_store_up", "1 if the store, or its witness, answered its last call.", ["role"], (gauge) => {
      for (const link of records.clients) {
        gauge.set({ role: link.role }, Number(!link.isDown));
        // An idle server makes no calls, so each scrape makes one for the next to report.
        link.probe();
      }
    });
    // A server that is idle, or only renews its windows, would not look by itself.
    const look = (): Promise<StoreSafety | undefined> => store.lastKnown(LOOK_WAIT_MS);
    this.#gauge("hapax_store_changed", "1 while the store is in doubt, and counts have stopped.", [], async (gauge) =>
      gauge.set(Number((await look())?.inDoubt ?? false)),
    );
    this.#gauge(
      "hapax_witness_at_risk",
      "1 while a witness covers nothing, or is all that covers the store.",
      [],
      async (gauge) => {
        const { witness, changed } = (await look()) ?? {};
        gauge.set(Number(witness !== undefined && (witness !== "in-force" || changed)));
      },
    );
    this.#gauge("hapax_store_findings", "Settings of the store that could lose a write.", [], (gauge) =>
      gauge.set(records.findings.length),
    );
    for (const [name, help, figure] of GENERATOR_GAUGES) {
      this.#gauge(name, help, ["generator", "kind"], (gauge) => {
        for (const status of generators.status()) {
          const value = figure(status);
          if (value !== undefined) gauge.set({ generator: status.name, kind: status.kind }, value);
        }
      });
    }
  }

  /** Adds what only the owner of the process knows: its events, and Node's own figures. */
  watchProcess(): void {
    for (const type of EVENT_TYPES) this.events.inc({ type }, 0);
    collectDefaultMetrics({ register: this.registry });
    // These gauges are named like counters, which Prometheus's own check refuses.
    for (const what of ["handles", "requests", "resources"]) {
      this.registry.removeSingleMetric(`nodejs_active_${what}_total`);
    }
  }

  latency(protocol: string, operation: string): Latency {
    const series = this.#durations.labels(protocol, operation);
    return (startedAt) => {
      const seconds = (performance.now() - startedAt) / 1000;
      if (this.#unobserved.push({ series, seconds }) === MAX_UNOBSERVED) this.#observeAll();
    };
  }

  #observeAll(): void {
    for (const { series, seconds } of this.#unobserved.splice(0)) series.observe(seconds);
  }

  #counter(name: string, help: string, labelNames: string[], fill?: (counter: Counter) => void): Counter {
    return new Counter({ name, help, labelNames, registers: [this.registry], ...refilled(fill) });
  }

  #gauge(name: string, help: string, labelNames: string[], fill?: (gauge: Gauge) => void): Gauge {
    return new Gauge({ name, help, labelNames, registers: [this.registry], ...refilled(fill) });
  }
}

/** Makes a metric anew at each scrape, from figures that are kept elsewhere. */
function refilled<Each extends Counter | Gauge>(fill?: (metric: Each) => void): { collect?(this: Each): void } {
  if (!fill) return {};
  return {
    collect() {
      this.reset();
      return fill(this);
    },
  };
}
