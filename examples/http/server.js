// An HTTP application that is ready before it listens, and finishes its requests when it stops.
// HAPAX_STORE=sqlite:$PWD/ids.db npx hapax create snowflake app
// HAPAX_STORE=sqlite:$PWD/ids.db npx hapax create sequence orders --start 1000
// IDS_FILE=$PWD/ids.db PORT=3000 node http/server.js
import { once } from "node:events";
import { createServer } from "node:http";
import { createHapax, HapaxError } from "hapax-id";
import { sqliteStore } from "hapax-id/sqlite";

const hapax = createHapax({
  // One file serves one machine. On several, use postgresStore or another store that they share.
  store: sqliteStore(process.env.IDS_FILE),
  // A mistyped name is then an error, and not a second generator that repeats IDs.
  autoCreate: false,
  onEvent: ({ type, message }) => console.error(`hapax ${type}: ${message}`),
});
const ids = hapax.snowflake("app");
const orderNo = hapax.sequence("orders", { start: 1000 });

async function createOrder(request) {
  const item = await new Response(request).text();
  return { id: await ids.next(), number: await orderNo.next(), item };
}

const server = createServer(async (request, response) => {
  if (request.method !== "POST" || request.url !== "/orders") return response.writeHead(404).end();
  try {
    const order = await createOrder(request);
    // Once the server is closing, a connection that is kept alive would only delay it.
    if (!server.listening) response.setHeader("connection", "close");
    response.writeHead(201, { "content-type": "application/json" }).end(JSON.stringify(order));
  } catch (error) {
    console.error(error);
    response.writeHead(error instanceof HapaxError && error.retryable ? 503 : 500).end();
  }
});

await hapax.ready(); // a wrong store fails here, and not in the first request
const stopping = Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
await once(server.listen(Number(process.env.PORT ?? 3000), "127.0.0.1"), "listening");
console.log(`Listening on http://127.0.0.1:${server.address().port}`);

await stopping;
// The requests under way still need IDs, so Hapax closes last. It then gives back what it did not use.
await once(server.close(), "close");
await hapax.close();
