// For each kind of generator: its name and options, which calls a process makes, and how it is raised.
//   nameOf(variant)
//   pinnedOf(variant), ownOf(application)   the options that the store pins, and the others
//   wrong                                   pinned options that no store has
//   callsOf(generator, application)         gives { choose(), take(count, key) }, each of which gives a call
//   nearbyTarget(run), targetsAbove(run)    a raise among the IDs in use, and those that pass them all
// A call is `{ operation, count, key, scope, start(options) }`, and `start` gives its IDs or a promise of them.

import { windowCalls } from "./windows.js";

const BACKFILL_SPAN_MS = 300;
const MAX_COUNT = 30;
/** They must not be taken for each other. */
const SCOPES = ["shop", "Shop", "shop ", "shop/K00", "shöp", "~c2hvcCA"];

const WORKLOADS = { snowflake, sequence, serial, versions, code };

export function workloadOf(scenario, random) {
  return { ownOf: () => ({}), ...WORKLOADS[scenario.kind](scenario, random) };
}

function snowflake({ options, variants, hasBackfills, hasClients }, random) {
  const { layout, epoch, tickMs, workers, perCall, ...tuning } = options;
  const tickShift = BigInt(layout.match(/\d+/g).reduce((sum, bits) => sum + Number(bits), -20));
  return {
    nameOf: () => "ids",
    pinnedOf: () => ({ layout, epoch, tickMs, workers, perCall }),
    ownOf: ({ variant }) => ({
      ...tuning,
      as: random.pick(["string", "bigint", "number"]),
      ...(variants > 1 && { fields: { zone: variant } }),
    }),
    wrong: { epoch: epoch - 1 },
    callsOf(ids, { machine, registry }, run) {
      const { next, take, nextSync, ready } = commonCalls(ids);
      // A process that holds a window and never uses it has no last tick to keep its ceiling up.
      if (random.chance(0.2)) return { choose: ready };
      // Mostly of late, where windows have just been released, and now and then in the future.
      const backfill = (count) => {
        const key = machine.wall.read() - random.upTo(8000);
        const times = Array.from({ length: count }, () => key + random.between(0, BACKFILL_SPAN_MS));
        return { operation: "backfill", count, key: String(key), start: (given) => ids.backfill(times, given) };
      };
      const withZone = (choose) => (count) => {
        const [call, zone] = [choose(count), random.between(0, 1)];
        return { ...call, scope: zone, start: (given) => call.start({ ...given, fields: { zone } }) };
      };
      const issuing = [next, take, nextSync, nextSync, ...(hasBackfills ? [backfill] : [])];
      if (hasClients) {
        // In the calm, every worker is needed.
        const window = windowCalls(run, registry);
        issuing.push(...Array(2).fill((count) => (run.isStormy ? window() : next(count))));
      }
      // With coarse ticks and four IDs to each, a large call would wait for minutes.
      return {
        choose: chooser(random, [...(perCall ? issuing.map(withZone) : issuing), ready], tickMs > 100 ? 4 : MAX_COUNT),
      };
    },
    nearbyTarget: ({ world }) => ({ to: world.unixMs + random.between(-500, 2500) }),
    targetsAbove: (run) => [{ to: epoch + Number(highestId(run) >> tickShift) * tickMs }],
  };
}

function sequence({ options, counters, isSyncOnly, keys }, random) {
  const nameOf = (variant) => `stripe-${variant}`;
  const floorAbove = (run) => highestId(run, options.start) + 1n;
  const scopeOf = (key) => SCOPES[Number(key.slice(1))] ?? key;
  const scopes = options.scoped ? Array.from({ length: keys }, (_, index) => scopeOf(keyAt(index))) : [undefined];
  const someScopes = () =>
    options.scoped && random.chance(0.3) ? { allScopes: true } : { scope: random.pick(scopes) };
  return {
    nameOf,
    pinnedOf: (variant) => ({ ...options, start: options.start + BigInt(variant) }),
    ownOf: ({ counter }) => ({ as: random.pick(["string", "bigint"]), ...(counter && { counter }) }),
    wrong: { step: 3n },
    callsOf(numbers, application) {
      const { registry, variant } = application;
      if (options.scoped)
        return keyedCalls(random, keys, (key) => ({ scope: application.scopeFor(scopeOf(key)) }), numbers);
      const state = registry.issuers.get(nameOf(variant)).count;
      const { next, take, nextSync, ready } = commonCalls(numbers);
      const prefetch = waitingCall("prefetch", (count, given) => numbers.prefetch(count, given));
      const takeBlocks = waitingCall("takeBlocks", (count, given) => state.takeBlocks(count, given).then(numbersOf));
      const takeRun = waitingCall("takeRun", async (count, given) => numbersOf([await state.takeRun(count, given)]));
      // As an ORM's default does. With no other call in the line, the hot path runs on its own.
      if (isSyncOnly) return { take, choose: chooser(random, [nextSync, nextSync, nextSync, prefetch], 2 * MAX_COUNT) };
      const choose = chooser(random, [
        next,
        take,
        ready,
        ...(options.step === 1n && !counters ? [takeRun] : []),
        ...(options.order === "strict" ? [next] : [nextSync, nextSync, prefetch, takeBlocks]),
      ]);
      return { take, choose };
    },
    // Often inside a block that somebody holds, where a give-back could undo it.
    nearbyTarget: (run) =>
      !counters && { to: floorAbove(run) + BigInt(random.upTo(60)) * options.step, ...someScopes() },
    targetsAbove: (run) => scopes.map((scope) => ({ to: floorAbove(run), scope })),
  };
}

