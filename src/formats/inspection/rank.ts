import type { Hint } from "./context.js";
import type { Candidate } from "./subject.js";

/** The user's own readings and all others as one list, likeliest first. Within a rank, each list keeps its order. */
export function ranked(allOwned: readonly Candidate[], others: Candidate[], hint?: Hint): Candidate[] {
  if (allOwned.length === 0 && hint === undefined) return others;
  const isHinted = ({ reading }: Candidate): boolean => reading.format === hint?.format;
  const owned = allOwned.filter(({ wasIssuing }) => wasIssuing !== false);
  const linked = hint?.isLink ? others.filter(isHinted) : [];
  const foreign = others.filter((each) => !linked.includes(each) && !isAmong(owned, each));
  const ranks = [
    owned.filter(({ isLikely }) => isLikely),
    linked.map((each) => ({ ...each, isLikely: true })),
    [...owned, ...foreign].filter(isHinted),
    owned.filter(({ layout }) => layout),
    foreign.filter(({ isLikely }) => isLikely),
    owned,
    foreign,
    // Its layout may still be right, as for the IDs of a system that the generator replaced.
    allOwned.filter((each) => !isAmong(others, each)),
  ];
  return [...new Set(ranks.flat())];
}

function isAmong(candidates: readonly Candidate[], { reading: { format, unixMs } }: Candidate): boolean {
  return candidates.some(({ reading }) => reading.format === format && reading.unixMs === unixMs);
}
