import type { Socket } from "node:net";
import type { Grant } from "../access.js";
import { departureOf } from "../departure.js";
import { type Fault, stopping } from "../faults.js";
import { MAX_FRAME_BYTES, MAX_PIPELINE, MAX_UNSENT_BYTES, TURN_BYTES, TURN_REQUESTS } from "../limits.js";
import { type Endpoint, hangUp } from "../listener.js";
import type { Latency } from "../metrics.js";
import { roundRobin } from "../round-robin.js";
import type { Service } from "../service.js";
import { gatherWrites } from "./gather.js";
import { type Bytes, frameTooLarge, INCOMPLETE, type Peer, type Protocol, type Session } from "./protocol.js";

/** A client that has closed its side may be gone, or may be waiting for its replies, as after `echo ... | nc`. */
const HALF_CLOSED_MS = 1000;

/** Connections with much to answer take turns, so that a small request waits for one of them however many there are. */
const nextTurn = roundRobin();

/** A reply that is not yet made, or is behind one. */
interface Slot {
  bytes: Bytes | undefined;
  readAt: number;
  isLast: boolean;
}

export function tcpEndpoint(service: Service, protocol: Protocol): Endpoint {
  const latency = service.metrics.latency(protocol.name, "ids");
  return {
    protocol: protocol.name,
    refusal: (fault) => protocol.refusal(fault),
    accept: (socket) => new TcpConnection(service, protocol, latency, socket),
  };
}

/** Keeps pipelined replies in order, answers one read with one write, and reads no faster than the client does. */
class TcpConnection implements Peer {
  readonly signal: AbortSignal;
  readonly #service: Service;
  readonly #protocol: Protocol;
  readonly #latency: Latency;
  readonly #socket: Socket;
  readonly #session: Session;
  readonly #slots: Slot[] = [];
  /** What has been received and not yet read. */
  #input: Buffer | undefined;
  /** The replies for the next write. */
  #output: Bytes = "";
  /** When the first request that they answer was read. */
  #outputReadAt: number | undefined;
  /** The size of the replies that have queued behind a slow one since none was waiting. */
  #queuedBytes = 0;
  #readAt = 0;
  /** What has been read since other connections last had a turn. */
  #turnRequests = 0;
  #turnBytes = 0;
  #isPaused = false;
  #holds = 0;
  #isEnding = false;
  #hasInputEnded = false;
  #isFlushDue = false;

