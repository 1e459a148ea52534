import { HapaxError } from "../../errors.js";
import { type Address, describeLogin } from "../cluster/address.js";
import { describeReply, type HttpClient, type HttpReply, parseReply } from "../cluster/http.js";
import type { Endpoint } from "../shared/url.js";
import { MAKE_ROOM } from "./findings.js";

/** A token ends when it has gone unused, when its member restarts, and when any user or role changes. */
const STALE_TOKEN = /invalid auth token|revision of auth store is old|user name is empty/;
const LOG_IN = "Give a valid user and password.";
/** etcd's words for each refusal, and its fix. */
const denials = (root: string): Record<string, string> => ({
  "user name is empty": LOG_IN,
  "authentication failed": LOG_IN,
  "permission denied": `Run: etcdctl role grant-permission ROLE --prefix=true readwrite ${root}/`,
  CommonName: "Its gateway cannot log in by certificate: use one with no CN, and a user and password.",
});

/** etcd's JSON gateway, with its logins. */
export class Gateway {
  readonly #http: HttpClient;
  readonly #address: Address;
  /** Undefined before the first login, and empty where etcd asks for none. */
  #token: string | undefined;
  /** Shared by the calls that need it, since etcd spends a password hash on each. */
  readonly #logins = new Map<Endpoint, Promise<void>>();

  constructor(http: HttpClient, address: Address) {
    this.#http = http;
    this.#address = address;
  }

  /** Gives only a reply with status 200. */
  async call(endpoint: Endpoint, method: string, message: object, signal: AbortSignal): Promise<HttpReply> {
    const hasUser = this.#address.settings.user !== undefined;
    if (hasUser && this.#token === undefined) await this.#logInOnce(endpoint, signal);
    const token = this.#token;
    let reply = await this.#post(endpoint, method, message, signal, token);
    if (reply.status !== 200 && hasUser && STALE_TOKEN.test(reply.body)) {
      if (token === this.#token) await this.#logInOnce(endpoint, signal);
      // A request that was refused for its token changed nothing, so even a write may be sent again.
      reply = await this.#post(endpoint, method, message, signal, this.#token);
    }
    return this.#accepted(reply);
  }

  #post(endpoint: Endpoint, method: string, message: object, signal: AbortSignal, token?: string): Promise<HttpReply> {
    const headers = { "content-type": "application/json", ...(token && { authorization: token }) };
    const request = { method: "POST", path: `/v3/${method}`, headers, body: JSON.stringify(message) } as const;
    return this.#http.send(endpoint, request, signal);
  }

  #logInOnce(endpoint: Endpoint, signal: AbortSignal): Promise<void> {
    const login =
      this.#logins.get(endpoint) ?? this.#logIn(endpoint, signal).finally(() => this.#logins.delete(endpoint));
    this.#logins.set(endpoint, login);
    return login;
  }

  async #logIn(endpoint: Endpoint, signal: AbortSignal): Promise<void> {
    const { user: name, password } = this.#address.settings;
    const reply = await this.#post(endpoint, "auth/authenticate", { name, password }, signal);
    const isNeeded = reply.status === 200 || !reply.body.includes("authentication is not enabled");
    this.#token = isNeeded ? parseReply<{ token: string }>(this.#accepted(reply)).token : "";
  }

  #accepted(reply: HttpReply): HttpReply {
    if (reply.status === 200) return reply;
    if (reply.status === 404) throw new Error("HTTP 404: is this etcd's client port, with enable-grpc-gateway on?");
    if (reply.body.includes("database space exceeded")) {
      throw new HapaxError(
        "STORE_DENIED",
        `etcd's quota is full, and its NOSPACE alarm stops all writes. ${MAKE_ROOM}`,
      );
    }
    const { settings, root } = this.#address;
    const [reason, fix] = Object.entries(denials(root)).find(([words]) => reply.body.includes(words)) ?? [];
    if (reason === undefined) throw new Error(describeReply(reply));
    throw new HapaxError("STORE_DENIED", `etcd refused ${describeLogin(settings)}: ${reason}. ${fix}`);
  }
}
