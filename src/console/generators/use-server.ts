import { useEffect, useState } from "preact/hooks";
import { type Fault, type Listing, listGenerators, NO_ANSWER, type Outcome, pingServer } from "./api.js";
import { type Sample, withSample } from "./rates.js";
import { recall, remember } from "./tab-storage.js";

const POLL_MS = 1000;
/** With the pause between polls, these two are how long a silent server passes for a healthy one. */
const SLOW_MS = 300;
const PING_MS = 1400;

interface Known {
  /** The last that came. Beside a `fault`, it is out of date. */
  listing?: Listing;
  histories?: ReadonlyMap<string, Sample[]>;
  fault?: Fault;
  /** Whether the fault is that the server did not know the token that it was sent. */
  isTokenRefused?: boolean;
  /** How many outages, of the server or its store, have ended. */
  recoveries?: number;
}

export interface Server extends Known {
  token: string;
  setToken(token: string): void;
}

/** Asks the server once a second while the tab is in view, one request at a time. A refused token is sent only once. */
export function useServer(): Server {
  // An object, so that giving the same token again is another try.
  const [credentials, setCredentials] = useState(() => ({ token: recall("token") }));
  const [known, setKnown] = useState<Known>({});

  useEffect(() => {
    let isCurrent = true;
    let timer: number | undefined;
    const poll = async (): Promise<void> => {
      if (!document.hidden) {
        const unwatch = watchForSilence(() => isCurrent && setKnown((old) => ({ ...old, fault: NO_ANSWER })));
        const outcome = await listGenerators(credentials.token).finally(unwatch);
        if (!isCurrent) return;
        if (outcome.fault?.code === "UNAUTHORIZED") {
          remember("token", "");
          return setKnown({ fault: outcome.fault, isTokenRefused: credentials.token !== "" });
        }
        setKnown((old) => updated(old, outcome));
      }
      timer = window.setTimeout(poll, POLL_MS);
    };
    void poll();
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [credentials]);

  const setToken = (token: string): void => {
    remember("token", token);
    setKnown(({ fault }) => (token === "" ? {} : { fault }));
    setCredentials({ token });
  };
  return { ...known, token: credentials.token, setToken };
}

/** A list may be slow because the store is, so the server is pinged while one is awaited. It gives the way to stop. */
function watchForSilence(onSilence: () => void): () => void {
  let isWatching = true;
  const ping = async (): Promise<void> => {
    timer = window.setTimeout(onSilence, PING_MS);
    await pingServer();
    clearTimeout(timer);
    if (isWatching) timer = window.setTimeout(ping, SLOW_MS);
  };
  let timer = window.setTimeout(ping, SLOW_MS);
  return () => {
    isWatching = false;
    clearTimeout(timer);
  };
}

function updated(old: Known, { reply, fault }: Outcome<Listing>): Known {
  if (fault) return { ...old, fault };
  const listing = reply.error ? withUnlisted(reply, old.listing) : reply;
  const seconds = performance.now() / 1000;
  const histories = new Map(
    listing.generators.map(({ name, server }) => [
      name,
      withSample(old.histories?.get(name) ?? [], seconds, server.issued),
    ]),
  );
  const hasRecovered = (old.fault ?? old.listing?.error) !== undefined && reply.error === undefined;
  return { listing, histories, recoveries: (old.recoveries ?? 0) + Number(hasRecovered) };
}

/** Without its store, the server lists only the generators that it has used. The others are still there. */
function withUnlisted(listing: Listing, earlier: Listing | undefined): Listing {
  const server = { state: "idle", inHand: 0, issued: 0 } as const;
  const byName = new Map<string, Listing["generators"][number]>();
  for (const { name, definition } of earlier?.generators ?? []) {
    byName.set(name, { name, definition, server, error: listing.error });
  }
  for (const each of listing.generators) {
    byName.set(each.name, { ...each, definition: each.definition ?? byName.get(each.name)?.definition });
  }
  return { ...listing, generators: [...byName.values()].sort((one, other) => (one.name < other.name ? -1 : 1)) };
}
