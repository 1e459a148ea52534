import { once } from "node:events";
import { connect, createServer } from "node:net";
import { HOST } from "./servers/base.js";

/**
 * A TCP proxy to a port on loopback. It has the `Faults` of the conformance suite, `cut()`, which closes every
 * connection, `connections()`, which counts those that are open, and `stop()`. `delayMs` holds each request back.
 */
export async function startProxy(targetPort, { delayMs } = {}) {
  const links = new Set();
  let isSilent = false;
  let repliesToSkip = Number.POSITIVE_INFINITY;

  const listener = createServer({ noDelay: true }, (client) => {
    const server = connect({ port: targetPort, host: HOST, noDelay: true });
    const link = { isSilent, awaitsReply: false, cut };
    function cut() {
      links.delete(link);
      client.destroy();
      server.destroy();
    }
    links.add(link);
    client.on("error", cut).on("close", cut);
    server.on("error", () => {}).on("close", () => link.isSilent || client.end());
    client.on("data", (bytes) => {
      if (link.isSilent) return;
      link.awaitsReply = true;
      if (delayMs) setTimeout(() => server.write(bytes), delayMs);
      else server.write(bytes);
    });
    server.on("data", (bytes) => {
      if (link.isSilent) return;
      // A reply may come in several pieces, and counts once.
      if (link.awaitsReply && repliesToSkip-- === 0) return cut();
      link.awaitsReply = false;
      client.write(bytes);
    });
  });
  await once(listener.listen(0, HOST), "listening");

  const proxy = {
    host: HOST,
    port: listener.address().port,
    connections: () => links.size,
    loseReply(skip = 0) {
      repliesToSkip = skip;
    },
    goSilent() {
      isSilent = true;
      for (const link of links) link.isSilent = true;
    },
    heal() {
      isSilent = false;
      repliesToSkip = Number.POSITIVE_INFINITY;
    },
    cut() {
      for (const link of links) link.cut();
    },
    async stop() {
      proxy.cut();
      await new Promise((resolve) => listener.close(resolve));
    },
  };
  return proxy;
}
