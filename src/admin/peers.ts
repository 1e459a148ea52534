// What one site can tell from the others. It only reads them.
import { parseEntry } from "../issuing/index.js";
import { refusal } from "../options.js";
import { isSame, withoutKey } from "../records/definition.js";
import { fieldsOf, type Json, keys, nameIn, sealedError } from "../records/record.js";
import type { Records } from "../records/records.js";
import { describeShare, narrowest, type Share } from "../records/share.js";
import type { SpaceRecord } from "../records/space-record.js";
import { printable, show } from "../text.js";
import { widerOf } from "./entry.js";
import { spaceOf } from "./space.js";

export interface PeerFinding {
  message: string;
  fix?: string;
}

interface Peer {
  records: Records;
  place: string;
  space: SpaceRecord | undefined;
  share: Share;
}

const MAX_NAMES_SHOWN = 20;
const RECOVER = "Run `hapax recover --margin N` on the one that was restored, with each other site as --peer.";

/** The first store of a family has all of it, until it is split and after a restore from before that. */
function shareOf(space: Pick<SpaceRecord, "name" | "share"> | undefined): Share {
  return space?.share ?? { residue: 0, modulus: 1, family: space?.name };
}

async function readPeer(records: Records): Promise<Peer> {
  const space = await spaceOf(records);
  return { records, place: printable(records.store.location ?? "a store of your own"), space, share: shareOf(space) };
}

/** A site's share as a peer knows it. Undefined if that is of another family. */
function shareKnownTo(peer: Share, { residue, family }: Share): Share | undefined {
  const site = peer.family === family ? peer.sites?.find((each) => each.residue === residue) : undefined;
  return site && { ...peer, residue, modulus: site.modulus };
}

/** The narrowest share that the store, its snapshot or a peer knows it to have. */
export async function recoverShare(
  own: SpaceRecord | undefined,
  saved: { space?: string | undefined; share?: Share | undefined } | undefined,
  peers: readonly Records[],
): Promise<Share | undefined> {
  const [stored, kept] = [own?.share, saved?.share];
  if (stored && kept && (stored.residue !== kept.residue || stored.family !== kept.family)) {
    const problem = `The snapshot is of another site: its share is ${describeShare(kept)}, and this one's ${describeShare(stored)}`;
    throw refusal(`${problem}. Give one of this site.`);
  }
  let share = narrowest(kept, stored);
  const self = shareOf({ name: saved?.space ?? own?.name ?? "", share });
  for (const peer of await Promise.all(peers.map(readPeer))) {
    const known = shareKnownTo(peer.share, self);
    if (!known && (self.family !== peer.share.family || !share)) {
      const problem = `The peer ${peer.place} knows of no split that this store took part in`;
      throw refusal(`${problem}. Check both URLs. An empty store needs its snapshot too.`);
    }
    share = narrowest(known, share);
  }
  return share;
}

/** Every two must be of one family, with shares that are apart and definitions that are alike. */
export async function comparePeers(all: readonly Records[]): Promise<PeerFinding[]> {
  const peers = await Promise.all(all.map(readPeer));
  const findings: PeerFinding[] = [];
  for (const [index, peer] of peers.entries()) {
    const { seal } = peer.space ?? {};
    if (seal && index > 0) findings.push({ message: `${peer.place}: ${sealedError(undefined, seal).message}` });
    const earlier = peers.slice(0, index);
    findings.push(...earlier.flatMap((other) => compareShares(other, peer) ?? []));
    if (index > 0) findings.push(...(await compareDefinitions(peer, earlier)));
  }
  return findings;
}

function compareShares(one: Peer, other: Peer): PeerFinding | undefined {
  const both = `${one.place} and ${other.place}`;
  if (one.share.family === undefined || one.share.family !== other.share.family) {
    const fix = "Check the URLs. Only `hapax split` makes a site, out of an empty store.";
    return { message: `${both} were not split from one store, so they can issue the same IDs.`, fix };
  }
  const shares = `${describeShare(one.share)} and ${describeShare(other.share)}`;
  if ((one.share.residue - other.share.residue) % commonDivisor(one.share.modulus, other.share.modulus) === 0) {
    const fix = one.share.residue === other.share.residue ? "If both are one site, stop its copy." : RECOVER;
    return { message: `${both} can issue the same IDs: their shares, ${shares}, overlap.`, fix };
  }
  const isBehind = (site: Peer, peer: Peer): boolean =>
    (shareKnownTo(peer.share, site.share)?.modulus ?? 0) > site.share.modulus;
  const behind = isBehind(one, other) ? one : isBehind(other, one) ? other : undefined;
  return (
    behind && { message: `${behind.place} has forgotten a split, and can issue another site's IDs.`, fix: RECOVER }
  );
}

function commonDivisor(one: number, other: number): number {
  return other === 0 ? one : commonDivisor(other, one % other);
}

async function compareDefinitions(peer: Peer, others: readonly Peer[]): Promise<PeerFinding[]> {
  const findings: PeerFinding[] = [];
  for await (const page of peer.records.pages(keys.definitions, fieldsOf)) {
    for (const { records, place } of others) {
      const found = await Promise.all(page.map(([key]) => records.update(key, () => undefined)));
      for (const [index, [key, { data }]] of page.entries()) {
        const [name, other] = [nameIn(key) as string, found[index]];
        if (!other || isAlike(name, data, other.data)) continue;
        const message = `${place} and ${peer.place} define ${show(name)} in different ways, so its IDs can meet.`;
        const fix = "Compare what `hapax status` shows in each. If one is unused, run `hapax create --replace` there.";
        if (findings.push({ message, fix }) === MAX_NAMES_SHOWN) return findings;
      }
    }
  }
  return findings;
}

/** One may have grown from the other, and the keys of codes need not agree. */
function isAlike(name: string, one: Json, other: Json): boolean {
  const [first, second] = [one, other].map((fields) => withoutKey(parseEntry(fields).definition));
  return isSame(first, second) || widerOf(name, { definition: first }, { definition: second }) !== undefined;
}
