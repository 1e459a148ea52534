import { z } from "zod";
import { Refusal } from "../../faults.js";
import { json, reply } from "../replies.js";
import { route } from "../route.js";

const well = z.strictObject({ status: z.literal("ok") });

export const liveRoute = route({
  method: "GET",
  path: "/livez",
  operation: "live",
  summary: "Whether the process answers. It never depends on the store",
  isOpen: true,
  replies: { 200: { description: "It does.", json: well } },
  answer: () => json({ status: "ok" }),
});

export const readyRoute = route({
  method: "GET",
  path: "/readyz",
  operation: "ready",
  summary: "Whether the server can issue, from the store or from what it has in hand",
  isOpen: true,
  replies: { 200: { description: "It can.", json: well } },
  async answer({ service, grant }) {
    await service.checkReady().catch((error) => {
      // The reason may name the store's address or a role.
      throw grant.coversAll ? error : new Refusal("BUSY", "This server is not ready. A token shows why.");
    });
    return json({ status: "ok" });
  },
});

export const metricsRoute = route({
  method: "GET",
  path: "/metrics",
  operation: "metrics",
  summary: "This server's metrics, for Prometheus",
  replies: { 200: { description: "Prometheus's text format.", text: true } },
  async answer({ service, grant }) {
    if (!grant.mayReadMetrics)
      throw new Refusal("FORBIDDEN", "Metrics need a token of the scope metrics, or one that is good for all names.");
    const { registry } = service.metrics;
    return reply(registry.contentType, await registry.metrics());
  },
});