  constructor(service: Service, protocol: Protocol, latency: Latency, socket: Socket) {
    this.signal = departureOf(socket);
    this.#service = service;
    this.#protocol = protocol;
    this.#latency = latency;
    this.#socket = socket;
    this.#session = protocol.open(this);
    socket.on("data", (chunk: Buffer) => {
      if (this.#isEnding) return;
      this.#turnRequests = this.#turnBytes = 0;
      this.#input = this.#input === undefined ? chunk : Buffer.concat([this.#input, chunk]);
      gatherWrites(socket);
      this.#advance();
    });
    socket.on("drain", () => this.#advance());
    socket.on("end", () => {
      this.#hasInputEnded = true;
      this.#advance();
      if (!socket.writableEnded) socket.setTimeout(HALF_CLOSED_MS, () => socket.destroy());
    });
  }

  get isAdmitted(): boolean {
    return !("grant" in this.#session) || this.grant !== undefined;
  }

  get grant(): Grant | undefined {
    return this.#session.grant;
  }

  reply(bytes: Bytes | Promise<Bytes>): void {
    if (typeof bytes !== "string") this.#await(bytes);
    else if (this.#slots.length > 0) {
      this.#slots.push({ bytes, readAt: this.#readAt, isLast: false });
      this.#queuedBytes += bytes.length;
    } else {
      this.#output += bytes;
      this.#outputReadAt ??= this.#readAt;
    }
  }

  holdBack<Result>(work: Promise<Result>): Promise<Result> {
    this.#holds++;
    return work.finally(() => {
      this.#holds--;
      this.#flushSoon();
    });
  }

  giveWay(): void {
    this.#turnRequests = this.#turnBytes = 0;
    void this.holdBack(nextTurn());
  }

  fault(error: unknown): Fault {
    // A wait that ended because the client left is nobody's fault, and its reply goes nowhere.
    return this.signal.aborted ? stopping() : this.#service.fault(this.#protocol.name, error, this.grant);
  }

  end(): void {
    this.#isEnding = true;
  }

  drain(): void {
    this.end();
    this.#advance();
  }

  #await(reply: Promise<Bytes>): void {
    const slot: Slot = { bytes: undefined, readAt: this.#readAt, isLast: false };
    const fill = (bytes: Bytes): void => {
      slot.bytes = bytes;
      if (slot === this.#slots[0]) this.#flushSoon();
    };
    this.#slots.push(slot);
    reply.then(fill, (error) => {
      slot.isLast = true;
      fill(this.#protocol.refusal(this.fault(error)));
    });
  }

  /** After the other replies that one answer of the store settles, so that they share a write. */
  #flushSoon(): void {
    if (!this.#isFlushDue) process.nextTick(() => this.#flush());
    this.#isFlushDue = true;
  }

  #mustWait(): boolean {
    return this.#holds > 0 || this.#slots.length >= MAX_PIPELINE || this.#queuedBytes >= MAX_UNSENT_BYTES;
  }

  #flush(): void {
    this.#isFlushDue = false;
    let count = 0;
    for (const { bytes, readAt, isLast } of this.#slots) {
      if (bytes === undefined) break;
      this.#output += bytes;
      this.#outputReadAt ??= readAt;
      count = isLast ? this.#slots.length : count + 1;
      this.#isEnding ||= isLast;
      if (isLast) break;
    }
    this.#slots.splice(0, count);
    if (this.#slots.length === 0) this.#queuedBytes = 0;
    this.#advance();
  }

  #advance(): void {
    const socket = this.#socket;
    if (!socket.writable) return;
    let isFull: boolean;
    do {
      isFull = this.#readRequests(MAX_UNSENT_BYTES - socket.writableLength);
      if (this.#output !== "") socket.write(this.#output, "latin1");
      if (this.#outputReadAt !== undefined) this.#latency(this.#outputReadAt);
      this.#output = "";
      this.#outputReadAt = undefined;
    } while (isFull && !this.#mustWait() && socket.writableLength < MAX_UNSENT_BYTES);
    if (this.#hasInputEnded && !isFull) this.end();
    if (this.#isEnding && this.#slots.length === 0) hangUp(socket);
    else if (isFull !== this.#isPaused) {
      this.#isPaused = isFull;
      if (isFull) socket.pause();
      else socket.resume();
    }
  }

  /** Tells whether it stopped for lack of room for more replies. */
  #readRequests(room: number): boolean {
    const input = this.#input;
    if (input === undefined) return false;
    this.#readAt = performance.now();
    let offset = 0;
    let isFull = false;
    try {
      while (offset < input.length && !this.#isEnding) {
        if (this.#turnRequests >= TURN_REQUESTS || this.#turnBytes >= TURN_BYTES) this.giveWay();
        isFull = this.#mustWait() || this.#output.length >= room;
        if (isFull) break;
        const next = this.#session.read(input, offset);
        if (next === INCOMPLETE && input.length - offset >= MAX_FRAME_BYTES) throw frameTooLarge();
        if (next === INCOMPLETE) break;
        this.#turnRequests++;
        const { grant } = this;
        if (grant) grant.requests++;
        this.#turnBytes += next - offset;
        offset = next;
      }
    } catch (error) {
      this.reply(this.#protocol.refusal(this.fault(error)));
      this.end();
    }
    this.#input = offset === input.length || this.#isEnding ? undefined : input.subarray(offset);
    return isFull;
  }
}
