// What holds for the whole store.
import type { JSX } from "preact";
import { describeShare } from "../../records/share.js";
import { Notice, withCommands } from "../parts/notice.js";
import type { Listing } from "./api.js";

/** What stops or endangers issuing. It goes above the generators. */
export function StoreAlarms({ error, stores, standing }: Listing): JSX.Element {
  const down = stores.filter(({ up }) => !up).map(({ role }) => role);
  return (
    <>
      {error && (
        <Notice tone="bad" title={`The ${down.join(" and the ") || "store"} cannot be read.`}>
          This server goes on with what it has in hand. <span class="quiet reason">{withCommands(error.message)}</span>
        </Notice>
      )}
      {standing?.sealed && (
        <Notice tone="bad" title="No more IDs can be reserved from this store.">
          {standing.sealed}
        </Notice>
      )}
      {standing?.advice && (
        <Notice
          tone={standing.inDoubt ? "bad" : "warning"}
          title={standing.inDoubt ? "The store is in doubt." : "The store has changed."}
        >
          {standing.advice}
        </Notice>
      )}
    </>
  );
}

export function StoreCard({ findings, standing, error }: Listing): JSX.Element | null {
  if (findings.length === 0 && error) return null;
  const witness = standing?.witness;
  return (
    <section class="card stack tight" aria-label="The store's safety">
      <h3>The store's safety</h3>
      {standing?.share && (
        <Notice tone="good" title={`This site's share is ${describeShare(standing.share)}.`}>
          It issues no ID that another site can, and the room left is its own part.
        </Notice>
      )}
      {witness && (
        <Notice tone={witness === "in-force" ? "good" : "warning"} title="Witness.">
          {standing.witnessAdvice}
        </Notice>
      )}
      {findings.map(({ name, message, fix }) => (
        <Notice key={name} tone="warning" title={name}>
          {message} <span class="quiet reason">{withCommands(fix)}</span>
        </Notice>
      ))}
      <p class="quiet">
        {findings.length === 0 && "No setting was found that could lose a committed write. "}
        {standing && !witness && "It has no witness, a second store that would make a restore safe."}
      </p>
    </section>
  );
}
