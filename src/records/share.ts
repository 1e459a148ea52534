// A site's share of an ID space that has been split. No I/O.
import { type Bounds, roomFrom, roundUp } from "./block-source.js";

/** A site issues only what has this residue. A split leaves a site its residue, and multiplies its modulus. */
export interface Share {
  readonly residue: number;
  readonly modulus: number;
  /** `whole`: one site serves each tenant, so scoped counts are not divided. */
  readonly scopes?: "whole" | "divided" | undefined;
  /** The name that the first store had in `space` when it was split. */
  readonly family?: string | undefined;
  /** This site and the others, as they were at the last split that it took part in. */
  readonly sites?: readonly Site[] | undefined;
}

/** No two sites of a family ever have one residue. */
export interface Site {
  readonly residue: number;
  readonly modulus: number;
  readonly location?: string | undefined;
  /** Its name in `space`, and the residue of the site that gave it its share. The first store has neither. */
  readonly space?: string | undefined;
  readonly from?: number | undefined;
}

export const MAX_MODULUS = 256;
/** How the label of a worker starts that a database holds for good. It goes on after a split, whatever its residue. */
export const HELD_BY_DATABASE = "the database: ";

export function narrowest(...shares: (Share | undefined)[]): Share | undefined {
  return shares.reduce((best, share) => ((share?.modulus ?? 0) >= (best?.modulus ?? 1) ? share : best));
}

export function describeShare({ residue, modulus }: Share): string {
  return `${residue} of ${modulus}`;
}

/** The share that the counts of a scope keep to, or with no scope those of a name. */
export function shareFor(share: Share | undefined, scope: string | undefined): Share | undefined {
  return scope !== undefined && share?.scopes === "whole" ? undefined : share;
}

/** For a worker, or a code's text read as a number. */
export function isOwn(value: number | bigint, share: Share | undefined): boolean {
  return !share || Number(BigInt(value) % BigInt(share.modulus)) === share.residue;
}

/** The least value from `lowest` on that is the site's own. */
export function firstOwn(lowest: bigint, share: Share | undefined): bigint {
  if (!share) return lowest;
  const modulus = BigInt(share.modulus);
  return lowest + ((BigInt(share.residue) - (lowest % modulus) + modulus) % modulus);
}

/** The site's own values of a count: those for which `floor(value / step)` has its residue. */
export function ownBounds(bounds: Bounds, share: Share | undefined): Bounds {
  if (!share) return bounds;
  const { start, step, max } = bounds;
  const index = start / step;
  return { start: start + (firstOwn(index, share) - index) * step, step: step * BigInt(share.modulus), max };
}

/** Where a site goes on from a count's mark, and how many values it has from there. */
export function ownFrom(mark: bigint, bounds: Bounds, share: Share | undefined): { next: bigint; room: bigint } {
  const own = ownBounds(bounds, share);
  const next = roundUp(mark, own);
  return { next, room: roomFrom(next, own) };
}

/** Which site has a worker, a number or a code, as far as this one knows. */
export function describeSiteOf(value: number | bigint, share: Share): string {
  const site = share.sites?.find((each) => isOwn(value, each));
  if (!site) return isOwn(value, share) ? describeShare(share) : "another";
  return `${describeShare(site)}${site.location === undefined ? "" : ` (${site.location})`}`;
}
