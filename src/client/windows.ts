import type { HapaxError } from "../errors.js";
import { type Layout, resolveLayout } from "../formats/layout.js";
import {
  type CallOptions,
  Dispenser,
  type Form,
  type GrantedWindow,
  Health,
  readCall,
  type Sequence,
  Ticker,
} from "../issuing/index.js";
import type { Environment } from "../waiting/environment.js";
import { Grace } from "../waiting/grace.js";
import { Refill } from "../waiting/refill.js";
import type { Runtime } from "../waiting/runtime.js";
import type { Servers } from "./servers.js";

/** A snowflake that issues from windows. Its functions are bound. */
export type LocalGenerator<Id = string> = Pick<Sequence<Id>, "name" | "next" | "take" | "nextSync" | "ready">;

/** After a failure, so long passes before a call that can do without a new window asks for one. */
const REST_MS = 500;

/** Keeps a dispenser in windows from the servers. Only calls renew, so a client that is idle lets its worker go. */
export class RemoteWindows {
  readonly #name: string;
  readonly #fields: Record<string, string>;
  readonly #servers: Servers;
  readonly #runtime: Runtime;
  /** Its wall clock is the monotonic one, which each reply ties to a tick. */
  readonly #environment: Environment;
  readonly #refill: Refill;
  readonly #health: Health;
  readonly #grace: Grace;
  readonly #dispenser: Dispenser;
  #renewAfterTick = 0;
  #failedAt = Number.NEGATIVE_INFINITY;

  constructor(name: string, fields: Record<string, string>, servers: Servers, runtime: Runtime) {
    this.#name = name;
    this.#fields = fields;
    this.#servers = servers;
    this.#runtime = runtime;
    this.#environment = { ...runtime.environment, now: () => Math.floor(runtime.environment.monotonic()) };
    this.#refill = new Refill(name, runtime, {
      reserve: () => this.#reserve(),
      wantsMore: () => this.#refill.queue.length > 0 && (this.#grace.isRunning || !this.#hasTicks()),
      settle: () => this.#settle(),
    });
    this.#health = new Health(name, runtime.report, this.#refill);
    this.#grace = new Grace(runtime, this.#refill.queue);
    this.#dispenser = new Dispenser({ ...runtime, environment: this.#environment }, this.#refill.queue, this);
  }

  generator<Id>(form: Form<Id>): LocalGenerator<Id> {
    const dispenser = this.#dispenser;
    const callOf = (options?: CallOptions, index?: unknown): CallOptions => ({
      signal: readCall(this.#name, [], options, index).signal,
    });
    return {
      name: this.#name,
      async next(options, index?: unknown) {
        const run = options === undefined ? dispenser.runAtOnce() : undefined;
        return run ? form(run) : dispenser.next(form, callOf(options, index));
      },
      take: async (count, options) => dispenser.take(count, form, callOf(options)),
      nextSync: () => form(dispenser.runSync()),
      ready: async (options) => dispenser.ready(callOf(options)),
    };
  }

  tend(localMs: number, canWait: boolean): boolean {
    const { ticker } = this.#dispenser;
    if (ticker && ticker.reach(localMs) <= this.#renewAfterTick) return true;
    const sinceFailureMs = localMs - this.#failedAt;
    if (!ticker || !this.#hasTicks() || sinceFailureMs > REST_MS) this.#refill.start();
    if (!ticker) return false;
    const isLagging = ticker.clockTick(localMs) > ticker.window.clockLimit;
    // With no background, only a call that waits makes a request.
    const shouldWait = canWait && (isLagging || !this.#runtime.scheduler.hasBackground);
    return !(shouldWait && sinceFailureMs > Math.max(this.#runtime.timeoutMs, REST_MS) && this.#grace.holds(isLagging));
  }

  runDry(canWait: boolean): HapaxError | undefined {
    this.#refill.start();
    const fix = "Use next(), which waits for more, or await ready() first.";
    return canWait ? undefined : this.#health.emptyError(this.#dispenser.ticker !== undefined, fix);
  }

  async close(): Promise<void> {
    await this.#refill.queue.close();
    this.#refill.stop();
    this.#grace.end(false);
  }

  #hasTicks(): boolean {
    const { ticker } = this.#dispenser;
    return ticker !== undefined && ticker.inHand(this.#environment.now()) > 0;
  }

  async #reserve(): Promise<"granted"> {
    const held = this.#dispenser.ticker;
    const body = JSON.stringify({
      holder: this.#environment
        .holder()
        .replace(/[^!-~]/g, "?")
        .slice(-128),
      fields: this.#fields,
      aboveTick: held && held.tick >= 0 ? held.tick : undefined,
      extend: held && { base: String(held.window.workerBits), lastTick: held.window.ceiling },
    });
    const ask = () => this.#servers.ask({ route: "windows", name: this.#name, body, parse: parseWindow });
    const [beganMs, asked] = [this.#environment.now(), ask()];
    await Promise.allSettled([asked]);
    // The process may have been frozen meanwhile, so an outcome that is late tells nothing of now.
    const granted = await (this.#environment.now() - beganMs > this.#runtime.timeoutMs ? ask() : asked);
    const { nowTick, firstTick, lastTick, layout } = granted;
    const workerBits = BigInt(granted.base);
    const goesOn = held?.window.workerBits === workerBits && held.window.ceiling + 1 === firstTick;
    const start = goesOn ? held.window.start : firstTick;
    const window = { worker: 0, workerBits, start, ceiling: lastTick, clockLimit: lastTick - granted.spareTicks };
    const ticker = held ?? new Ticker(layout, window, this.#environment);
    ticker.use(window, !goesOn);
    ticker.offsetMs = nowTick * layout.tickMs - this.#environment.now();
    const from = Math.max(nowTick, start, ticker.tick);
    this.#renewAfterTick = from + Math.floor((window.clockLimit - from) / 3);
    this.#dispenser.ticker = ticker;
    return "granted";
  }

  #settle(): void {
    const { failure } = this.#refill;
    this.#grace.end(false);
    this.#failedAt = failure ? this.#environment.now() : Number.NEGATIVE_INFINITY;
    if (!failure) this.#health.recover();
    else if (this.#dispenser.ticker) this.#health.degrade("could not get its next window, and issues from the last.");
  }
}

/** The layout puts the time and the sequence where the window has them. Its other bits are all in `base`. */
function parseWindow(json: Record<string, unknown>): (GrantedWindow & { layout: Layout }) | undefined {
  const window = json as unknown as GrantedWindow;
  const { base, tickStep, step, perTick, tickMs, nowTick, firstTick, lastTick, spareTicks } = window;
  const [below, low, sequence] = [tickStep, step, perTick].map((power) => Math.log2(Number(power))) as [
    number,
    number,
    number,
  ];
  const numbers = [below, low, sequence, tickMs, nowTick, firstTick, lastTick, spareTicks];
  if (!numbers.every(Number.isSafeInteger) || typeof base !== "string" || !/^\d+$/.test(base)) return undefined;
  const widths = Object.entries({ time: 63 - below, high: below - sequence - low, sequence, low });
  const fields = widths.filter(([, bits]) => bits !== 0).map((field) => field.join(":"));
  return { ...window, layout: resolveLayout({ layout: fields.join(), epoch: 0, tickMs }) };
}
