import { type GaplessSeries, gapless } from "../../../dist/esm/gapless/index.js";
import type { Hapax, Sequence, Serial } from "../../../dist/esm/index.js";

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

declare const hapax: Hapax;
const orders = hapax.sequence("orders", { scoped: true, as: "number" });
const tickets = hapax.serial("tickets", { pattern: "{seq:4}", scoped: true });
export const numbers: Promise<number>[] = [{ scope: "north", cents: 1 }].map(orders.next);
export const annotated: [Sequence<number>, Serial] = [orders, tickets];
export const unscoped: Promise<bigint> = hapax.sequence<"bigint">("all", { as: "bigint", scoped: false }).next();
export const unknown: Promise<string> = hapax.serial("stored").next();
// @ts-expect-error
orders.next();
// @ts-expect-error
tickets.take(2, { time: "2026-01-01" });
// @ts-expect-error
hapax.sequence("slip", { scopd: true });
