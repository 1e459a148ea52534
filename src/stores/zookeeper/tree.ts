import { HapaxError } from "../../errors.js";
import { show } from "../../text.js";
import { type Cluster, describeLogin } from "../cluster/address.js";
import type { TableCreation } from "../shared/restore.js";
import type { Field, FieldReader } from "./jute.js";
import { OPERATION, type Reply, type Session } from "./session.js";

const [OK, NO_NODE, BAD_VERSION, NODE_EXISTS] = [0, -101, -103, -110];
const DENIALS: Record<number, string> = {
  [-102]: "its ACL does not allow this",
  [-115]: "the login failed",
  [-124]: "the server demands a login that this client does not have",
  [-125]: "its quota is spent",
};
const ANY_VERSION = -1;
const ALL_RIGHTS = 31;
const PERSISTENT = 0;

export interface Node {
  /** Undefined for a node that is only a folder. */
  value: string | undefined;
  createdMs: number;
  version: number;
  hasChildren: boolean;
}

function readStat(fields: FieldReader): Omit<Node, "value"> & { modifiedMs: number } {
  // Skipped: czxid and mzxid; then cversion, aversion, ephemeralOwner and dataLength; then pzxid.
  const createdMs = fields.skip(16).long();
  const modifiedMs = fields.long();
  const version = fields.integer();
  const hasChildren = fields.skip(20).integer() > 0;
  fields.skip(8);
  return { createdMs, modifiedMs, version, hasChildren };
}

function readNode(fields: FieldReader): Node {
  return { value: fields.text(), ...readStat(fields) };
}

/** ZooKeeper's nodes, as one session sees them. A read is answered by the session's own server, which may lag. */
export class Tree {
  readonly #session: Session;
  readonly #cluster: Cluster;
  /** Shared by all sessions of a store. */
  readonly #creation: TableCreation;

  constructor(session: Session, cluster: Cluster, creation: TableCreation) {
    this.#creation = creation;
    this.#session = session;
    this.#cluster = cluster;
  }

  /** ZooKeeper accepts any password here. A wrong one is another identity, which the nodes' ACLs then refuse. */
  async logIn(): Promise<void> {
    const { user, password } = this.#cluster.settings;
    if (user === undefined) return;
    const { code } = await this.#session.request(OPERATION.auth, 0, "digest", `${user}:${password}`);
    this.#check("/", code);
  }

  /**
   * Makes later reads see every write that returned before now, and gives the leader's clock. It takes a write to do
   * that: `sync` asks no quorum, so a deposed leader can answer it.
   */
  async catchUp(): Promise<number> {
    const root = `/${this.#cluster.root}`;
    for (;;) {
      const { code, fields } = await this.#ask(OPERATION.setData, root, [undefined, ANY_VERSION], [NO_NODE]);
      this.#creation.hasSeenTable ||= code === OK;
      if (code === OK) return readStat(fields).modifiedMs;
      await this.create(root, undefined);
    }
  }

  async get(path: string): Promise<Node | undefined> {
    const { code, fields } = await this.#ask(OPERATION.getData, path, [false], [NO_NODE]);
    return code === OK ? readNode(fields) : undefined;
  }

  /** In one request, which spares the server most of its work for each. */
  async getAll(paths: readonly string[]): Promise<(Node | undefined)[]> {
    // Each part has a header: its operation (-1 for an error), whether it ends the list, and an error code.
    const parts = paths.flatMap((path) => [OPERATION.getData, false, -1, path, false]);
    const { code, fields } = await this.#session.request(OPERATION.multiRead, ...parts, -1, true, -1);
    this.#check("/", code);
    return paths.map((path) => {
      const isNode = fields.integer() === OPERATION.getData;
      fields.skip(5);
      if (isNode) return readNode(fields);
      const failure = fields.integer();
      if (failure !== NO_NODE) this.#check(path, failure);
      return undefined;
    });
  }

  /** ZooKeeper has no paging: one reply holds every name. */
  async children(path: string): Promise<string[]> {
    const { code, fields } = await this.#ask(OPERATION.getChildren, path, [false], [NO_NODE]);
    return code === OK ? Array.from({ length: fields.integer() }, () => fields.text() as string) : [];
  }

  /** False if the node has moved on from that version. */
  async set(path: string, value: string, version: number): Promise<boolean> {
    // On older servers, a version wraps round to the one number that turns the comparison off.
    if (version === ANY_VERSION) {
      const fix = "Stop its generators, and set the node to the value it has with zkCli.";
      throw new HapaxError("STORE_CORRUPT", `After 2^32 writes, ZooKeeper cannot guard ${show(path)}. ${fix}`);
    }
    return (await this.#ask(OPERATION.setData, path, [value, version], [BAD_VERSION, NO_NODE])).code === OK;
  }

  /** False if the node exists. Creates the folders above it. With a login, a new node is that user's alone. */
  async create(path: string, value: string | undefined): Promise<boolean> {
    if (!this.#creation.isAllowed && path === `/${this.#cluster.root}`) {
      // Another session of this store may have made it a moment ago.
      if (await this.get(path)) return false;
      throw this.#creation.refusal(`ZooKeeper's ${path}`, "the node is gone");
    }
    const owner = this.#cluster.settings.user === undefined ? ["world", "anyone"] : ["auth", ""];
    const body = [value, 1, ALL_RIGHTS, ...owner, PERSISTENT];
    for (;;) {
      const { code } = await this.#ask(OPERATION.create, path, body, [NODE_EXISTS, NO_NODE]);
      if (code !== NO_NODE) return code === OK;
      await this.create(path.slice(0, path.lastIndexOf("/")), undefined);
    }
  }

  async #ask(operation: number, path: string, body: Field[], expected: number[]): Promise<Reply> {
    const reply = await this.#session.request(operation, path, ...body);
    if (!expected.includes(reply.code)) this.#check(path, reply.code);
    return reply;
  }

  #check(path: string, code: number): void {
    if (code === OK) return;
    if (DENIALS[code] === undefined) throw new Error(`ZooKeeper answered with error ${code} for ${show(path)}`);
    const { settings, root } = this.#cluster;
    const who = describeLogin(settings);
    const fix = `Give a user and password that may create, read and write at /${root} and below.`;
    throw new HapaxError("STORE_DENIED", `ZooKeeper refused ${who} at ${show(path)}: ${DENIALS[code]}. ${fix}`);
  }
}
