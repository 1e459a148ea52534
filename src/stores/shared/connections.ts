import { Semaphore } from "../../waiting/semaphore.js";
import { untilAborted } from "./abort.js";

/** A driver's connection, with what the keeper must be able to do to it. */
export interface KeptConnection<Client> {
  client: Client;
  /** Whether the connection keeps the process alive: `ref` or `unref`. */
  hold(isHeld: boolean): void;
  /** Closes it at once, without waiting for the server. It may be called twice. */
  destroy(): void;
}

/**
 * Opens one connection. It destroys its socket if `signal` aborts while it is connecting, and calls `onLost` when
 * the connection later fails or ends.
 */
export type Connect<Client> = (signal: AbortSignal, onLost: () => void) => Promise<KeptConnection<Client>>;

/** A few connections of an adapter's own, opened on demand, each serving one call at a time. */
export class ConnectionKeeper<Client> {
  readonly #connect: Connect<Client>;
  readonly #limit: number;
  #semaphore: Semaphore;
  #idle: KeptConnection<Client>[] = [];
  /** Those that may serve another call: neither lost, nor opened before the last `close`. */
  #reusable = new WeakSet<KeptConnection<Client>>();

  constructor(connect: Connect<Client>, limit = 4) {
    this.#connect = connect;
    this.#limit = limit;
    this.#semaphore = new Semaphore(limit);
  }

  /** If `work` throws or the signal aborts, the connection is in an unknown state, and is dropped. */
  async use<Result>(signal: AbortSignal, work: (client: Client) => Promise<Result>): Promise<Result> {
    signal.throwIfAborted();
    const semaphore = this.#semaphore;
    if (!semaphore.tryEnter()) await this.#waitForTurn(signal);
    let connection: KeptConnection<Client> | undefined;
    try {
      signal.throwIfAborted();
      connection = this.#idle.shift() ?? (await this.#open(signal));
      connection.hold(true);
      const result = await untilAborted(signal, work(connection.client));
      connection.hold(false);
      if (this.#reusable.has(connection)) this.#idle.push(connection);
      else connection.destroy();
      return result;
    } catch (error) {
      connection?.destroy();
      // What silenced this one has likely silenced the rest, and each would cost another deadline to find out.
      if (connection && signal.aborted) this.#dropIdle();
      throw error;
    } finally {
      semaphore.leave();
    }
  }

  /** Closes idle connections now, and busy ones as their calls end. A later call connects again. */
  close(): void {
    // The call of a cancelled request never gives its place back.
    this.#semaphore = new Semaphore(this.#limit);
    this.#reusable = new WeakSet();
    this.#dropIdle();
  }

  #dropIdle(): void {
    for (const connection of this.#idle.splice(0)) connection.destroy();
  }

  async #open(signal: AbortSignal): Promise<KeptConnection<Client>> {
    const reusable = this.#reusable;
    let connection: KeptConnection<Client> | undefined;
    const opening = this.#connect(signal, () => {
      if (!connection) return;
      reusable.delete(connection);
      if (!this.#idle.includes(connection)) return;
      this.#idle = this.#idle.filter((each) => each !== connection);
      connection.destroy();
    });
    try {
      connection = await untilAborted(signal, opening);
    } catch (error) {
      opening.then((late) => late.destroy()).catch(() => {});
      throw error;
    }
    reusable.add(connection);
    return connection;
  }

  #waitForTurn(signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        cancel();
        reject(signal.reason);
      };
      const cancel = this.#semaphore.queue(() => {
        signal.removeEventListener("abort", leave);
        resolve();
      });
      signal.addEventListener("abort", leave, { once: true });
    });
  }
}
