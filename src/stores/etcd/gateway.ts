import { HapaxError } from "../../errors.js";
import { type Cluster, describeLogin } from "../cluster/address.js";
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
  readonly #cluster: Cluster;
  /** Each is shared by the calls that need it, since etcd spends a password hash on a login. */
  readonly #tokens = new Map<Endpoint, Promise<string | undefined>>();

  constructor(http: HttpClient, cluster: Cluster) {
    this.#http = http;
    this.#cluster = cluster;
  }

  /** Gives only a reply with status 200. */
  async call(endpoint: Endpoint, method: string, message: object, signal: AbortSignal): Promise<HttpReply> {
    const token = this.#tokenFor(endpoint, signal);
    const reply = await this.#post(endpoint, method, message, signal, await token);
    if (reply.status === 200 || !STALE_TOKEN.test(reply.body)) return this.#accepted(reply);
    if (this.#tokens.get(endpoint) === token) this.#tokens.delete(endpoint);
    // A request that was refused for its token changed nothing, so even a write may be sent again.
    return this.#accepted(await this.#post(endpoint, method, message, signal, await this.#tokenFor(endpoint, signal)));
  }

  #post(endpoint: Endpoint, method: string, message: object, signal: AbortSignal, token?: string): Promise<HttpReply> {
    const headers = { "content-type": "application/json", ...(token && { authorization: token }) };
    const request = { method: "POST", path: `/v3/${method}`, headers, body: JSON.stringify(message) } as const;
    return this.#http.send(endpoint, request, signal);
  }

  #tokenFor(endpoint: Endpoint, signal: AbortSignal): Promise<string | undefined> {
    const token = this.#tokens.get(endpoint) ?? this.#logIn(endpoint, signal);
    this.#tokens.set(endpoint, token);
    token.catch(() => this.#tokens.delete(endpoint));
    return token;
  }

  /** Gives no token without a user, or where etcd asks for none. */
  async #logIn(endpoint: Endpoint, signal: AbortSignal): Promise<string | undefined> {
    const { user: name, password } = this.#cluster.settings;
    if (name === undefined) return undefined;
    const reply = await this.#post(endpoint, "auth/authenticate", { name, password }, signal);
    const isNeeded = reply.status === 200 || !reply.body.includes("authentication is not enabled");
    return isNeeded ? parseReply<{ token: string }>(this.#accepted(reply)).token : undefined;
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
    const { settings, root } = this.#cluster;
    const [reason, fix] = Object.entries(denials(root)).find(([words]) => reply.body.includes(words)) ?? [];
    if (reason === undefined) throw new Error(describeReply(reply));
    throw new HapaxError("STORE_DENIED", `etcd refused ${describeLogin(settings)}: ${reason}. ${fix}`);
  }
}
