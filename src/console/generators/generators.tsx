import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { Address } from "../address.js";
import { Notice } from "../parts/notice.js";
import { PageSection } from "../parts/section.js";
import type { Listing } from "./api.js";
import { CreateCard } from "./create-form.js";
import { Detail } from "./detail.js";
import { GeneratorList } from "./generator-list.js";
import { IssueForm } from "./issue-form.js";
import { StoreAlarms, StoreCard } from "./store.js";
import { TokenForm } from "./token-form.js";
import { type Batches, useBatches } from "./use-batches.js";
import type { Server } from "./use-server.js";

interface Props {
  address: Address;
  server: Server;
}

export function Generators({ address, server }: Props): JSX.Element {
  const { listing, fault, token, setToken } = server;
  const batches = useBatches();
  const needsToken = fault?.code === "UNAUTHORIZED";
  const forget = (): void => {
    setToken("");
    batches.clear();
  };
  return (
    <PageSection
      name="generators"
      purpose="What this server is issuing, and what the store holds for all servers."
      action={
        token !== "" &&
        !needsToken && (
          <button type="button" onClick={forget}>
            Forget token
          </button>
        )
      }
    >
      <div class="stack">
        {needsToken && <TokenForm isRefused={server.isTokenRefused === true} onToken={setToken} />}
        {fault && !needsToken && (
          <Notice tone="bad" title={fault.message}>
            {listing && "The figures below are the last that it gave. "}Trying again.
          </Notice>
        )}
        {!fault && !listing && <p class="card empty">Asking the server…</p>}
        {listing && <Overview {...{ address, server, listing, batches }} />}
      </div>
    </PageSection>
  );
}

function Overview({ address, server, listing, batches }: Props & { listing: Listing; batches: Batches }): JSX.Element {
  const { generators, error } = listing;
  // The page's own choice is made once, so that it does not turn to another generator by itself.
  const first = useRef<string | undefined>(undefined);
  first.current ??= (generators.find(({ server }) => server.state !== "idle") ?? generators[0])?.name;
  const chosen = address.values.generator ?? first.current;
  const shown = generators.find(({ name }) => name === chosen);
  const choose = (generator: string): void => address.go("generators", { generator });
  return (
    <>
      {!server.fault && <StoreAlarms {...listing} />}
      {generators.length === 0 ? (
        <p class="card empty">
          {error ? "This server has used no generator yet." : "The store has no generator that this token is good for."}
        </p>
      ) : (
        <div class={`card overview ${server.fault ? "stale" : ""}`}>
          <GeneratorList
            generators={generators}
            histories={server.histories}
            chosen={chosen}
            isInDoubt={listing.standing?.inDoubt === true}
            onChoose={choose}
          />
          {shown ? (
            <Detail
              key={shown.name}
              generator={shown}
              history={server.histories?.get(shown.name) ?? []}
              isStoreDown={error !== undefined}
            >
              {shown.definition && (
                <IssueForm generator={shown} definition={shown.definition} {...{ server, batches, address }} />
              )}
            </Detail>
          ) : (
            <p class="empty">This server lists no generator named {chosen}.</p>
          )}
        </div>
      )}
      <StoreCard {...listing} />
      <CreateCard server={server} right={listing.create} onCreated={choose} />
    </>
  );
}
