import type { Store } from "../records/store.js";
import { ADVANCE_CHECKS } from "./conformance/advances.js";
import { FAULT_CHECKS, type Faults } from "./conformance/faults.js";
import { RECORD_CHECKS } from "./conformance/records.js";
import { deadline, type Trial } from "./conformance/trial.js";

export type { Faults };

export interface ConformanceTarget {
  /** A store that is not yet open. All that it returns share their records, as the stores of two processes would. */
  createStore(): Store;
  /** Breaks the connections of those stores. Without it, the checks of lost replies and silence are left out. */
  faults?: Faults;
}

export interface ConformanceCheck {
  name: string;
  /** Rejects with what the store did wrong. */
  run(): Promise<void>;
}

/**
 * The checks that every store must pass, for any test framework. Run them one at a time, on a throwaway server:
 * they leave records under `conformance/`.
 *
 * @example
 * for (const { name, run } of storeConformance({ createStore: () => myStore(url) })) test(name, run);
 */
export function storeConformance(target: ConformanceTarget): ConformanceCheck[] {
  const checks = Object.entries({ ...RECORD_CHECKS, ...ADVANCE_CHECKS });
  const { faults } = target;
  if (faults) {
    for (const [name, check] of Object.entries(FAULT_CHECKS)) {
      checks.push([name, (trial) => check(trial, faults).finally(() => faults.heal())]);
    }
  }
  return checks.map(([name, check]) => ({ name, run: () => runCheck(target, check) }));
}

async function runCheck(target: ConformanceTarget, check: (trial: Trial) => Promise<void>): Promise<void> {
  const stores: Store[] = [];
  async function openStore(): Promise<Store> {
    const store = target.createStore();
    stores.push(store);
    await store.open(deadline());
    return store;
  }
  try {
    const root = `conformance/${Math.random().toString(36).slice(2)}/`;
    await check({ store: await openStore(), openStore, root, key: `${root}key` });
  } finally {
    await Promise.all(stores.map((store) => store.close()));
  }
}
