import type { Records } from "./records.js";
import { narrowest, type Share } from "./share.js";

/** For those who only show it or plan by it. Unlike a look at `space`, it writes nothing. */
export async function readShare({ space }: Records): Promise<Share | undefined> {
  const [own, witnessed] = space.recentView ? [] : await space.read();
  return narrowest(space.share, witnessed?.share, own?.share);
}
