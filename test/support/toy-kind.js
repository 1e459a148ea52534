// Adds a kind to the built package's tables, and nothing else. A process loads it with --import.
import { ISSUERS, KIND_OPTIONS } from "../../dist/esm/issuing/kinds/issuers.js";
import { KINDS } from "../../dist/esm/issuing/kinds/list.js";
import { DefinitionCache } from "../../dist/esm/records/definition-cache.js";

const complete = ({ motto = "", isLoud = false, perCall = [] }) => ({ kind: "toy", motto, isLoud, perCall });
const rules = { kind: "toy", complete, parse: complete };

KINDS.toy = {
  summary: "IDs that repeat what they were given",
  options: [
    { name: "motto", role: "pinned", type: "text", help: "what every ID starts with" },
    { name: "isLoud", role: "pinned", type: "switch", help: "write the motto in capitals" },
    { name: "perCall", role: "pinned", type: "list", help: "the tags that each call gives" },
    { name: "tags", role: "process", type: "pairs", item: "tag", help: "a tag of the process" },
    { name: "tags", role: "call", type: "pairs", item: "tag", follows: "perCall", help: "a tag of the call" },
    { name: "mood", role: "call", type: "text", maxLength: 20, isRequired: true, help: "how the caller feels" },
  ],
  rules,
  reader: () => ({ text: { fields: (text) => ({ mood: text.split("|")[1] }), shape: "\\S+", reveals: ["a mood"] } }),
  survey: async () => ({ moodsSeen: "many" }),
  findings: () => ["is only a toy."],
};
KIND_OPTIONS.toy = KINDS.toy.options;
ISSUERS.toy = { rules, Issuer };

function Issuer(name, context) {
  const cache = new DefinitionCache(name, rules, context.records, context.creation);
  let ofProcess = {};
  async function draw(_count, { mood, tags = {} }) {
    const { motto, isLoud } = await cache.current();
    const id = [isLoud ? motto.toUpperCase() : motto, mood, Object.entries(ofProcess), Object.entries(tags)];
    return (limit) => Array(limit).fill(id.join("|"));
  }
  return {
    cache,
    draw,
    declare({ tags, ...declared }) {
      cache.declare({ declared });
      ofProcess = tags ?? ofProcess;
      return { take: async (count, particulars) => (await draw(count, particulars))(count) };
    },
    ready: () => cache.current().then(() => {}),
    status: () => ({ state: "ready", inHand: 0 }),
    close: async () => {},
  };
}
