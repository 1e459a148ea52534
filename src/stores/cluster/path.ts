// ZooKeeper and Consul take keys as paths: they refuse or rewrite "", "." and ".." as names, and some characters.
// The escapes are part of how records are stored, and can never change.

const EMPTY_NAME = "%";

/** Keeps prefixes: the start of a name gives the start of its escaped form. */
function escapeStart(name: string): string {
  return encodeURIComponent(name).replace(/^\./, "%2E").replace(/^%40/, "@");
}

export function keyToPath(key: string): string {
  return key
    .split("/")
    .map((name) => escapeStart(name) || EMPTY_NAME)
    .join("/");
}

/** Undefined for a path that no key gives, as when another program wrote it. */
export function pathToKey(path: string): string | undefined {
  try {
    const names = path.split("/").map((name) => (name === EMPTY_NAME ? "" : decodeURIComponent(name)));
    const key = names.join("/");
    return keyToPath(key) === path ? key : undefined;
  } catch {
    return undefined;
  }
}

/** The folder that holds every key with this prefix, and how the names of interest in it start. */
export function prefixToPath(prefix: string): [folder: string, start: string] {
  const slash = prefix.lastIndexOf("/");
  return [slash < 0 ? "" : `${keyToPath(prefix.slice(0, slash))}/`, escapeStart(prefix.slice(slash + 1))];
}
