import { show } from "../../text.js";
import type { Grant } from "../access.js";
import { Refusal } from "../faults.js";
import type { Service } from "../service.js";
import { type Bytes, INCOMPLETE, type Peer, type Protocol, type Session } from "../tcp/protocol.js";
import type { Answer, Caller, Command } from "./caller.js";
import { GREETING_COMMANDS, needsToken } from "./greeting.js";
import { ISSUING_COMMANDS } from "./issuing.js";
import { Parser } from "./parser.js";
import { faultReply } from "./replies.js";
import { enqueue, TRANSACTION_COMMANDS } from "./transaction.js";

const COMMANDS = new Map(Object.entries({ ...ISSUING_COMMANDS, ...GREETING_COMMANDS, ...TRANSACTION_COMMANDS }));
/** The longest command that is kept in case it comes again. */
const KEPT_BYTES = 192;

export function redisProtocol(service: Service): Protocol {
  return { name: "redis", refusal: faultReply, open: (peer) => new RedisSession(service, peer) };
}

class RedisSession implements Session {
  readonly #caller: Caller;
  readonly #parser = new Parser();
  /** Most clients send one command over and over. Comparing its bytes is much cheaper than reading them. */
  readonly #kept = new Uint8Array(KEPT_BYTES);
  #keptLength = 0;
  #answer: Answer = () => "";

  constructor(service: Service, peer: Peer) {
    this.#caller = { service, peer, grant: service.access.anonymous, version: 2 };
  }

  get grant(): Grant | undefined {
    return this.#caller.grant;
  }

  read(input: Buffer, offset: number): number {
    let end = offset + this.#keptLength;
    if (!this.#isKept(input, offset)) {
      end = this.#parser.read(input, offset);
      if (end === INCOMPLETE || this.#parser.words.length === 0) return end;
      this.#answer = this.#prepare(this.#parser.words, end - offset);
      this.#keptLength = end - offset <= KEPT_BYTES ? input.copy(this.#kept, 0, offset, end) : 0;
    }
    this.#caller.peer.reply(this.#reply(this.#answer));
    return end;
  }

  #isKept(input: Buffer, offset: number): boolean {
    const kept = this.#kept;
    const length = this.#keptLength;
    if (length === 0 || offset + length > input.length) return false;
    for (let at = 0; at < length; at++) if (kept[at] !== input[offset + at]) return false;
    return true;
  }

  #prepare([word = "", ...args]: Bytes[], size: number): Answer {
    const name = word.toUpperCase();
    // A web page can post to any port, and the body of its request would be read as commands.
    if (name === "POST" || name === "HOST:") throw new Refusal("FORBIDDEN", "This port does not speak HTTP.");
    try {
      const command = commandFor(name, word, args.length);
      if (!this.#caller.grant && !command.isOpen) throw needsToken();
      const answer = command.prepare(this.#caller, args);
      const { transaction } = this.#caller;
      if (!transaction || name in TRANSACTION_COMMANDS || name === "QUIT") return answer;
      return () => enqueue(transaction, { answer: () => this.#reply(answer), holdsBack: command.holdsBack }, size);
    } catch (failure) {
      return () => this.#failed(failure);
    }
  }

  #reply(answer: Answer): Bytes | Promise<Bytes> {
    try {
      const reply = answer();
      return typeof reply === "string" ? reply : reply.catch((failure) => faultReply(this.#caller.peer.fault(failure)));
    } catch (failure) {
      return this.#failed(failure);
    }
  }

  #failed(failure: unknown): Bytes {
    const { transaction, peer } = this.#caller;
    if (transaction) transaction.hasFailed = true;
    return faultReply(peer.fault(failure));
  }
}

/** Its refusals are in Redis's words, since clients try commands and go by these. */
function commandFor(name: string, word: Bytes, count: number): Command {
  const command = COMMANDS.get(name);
  if (!command) throw new Refusal("NOT_FOUND", `unknown command ${show(word)}. Hapax has GET, MGET, INCR and INCRBY.`);
  const [fewest, most] = command.arity;
  if (count < fewest || count > most) throw new Refusal("NOT_FOUND", `wrong number of arguments for ${name}.`);
  return command;
}
