// How a store gets a share other than by a split: in a move, or in a recovery.
import { fieldsOf } from "../../records/record.js";
import type { Records } from "../../records/records.js";
import { narrowest, type Share } from "../../records/share.js";
import { forEachRecord } from "../seal.js";
import { changeSpace } from "../space.js";
import { Copier } from "./copy.js";

/** As in a split, `space` is narrowed before the records are listed. Those are what stops a window's renewal. */
export async function adoptShare(records: Records, given: Share | undefined): Promise<void> {
  if (!given) return;
  const { location } = records.store;
  const sites = given.sites?.map((site) => (site.residue === given.residue ? { ...site, location } : site));
  const { name, share } = await changeSpace(records, (found = { name: records.space.newName() }) => ({
    ...found,
    share: narrowest(found.share, { ...given, sites }),
  }));
  await records.run(() => records.space.look());
  const copier = new Copier(records, name, share as Share, []);
  await forEachRecord(records.pages("", fieldsOf), (key, listed) => copier.copy(key, listed));
}
