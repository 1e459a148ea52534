// No site issues what another may.

export const SHARE_RULES = {
  /** An ID of another site's residue must lie below the mark with which that site opened, or both could issue it. */
  share({ scenario, history, calls }) {
    if (scenario.operation !== "split" || scenario.scopes === "whole") return undefined;
    const sites = sitesOf(history);
    for (const { readings, start, label } of calls) {
      for (const { id, key, level, place } of readings) {
        const owner = sites.find(
          ({ share }) => share && Number(BigInt(place) % BigInt(share.modulus)) === share.residue,
        );
        if (!owner || owner.store === start.store || owner.marks.get(key) > level) continue;
        return `${label} gave ${id} from the ${start.store}, and the ${owner.store} may give it too`;
      }
    }
  },
};

/** Each store's last share, and the lowest level of each record that it could issue once it was open. */
function sitesOf(history) {
  const sites = new Map();
  for (const { type, store, key, from, to } of history) {
    if (type !== "write") continue;
    if (!sites.has(store)) sites.set(store, { store, marks: new Map(), isOpen: !to.seal });
    const site = sites.get(store);
    if (key === "space") Object.assign(site, { share: to.share, isOpen: site.isOpen || (from.seal && !to.seal) });
    else if (!site.isOpen && (to.next ?? to.ceiling)) site.marks.set(key, BigInt(to.next ?? BigInt(to.ceiling) + 1n));
  }
  return [...sites.values()];
}
