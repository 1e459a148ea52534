// A process also serves a client, which asks for windows and does not always tell the truth.

/** Further ahead than any floor, doubt or wrong clock puts a window. */
const FAR_MS = 200_000;

/** Gives a call whose IDs are the first and the last of its window's first and last ticks. */
export function windowCalls({ core, world }, registry) {
  const { random } = world;
  let latest;
  return () => {
    const extend = latest && random.chance(0.7) ? { base: latest.base, lastTick: latest.lastTick } : undefined;
    const aboveTick = latest && latest.nowTick + Math.floor(random.pick([0, 300, 2 * FAR_MS]) / latest.tickMs);
    // The status shows anyone the ceilings of others.
    const stolen = extend && random.chance(0.3) && world.history.findLast(({ to }) => to?.ceiling !== undefined);
    if (stolen) Object.assign(extend, { base: stolen.key.split("/").at(-1), lastTick: Number(stolen.to.ceiling) });
    async function start({ signal } = {}) {
      latest = await core.grantWindow(registry.issuers.get("ids"), { holder: "client", extend, aboveTick, signal });
      const { base, tickStep, step, perTick, tickMs, nowTick, firstTick, lastTick } = latest;
      if (firstTick <= aboveTick || (lastTick - nowTick) * tickMs > FAR_MS)
        throw new RangeError(`It got the ticks ${firstTick} to ${lastTick}, at ${nowTick} and above ${aboveTick}.`);
      const firsts = [...new Set([firstTick, lastTick])].map((tick) => Number(base) + tick * Number(tickStep));
      return firsts.flatMap((first) => [first, first + (perTick - 1) * Number(step)]);
    }
    return { operation: "window", start };
  };
}
