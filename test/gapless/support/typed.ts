import { type GaplessSeries, gapless } from "../../../dist/esm/gapless/index.js";

declare const tx: object;
declare const maybe: string | undefined;
const scoped = gapless("a", { pattern: "{seq:1}", scoped: true });

// @ts-expect-error
scoped.issue(tx);
// @ts-expect-error
scoped.issue(tx, { scope: maybe });
// @ts-expect-error
scoped.issueMany(tx, [{ key: "k" }]);
// @ts-expect-error
scoped.configure(tx, { start: 5 });
scoped.issue(tx, { scope: "shop" });

gapless("b", { pattern: "{seq:1}" }).issue(tx);
export const general: GaplessSeries = scoped;
