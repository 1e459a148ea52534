// One ZooKeeper session on one socket. The clients on npm have no TLS, or keep the process alive, or end it on a reply
// that they do not know. A store needs no watch and no ephemeral node, so a lost session is simply replaced.
import { connect, isIP, type Socket } from "node:net";
import { type ConnectionOptions, connect as connectSecurely } from "node:tls";
import type { Endpoint } from "../shared/url.js";
import { encodeFrame, type Field, FieldReader } from "./jute.js";

export const OPERATION = {
  create: 1,
  getData: 4,
  setData: 5,
  getChildren: 8,
  multiRead: 22,
  auth: 100,
  closeSession: -11,
} as const;

/** The server ends a session that is idle for this long, or for its own maximum. The next call starts another. */
const SESSION_TIMEOUT_MS = 30_000;
const AUTH_XID = -4;
/** Room for a million names in one folder. The greeting of another protocol reads as a greater length. */
const MAX_REPLY_BYTES = 256 * 1024 * 1024;

export interface Reply {
  /** ZooKeeper's error code, or 0. */
  code: number;
  fields: FieldReader;
}

/** Requests may overlap. The server carries them out, and answers them, in the order they were sent. */
export class Session {
  readonly socket: Socket;
  readonly #waiting: { resolve(fields: FieldReader): void; reject(error: Error): void }[] = [];
  /** That of the reply whose body has yet to come. */
  #length: number | undefined;
  #lastXid = 0;
  #failure: Error | undefined;

  constructor(endpoint: Endpoint, tls: ConnectionOptions | undefined) {
    // `tls.connect` sends no server name unless told to, and RFC 6066 forbids an address as one.
    const servername = tls?.servername || (isIP(endpoint.host) ? undefined : endpoint.host);
    this.socket = (tls ? connectSecurely({ ...tls, ...endpoint, servername }) : connect(endpoint)).setNoDelay();
    this.socket.on("readable", () => this.#receive());
    this.socket.on("error", (error) => this.#fail(error));
    // A server that has no quorum, or too many connections from this address, hangs up without a word.
    this.socket.on("close", () => this.#fail(new Error("ZooKeeper closed the connection")));
  }

  async start(): Promise<void> {
    // The last transaction seen and the session to resume, 64 bits each.
    const none = [0, 0];
    const [version, password, isReadOnly] = [0, "\0".repeat(16), false];
    const fields = await this.#exchange([version, ...none, SESSION_TIMEOUT_MS, ...none, password, isReadOnly]);
    if (fields.skip(4).integer() <= 0) throw new Error("ZooKeeper refused a new session");
  }

  async request(operation: number, ...body: Field[]): Promise<Reply> {
    this.#lastXid = (this.#lastXid % 0x7fff_ffff) + 1;
    const xid = operation === OPERATION.auth ? AUTH_XID : this.#lastXid;
    const fields = await this.#exchange([xid, operation, ...body]);
    if (fields.integer() !== xid) throw this.#fail(new Error("ZooKeeper answered out of turn"));
    return { code: fields.skip(8).integer(), fields };
  }

  /** Says goodbye, which spares the server a wait for the session's timeout, but does not await the answer. */
  end(): void {
    if (this.socket.writable) this.socket.write(encodeFrame([0, OPERATION.closeSession]));
    this.socket.destroy();
  }

  #exchange(fields: Field[]): Promise<FieldReader> {
    return new Promise((resolve, reject) => {
      if (this.#failure) throw this.#failure;
      this.socket.write(encodeFrame(fields));
      this.#waiting.push({ resolve, reject });
    });
  }

  #receive(): void {
    for (;;) {
      const wanted = this.#length ?? 4;
      const bytes: Buffer | null = this.socket.read(wanted);
      // A socket that has ended gives what is left, however little.
      if (bytes?.length !== wanted) return;
      if (this.#length !== undefined) this.#waiting.shift()?.resolve(new FieldReader(bytes));
      this.#length = this.#length === undefined ? bytes.readUInt32BE() : undefined;
      if (this.#length === 0 || Number(this.#length) > MAX_REPLY_BYTES) {
        return void this.#fail(new Error("the reply is not ZooKeeper's: is this its client port?"));
      }
    }
  }

  #fail(error: Error): Error {
    this.#failure ??= error;
    this.socket.destroy();
    for (const { reject } of this.#waiting.splice(0)) reject(this.#failure);
    return error;
  }
}
