import { FF1 } from "@noble/ciphers/ff1";

// What the IDs of each kind of generator mean. A reader has:
//   read(id, call)    { id, identity: what must be unique, value: what must rise, level: what floors and records count,
//                       place: what a share divides, flaw: why it is not a value of this generator }
//   scopeOf(call)     the calls among which values are compared
//   isStrict          whether they rise across processes too
//   risesInProcess    whether they rise within one
//   isUnordered       whether they need not even rise within a call
//   recordOf(call)    the key of the record that it waits for, where a generator has many
//   paceMs(count)     how long a burst of so many IDs may be held back
//   isRaisedBy(raise, call)
//   leastAfter(floor) the lowest level that a raise allows
//   reserves(write, reading)  whether a write to the store set this ID aside
//   hasRunOut(entry, call)    whether this entry of the history shows that the call could meet the end of the values

const READERS = { snowflake, sequence, serial, versions, code };

export function readerOf(scenario, history) {
  const reader = READERS[scenario.kind](scenario, history);
  return {
    isRaisedBy: (raise, call) => raise.allScopes || reader.scopeOf(raise) === reader.scopeOf(call),
    reserves: holds,
    ...reader,
  };
}

function snowflake({ options: { layout, epoch, tickMs, workers, perCall }, startMs }) {
  const widths = layout.split(",").map((field) => field.split(":"));
  const tickOf = (unixMs) => Math.floor((unixMs - epoch) / tickMs);
  const idsPerTick = 2 ** Number(/sequence:(\d)/.exec(layout)[1]);
  const ticks = 2 ** Number(widths[0][1]);
  return {
    read(id, { start, operation, key, scope }) {
      const fields = { worker: 0, zone: 0 };
      let [rest, weight, workerBits, value] = [Number(id), 1, 0, Number(id)];
      for (const [name, bits] of widths.toReversed()) {
        fields[name] = rest % 2 ** bits;
        // Tick, worker and sequence must be unique, and rise, by themselves.
        if (name === "zone" && perCall) value -= fields.zone * weight;
        else if (name === "worker" || name === "zone") workerBits += fields[name] * weight;
        rest = Math.floor(rest / 2 ** bits);
        weight *= 2 ** bits;
      }
      const flaw =
        (rest !== 0 && "has too many bits") ||
        ((fields.worker < workers[0] || fields.worker > workers[1]) && `has the worker ${fields.worker}`) ||
        (fields.zone !== (perCall ? scope : start.variant) && `has the zone ${fields.zone}`) ||
        // Its rows lie within 300 ms of the key, and an ID may be a second late.
        (operation === "backfill" &&
          (fields.time < tickOf(Number(key)) || fields.time > tickOf(Number(key) + 1300)) &&
          "has another time");
      return {
        id,
        identity: value,
        value,
        level: fields.time,
        place: fields.worker,
        key: `worker/ids/${workerBits}`,
        flaw,
      };
    },
    scopeOf: () => "ids",
    risesInProcess: true,
    leastAfter: (floorMs) => tickOf(floorMs) + 1,
    paceMs: (count) => (Math.ceil(count / idsPerTick) + 1) * (tickMs + 1),
    tickAt: (at) => tickOf(startMs + Math.floor(at)),
    reserves: ({ key, from, to }, reading) =>
      key === reading.key && reading.level > Number(from.ceiling ?? -1) && reading.level <= Number(to.ceiling),
    // Wrong clocks and bursts can bring the end nearer by minutes, but not by hours.
    hasRunOut: () => (ticks - tickOf(startMs)) * tickMs < 60_000,
  };
}

function sequence({ options: { start, step, max, order, scoped }, counters, splits }) {
  const keyOf = ({ start, scope }) => `sequence/${start.name}${scope === undefined ? "" : `/${encodeScope(scope)}`}`;
  return {
    read(id, call) {
      const value = BigInt(id);
      const offset = value - start - BigInt(call.start.variant);
      const flaw = (offset < 0n || offset % step !== 0n || value > max) && "is not within start, step and max";
      const identity = scoped ? `${call.scope}:${value}` : value;
      return { id, identity, value, level: value, place: value / step, key: keyOf(call), flaw };
    },
    scopeOf: keyOf,
    recordOf: (call) => call.key && keyOf(call),
    isStrict: order === "strict",
    risesInProcess: true,
    isUnordered: counters > 1,
    leastAfter: (floor) => floor,
    reserves: counters ? ({ blocks }, { value }) => blocks?.some((block) => isIn(block, value)) : holds,
    hasRunOut: (entry, call) =>
      counters ? entry.next > max : isPast(entry, keyOf(call), max - BigInt(othersOf(splits))),
  };
}

