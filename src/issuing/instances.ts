// The instances of one process. A hot reload runs an application's module again, and a framework may bundle a copy of
// this package for each route, so what they must agree on is kept on the global object.
import { HapaxError } from "../errors.js";
import { warn } from "../events.js";
import { invalidOption } from "../options.js";
import { IN_MEMORY, type Store } from "../records/store.js";
import { show } from "../text.js";
import { isWorkerd } from "../waiting/environment.js";
import { type HapaxOptions, Registry } from "./registry.js";

type Key = true | string;

/** Other releases read this too, so it may only grow. */
interface Instances {
  /** Each is a function of the copy that made the instance, which alone knows its insides. */
  singletons: Map<Key, (options: HapaxOptions) => unknown>;
  /** How many others are open, by the location of their store. */
  open: Map<string, number>;
  hasWarned: boolean;
}

/** More than an application makes on purpose, and far fewer than a database has connections. */
const TOO_MANY = 5;

let known: Instances | undefined;

function instances(): Instances {
  const key = Symbol.for("hapax-id.instances");
  known ??= (globalThis as { [key]?: Instances })[key] ?? { singletons: new Map(), open: new Map(), hasWarned: false };
  // Reflect does not throw on a frozen global object; each copy then keeps its own.
  Reflect.defineProperty(globalThis, key, { value: known });
  return known;
}

/** A new instance, or the one that `singleton` names. */
export function instanceFor<Hapax>(options: HapaxOptions, viewOf: (registry: Registry) => Hapax): Hapax {
  const key = keyIn(options);
  const join = key === undefined ? undefined : instances().singletons.get(key);
  if (join) return join(options) as Hapax;
  const registry = registryFor(options);
  const hapax = viewOf(registry);
  registry.onClose = key === undefined ? count(options.store) : share(key, hapax, registry, { ...options });
  return hapax;
}

function registryFor(options: HapaxOptions): Registry {
  return new Registry(options, { isServerless: isWorkerd(), isLibrary: true });
}

function settingsOf({ runtime }: Registry, options: HapaxOptions): Record<string, unknown> {
  const { timeoutMs, scheduler } = runtime;
  const acknowledge = JSON.stringify([...new Set(options.acknowledge)].sort());
  return { autoCreate: options.autoCreate ?? true, timeoutMs, serverless: !scheduler.hasBackground, acknowledge };
}

function keyIn(options: HapaxOptions): Key | undefined {
  const { singleton = false } = Object(options) as HapaxOptions;
  if (singleton === false) return undefined;
  if (singleton === true || (typeof singleton === "string" && singleton !== "")) return singleton;
  throw invalidOption("singleton", singleton, 'give true, or a key for each of several instances, such as "billing".');
}

/** Gives the function that undoes it. */
function share(key: Key, hapax: unknown, registry: Registry, first: HapaxOptions): () => void {
  const { singletons } = instances();
  const settings = settingsOf(registry, first);
  singletons.set(key, (options) => {
    // This checks the options and fills in their defaults. Neither it nor the new store has connected, so both just go.
    const given = settingsOf(registryFor(options), options);
    for (const role of ["store", "witness"] as const) checkSameStore(key, role, first[role], options[role]);
    for (const [name, held] of Object.entries(settings)) {
      if (held !== given[name]) throw differs(key, `${name}: ${held}, and this call gives ${given[name]}`);
    }
    registry.reload(options);
    return hapax;
  });
  return () => singletons.delete(key);
}

function checkSameStore(key: Key, role: string, held: Store | undefined, given: Store | undefined): void {
  if (held === given) return;
  if (held?.location !== undefined && held.location === given?.location) {
    if (held.route === given.route) return;
    throw differs(key, `another login to its ${role} than this call gives, which may lead to another database`);
  }
  if (held && given && (held.location ?? given.location) === undefined) {
    const problem = `singleton cannot tell whether this ${role} is the one in use, since it has no location`;
    throw new HapaxError("INVALID_OPTION", `${problem}. Give the store a \`location\`: text that says where it is.`);
  }
  const nameOf = (store: Store | undefined): string => (store ? (store.location ?? "one with no location") : "none");
  throw differs(key, `another ${role} (${nameOf(held)}) than this call gives (${nameOf(given)})`);
}

function differs(key: Key, difference: string): HapaxError {
  const fix =
    'If you changed it, restart the process. For a second Hapax, give a key of its own: singleton: "billing".';
  return new HapaxError("INVALID_OPTION", `The Hapax with singleton: ${show(key)} has ${difference}. ${fix}`);
}

/** Gives the function that undoes it. */
function count({ location }: Store): (() => void) | undefined {
  if (location === undefined || location === IN_MEMORY) return undefined;
  const all = instances();
  const add = (change: number): number => {
    const total = (all.open.get(location) ?? 0) + change;
    if (total === 0) all.open.delete(location);
    else all.open.set(location, total);
    return total;
  };
  if (add(1) >= TOO_MANY && !all.hasWarned) {
    all.hasWarned = true;
    warn(
      `This process has ${TOO_MANY} open instances of Hapax on ${location}. Each that is used takes connections and ` +
        "workers of its own, until none are left. If hot reloads or a framework's bundles run createHapax again, " +
        "add singleton: true to its options. Otherwise share one instance, or close each after use.",
    );
  }
  return () => add(-1);
}
