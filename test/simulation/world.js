/** No sound run comes near this, so a run that reaches it is going round in circles. */
const MAX_EVENTS = 200_000;

/** Virtual time, the events still to come, and the history of what has happened. */
export class World {
  /** True time, in ms from the start of the run. */
  now = 0;
  /** What the checker judges and the trace shows. An entry's place in it is its order in real time. */
  history = [];
  /** How many events have run. */
  events = 0;
  /** By time, the latest first. */
  #events = [];

  constructor(random, startMs) {
    this.random = random;
    this.startMs = startMs;
  }

  get unixMs() {
    return this.startMs + Math.floor(this.now);
  }

  record(type, process, details) {
    const entry = Object.assign({ type, process, at: this.now, order: this.history.length }, details);
    this.history.push(entry);
    return entry;
  }

  /** Events of one instant run in the order that they were made. Gives a function that cancels. */
  after(delayMs, callback) {
    const events = this.#events;
    const event = { at: this.now + Math.max(0, delayMs), callback };
    let place = events.length;
    while (place > 0 && events[place - 1].at <= event.at) place--;
    events.splice(place, 0, event);
    return () => {
      const found = events.indexOf(event);
      if (found >= 0) events.splice(found, 1);
    };
  }

  sleep(delayMs) {
    return new Promise((resolve) => this.after(delayMs, resolve));
  }

  /** Runs until no event is left. Every promise callback that one event sets off runs before the next event. */
  async run() {
    for (; this.events < MAX_EVENTS; this.events++) {
      // A tick that is queued from a microtask runs only when no microtask is left.
      await undefined;
      await new Promise(process.nextTick);
      const event = this.#events.pop();
      if (!event) return;
      this.now = event.at;
      event.callback();
    }
    this.record("defect", "world", { problem: `still busy after ${MAX_EVENTS} events` });
  }
}
