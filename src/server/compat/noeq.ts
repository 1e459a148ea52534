// noeqd's protocol. A request is one byte, the count; its reply is that many IDs of 8 bytes. Any error closes.
import { HapaxError } from "../../errors.js";
import type { Access, Grant } from "../access.js";
import { Refusal } from "../faults.js";
import { SLICE } from "../limits.js";
import type { Served } from "../served.js";
import { type Bytes, INCOMPLETE, type Peer, type Protocol, type Session } from "../tcp/protocol.js";
import { nextInt64 } from "./bytes.js";
import type { SharedSnowflake } from "./snowflake.js";

/** In place of a count, and only at the start: one byte of length and the token follow. */
const TOKEN_MARK = 0;
const HTTP_REQUEST = /^(GET|HEAD|POST|OPTIONS) \//;

export function noeqProtocol(access: Access, snowflake: SharedSnowflake): Protocol {
  // A client would read any word of refusal as IDs.
  return { name: "noeq", refusal: () => "", open: (peer) => new NoeqSession(access, snowflake, peer) };
}

class NoeqSession implements Session {
  grant: Grant | undefined = undefined;
  readonly #access: Access;
  readonly #snowflake: SharedSnowflake;
  readonly #peer: Peer;
  #idsSincePause = 0;

  constructor(access: Access, snowflake: SharedSnowflake, peer: Peer) {
    this.#access = access;
    this.#snowflake = snowflake;
    this.#peer = peer;
  }

  read(input: Buffer, offset: number): number {
    if (!this.grant) return this.#admit(input, offset);
    const count = input[offset] as number;
    if (count === TOKEN_MARK) throw new HapaxError("INVALID_OPTION", "A request is for 0 IDs. Ask for 1 to 255.");
    // One read can ask for millions of IDs, and other connections are served in between.
    if (this.#idsSincePause >= SLICE) {
      this.#idsSincePause = 0;
      this.#peer.giveWay();
      return offset;
    }
    this.#idsSincePause += count;
    const { served } = this.#snowflake;
    const reply = served
      ? this.#issue(served, count)
      : this.#snowflake.find().then((found) => this.#issue(found, count));
    // A request that waits must not be overtaken, or the IDs of one connection would not rise.
    this.#peer.reply(typeof reply === "string" ? reply : this.#peer.holdBack(reply));
    return offset + 1;
  }

  /** Gives the offset of the first request. */
  #admit(input: Buffer, offset: number): number {
    let end = offset;
    let token: Bytes | undefined;
    if (input[offset] === TOKEN_MARK) {
      end = offset + 2 + (input[offset + 1] ?? 0);
      if (end > input.length) return INCOMPLETE;
      token = input.toString("latin1", offset + 2, end);
    } else if (HTTP_REQUEST.test(input.toString("latin1", offset, offset + 16))) {
      // A web page can send a request to any port, and each of its bytes would be read as a count.
      throw new Refusal("FORBIDDEN", "This port does not speak HTTP.");
    }
    const grant = this.#access.grantOf(token);
    if (!grant) throw new Refusal("UNAUTHORIZED", "A connection of noeqd's protocol must start with a valid token.");
    grant.checkIssue(this.#snowflake.name);
    this.grant = grant;
    return end;
  }

  #issue(served: Served, count: number, made: Bytes = ""): Bytes | Promise<Bytes> {
    let bytes = made;
    for (let left = count; left > 0; left--) {
      const id = served.numberAtOnce(nextInt64);
      if (id === undefined) {
        return served
          .nextNumber(nextInt64, this.#peer.signal)
          .then((later) => this.#issue(served, left - 1, bytes + later));
      }
      bytes += id;
    }
    return bytes;
  }
}