function serial({ options, keys }, random) {
  const [, width, check] = /{seq:(\d)}({check})?/.exec(options.pattern);
  const textOf = (id) => id.slice(0, id.lastIndexOf("-") + 1);
  const lastSerials = ({ world }) => {
    const last = new Map();
    for (const { ids, call } of world.history) {
      if (!ids?.length) continue;
      const [above, { scope }] = [ids.at(-1), world.history[call]];
      if (!(last.get(scope + textOf(above))?.above > above)) last.set(scope + textOf(above), { above, scope });
    }
    return [...last.values()];
  };
  return {
    nameOf: () => "orders",
    pinnedOf: () => options,
    wrong: { order: options.order === "strict" ? "blocks" : "strict" },
    callsOf(orders, application) {
      const particularsOf = (brand) => ({
        parts: { brand: random.chance(0.5) ? brand : brand.toLowerCase() },
        scope: options.scoped && application.scopeFor(random.pick(SCOPES.slice(0, 4))),
      });
      return keyedCalls(random, keys, particularsOf, orders);
    },
    nearbyTarget(run) {
      const target = random.pick(lastSerials(run));
      if (!target || check) return target;
      const seq = Math.min(Number(target.above.slice(-width)) + random.upTo(20), 10 ** width - 1);
      return { ...target, above: textOf(target.above) + String(seq).padStart(width, "0") };
    },
    targetsAbove: lastSerials,
  };
}

function versions({ options, keys }, random) {
  return {
    nameOf: () => "inbox",
    pinnedOf: () => options,
    wrong: { sections: 5 },
    callsOf: (inbox) =>
      keyedCalls(random, keys, (key) => ({ key }), {
        next: ({ key, ...given }) => inbox.next(key, given),
        take: (count, { key, ...given }) => inbox.take(key, count, given),
      }),
    nearbyTarget: (run) => options.sections <= 16 && { to: highestId(run) + BigInt(random.upTo(60)) },
    targetsAbove: (run) => [{ to: highestId(run) + 1n }],
  };
}

function code({ options }, random) {
  const last = options.alphabet.length ** options.length - 1;
  const reserved = ({ world }) => Math.max(0, ...world.history.map(({ to }) => Number(to?.next ?? 0)));
  return {
    nameOf: () => "bookings",
    pinnedOf: () => options,
    wrong: { length: 9 },
    callsOf(codes) {
      const { next, take, nextSync, ready } = commonCalls(codes);
      return { take, choose: chooser(random, [next, take, nextSync, ready, waitingCall("prefetch", codes.prefetch)]) };
    },
    nearbyTarget: (run) => ({ to: random.chance(0.1) ? last - 100 : reserved(run) + random.between(0, 30) }),
    targetsAbove: (run) => [{ to: reserved(run) }],
  };
}

function waitingCall(operation, start) {
  return (count) => ({ operation, count, start: (options) => start(count, options) });
}

function commonCalls(generator) {
  return {
    next: () => ({ operation: "next", count: 1, start: generator.next }),
    take: waitingCall("take", generator.take),
    ready: () => ({ operation: "ready", start: generator.ready }),
    nextSync: (count) => ({ operation: "nextSync", count, start: generator.nextSync }),
  };
}

function chooser(random, calls, maxCount = MAX_COUNT) {
  return () => random.pick(calls)(random.upTo(maxCount));
}

/** `particularsOf` gives the options that stand for a key. */
function keyedCalls(random, keys, particularsOf, { next, take }) {
  const callOf = (operation, count, start, key = keyAt(random.between(0, keys - 1))) => {
    const own = particularsOf(key);
    return { operation, count, key, scope: own.scope, start: (given) => start({ ...given, ...own }) };
  };
  const takeCall = (count, key) => callOf("take", count, (given) => take(count, given), key);
  return {
    take: takeCall,
    choose: () => (random.chance(0.6) ? callOf("next", 1, next) : takeCall(random.upTo(MAX_COUNT))),
  };
}

/** Fit for a serial's part, and for a key of versions. */
export function keyAt(index) {
  return `K${String(index).padStart(2, "0")}`;
}

function numbersOf(blocks) {
  return blocks.flatMap(({ first, count, step }) =>
    Array.from({ length: count }, (_, at) => first + BigInt(at) * step),
  );
}

/** What an operator would look up in the application's tables. */
function highestId({ world }, least = 0n) {
  let highest = least;
  for (const { ids } of world.history) {
    if (ids?.length > 0 && BigInt(ids.at(-1)) > highest) highest = BigInt(ids.at(-1));
  }
  return highest;
}