function serial({ options: { pattern, timeZone, order }, splits }) {
  const width = Number(/seq:(\d)/.exec(pattern)[1]);
  const length = width + Number(pattern.endsWith("{check}"));
  const prefixOf = (call) => {
    call.prefix ??= render(pattern.slice(0, pattern.indexOf("{seq")), timeZone, call);
    return call.prefix;
  };
  const recordOf = (call) =>
    call.key && `serial/orders/${call.scope === undefined ? "" : `${encodeScope(call.scope)}/`}${prefixOf(call)}`;
  const countOf = (id) => Number(id.slice(-length).slice(0, width));
  return {
    read(id, call) {
      const prefix = prefixOf(call);
      const value = countOf(id);
      const isRight = id.startsWith(prefix) && id.length === prefix.length + length && value >= 1;
      return {
        id,
        identity: `${call.scope}:${id}`,
        value,
        level: value,
        place: value,
        key: recordOf(call),
        flaw: !isRight && `is not ${prefix} and ${length} digits`,
      };
    },
    scopeOf: recordOf,
    recordOf,
    isRaisedBy: ({ floor, scope }, call) => scope === call.scope && floor.startsWith(prefixOf(call)),
    leastAfter: (id) => countOf(id) + 1,
    isStrict: order === "strict",
    hasRunOut: (entry, call) => isPast(entry, recordOf(call), 10 ** width - 1 - othersOf(splits)),
  };
}

function versions({ options: { sections } }) {
  const recordOf = (call) => {
    call.record ??= call.key && `versions/inbox/${sectionOf(call.key, sections)}`;
    return call.record;
  };
  return {
    read(id, call) {
      const value = BigInt(id);
      const flaw = value < 1n && "is below 1";
      return { id, identity: `${call.key} ${id}`, value, level: value, place: value, key: recordOf(call), flaw };
    },
    scopeOf: ({ key }) => key,
    recordOf,
    isStrict: true,
    isRaisedBy: () => true,
    leastAfter: (floor) => floor,
    hasRunOut: () => false,
  };
}

/** A code is read back to its position, with the key that was last written to the store of its process. */
function code({ options: { alphabet, length } }, history) {
  const pins = history.filter(({ type, key }) => type === "write" && key === "def/bookings");
  const numberOf = (digits) => digits.reduce((sum, digit) => sum * alphabet.length + digit, 0);
  const ciphers = new Map();
  const cipherOf = ({ answer, start }) => {
    const { key } = pins.findLast(({ order, store }) => order < answer.order && store === start.store).to.definition;
    if (!ciphers.has(key)) ciphers.set(key, FF1(alphabet.length, Buffer.from(key, "hex")));
    return ciphers.get(key);
  };
  return {
    read(id, call) {
      const digits = [...id].map((character) => alphabet.indexOf(character));
      if (digits.length !== length || digits.includes(-1)) return { id, identity: id, flaw: "is not such a code" };
      return {
        id,
        identity: id,
        level: numberOf(cipherOf(call).decrypt(digits)),
        place: numberOf(digits),
        key: "code/bookings",
      };
    },
    scopeOf: () => "bookings",
    isUnordered: true,
    leastAfter: (floor) => floor,
    hasRunOut: (entry) => isPast(entry, "code/bookings", alphabet.length ** length - 1),
  };
}

/** So many of the last values may be other sites'. */
function othersOf(splits) {
  return splits ? 3 : 0;
}

function encodeScope(scope) {
  return /^\w+$/.test(scope) ? scope : `~${Buffer.from(scope).toString("base64url")}`;
}

/** The hash that a definition pins as "fnv1a", for a key in ASCII. */
function sectionOf(key, sections) {
  const hash = [...key].reduce((sum, letter) => Math.imul(sum ^ letter.charCodeAt(0), 16_777_619), 2_166_136_261);
  return ((hash ^ (hash >>> 16)) >>> 0) % sections;
}

function holds({ key, from, to }, reading) {
  return key === reading.key && reading.level >= BigInt(from.next ?? 0) && reading.level < BigInt(to.next);
}

function isIn({ first, count, step }, value) {
  return value >= first && value < first + BigInt(count) * step && (value - first) % step === 0n;
}

function isPast({ type, key, to }, wantedKey, max) {
  return type === "write" && key === wantedKey && BigInt(to.next) > max;
}

const calendars = new Map();

function render(pattern, timeZone, { wallMs, key }) {
  if (!calendars.has(timeZone)) {
    calendars.set(timeZone, new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "short" }));
  }
  const [yyyy, MM, dd, HH, mm] = calendars.get(timeZone).format(wallMs).match(/\d+/g);
  const values = { yyyy, MM, dd, HH, mm, brand: key };
  return pattern.replace(/{(\w+)}/g, (_, name) => values[name]);
}
