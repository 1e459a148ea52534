// The JavaScript client behind the commands that adapters.js describes.
import { createInterface } from "node:readline";
import { createClient } from "../../dist/esm/client/index.js";

let client;

async function obey(command, name, count, word, last) {
  if (command === "open") {
    await client?.close();
    client = createClient({ urls: name.split(","), token: word || undefined, timeoutMs: count, onEvent() {} });
    return "";
  }
  if (command === "take") return (await client.sequence(name).take(count, { scope: word || undefined })).join();
  const { next } = client[command](name, { local: true, ...(last && { fields: { site: last } }) });
  async function issue() {
    const ids = [];
    while (ids.length < count) ids.push(await next());
    return ids.join();
  }
  return (await Promise.all(Array.from({ length: Number(word) }, issue))).join(" ");
}

for await (const line of createInterface(process.stdin)) {
  const [command, name, count, word, last] = line.split("\t");
  const failed = ({ code, retryable, message }) => `! ${code} ${retryable} ${message}`;
  console.log(await obey(command, name, Number(count), word, last).catch(failed));
}
