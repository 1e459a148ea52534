// The operations that give a scope, or a share of every name, to another store. They are as in operations.js.
import { persist } from "./operator.js";

/** The scope that is retired or moved. */
export const TENANT = "shop";

export const TENANT_OPERATIONS = {
  "retire scope": {
    async play(run) {
      const retire = ({ registry }) => run.core.retireScope(registry.records, TENANT);
      await persist(run, { operation: "retire", scope: TENANT }, retire);
      await run.world.sleep(run.world.random.between(0, 1500));
      await unretireScope(run);
    },
    finish: unretireScope,
  },

  "move scope": {
    async play(run) {
      await moveScope(run, "store", "target");
      if (run.world.random.chance(0.5)) return;
      await run.world.sleep(run.world.random.upTo(1500));
      await moveScope(run, "target", "store");
    },
    // An operator that lingered may have left a move half done, in either direction.
    async finish(run) {
      await moveScope(run, "store", "target");
      await moveScope(run, "target", "store");
    },
  },

  split: { play: splitAll, finish: splitAll },
};

/** What a process calls a tenant. Where one store serves each, it asks for another store's only if that must be refused. */
export function scopeAt({ scenario, isStormy, oldTenants }, store, scope) {
  if (scenario.operation !== "move scope" && scenario.scopes !== "whole") return scope;
  const isKnown = scenario.scopes ? oldTenants?.has(scope) : scope === TENANT && store.has(`scope/${TENANT}`);
  return store.name === "store" || (isKnown && isStormy) ? scope : `${scope}${store.name}`;
}

function unretireScope(run) {
  const unretire = ({ registry }) => run.core.unretireScope(registry.records, TENANT);
  return persist(run, { operation: "unretire", scope: TENANT }, unretire);
}

function moveScope(run, from, to) {
  const job = (operator) => run.core.moveScope(...recordsOf(run, operator, [from, to]), TENANT, { apply: true });
  const details = from === "store" ? { operation: "move", scope: TENANT } : { operation: "move back", scope: TENANT };
  return persist(run, details, job, { mayLinger: true });
}

async function splitAll(run) {
  const { world, scenario } = run;
  const served = world.history.filter(({ ids }) => ids?.length > 0);
  run.oldTenants ??= new Set(served.map(({ call }) => world.history[call].scope));
  for (const sites of scenario.splits) {
    const job = (operator) => {
      const [source, ...targets] = recordsOf(run, operator, sites);
      return run.core.split(source, targets, { apply: true, scopes: scenario.scopes });
    };
    const { error } = await persist(run, { operation: "split" }, job, { mayLinger: true });
    if (error) return;
    if (!run.isStormy) continue;
    run.startOn(run.stores[sites.at(-1)]);
    await world.sleep(world.random.upTo(1000));
  }
}

function recordsOf(run, operator, names) {
  return names.map((name) => operator.registryOn(run.stores[name]).records);
}
