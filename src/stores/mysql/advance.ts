// An UPDATE returns no row, only the 64 bits that it gave to LAST_INSERT_ID. They carry how far the record's two
// numbers were past an origin, which is zero for all but large counts.
import { type Advance, advancedFrom, type Position, positionIn, shapePattern } from "../../records/advance.js";
import { bytes, type Session } from "./session.js";

const ZERO: Position = { revision: 0n, next: 0n };
const REACH = 2n ** 31n;
const MAX_ORIGINS = 1000;

export class Advancer {
  readonly #table: string;
  readonly #origins = new Map<string, Position>();

  constructor(table: string) {
    this.#table = table;
  }

  /** `isKey` is the condition that finds the record. */
  async advance(session: Session, isKey: string, advance: Advance): Promise<string | undefined> {
    const value = await this.#update(session, isKey, advance, this.#origins.get(isKey) ?? ZERO);
    if (value !== undefined) return value;
    const [[found] = []] = await session.select(`SELECT record_value FROM ${this.#table} WHERE ${isKey}`);
    const origin = positionIn(found ?? undefined, advance);
    if (!origin) return undefined;
    if (this.#origins.size === MAX_ORIGINS) this.#origins.clear();
    this.#origins.set(isKey, origin);
    return this.#update(session, isKey, advance, origin);
  }

  async #update(session: Session, isKey: string, advance: Advance, origin: Position): Promise<string | undefined> {
    const { head, tail, token, by, limit } = advance;
    const rest = `MID(record_value, ${head.length + 1})`;
    const past = (digits: string, start: bigint): string =>
      start === 0n ? `CAST(${digits} AS DECIMAL(40))` : `(CAST(${digits} AS DECIMAL(40)) - ${start})`;
    const revision = past(`SUBSTRING_INDEX(${rest}, ',', 1)`, origin.revision);
    const next = past(`SUBSTRING_INDEX(SUBSTRING_INDEX(${rest}, '"', 8), '"', -1)`, origin.next);
    const room = limit - by - origin.next;
    // Every byte is valid in latin1. `$` would also match before a final newline.
    const pattern = bytes(`^${shapePattern(advance, "[0-9]{1,40}")}\\z`);
    const { rows, id } = await session.run(`UPDATE ${this.#table} SET record_value = CONCAT('${head}',
        LAST_INSERT_ID((${revision} + 1) * ${REACH} + ${next}) DIV ${REACH} + CAST(${origin.revision} AS DECIMAL(40)),
        ',"token":"${token}","next":"', ${next} + ${origin.next + by}, '${tail}')
      WHERE ${isKey} AND IF(CONVERT(record_value USING latin1) COLLATE latin1_bin REGEXP _latin1 ${pattern},
        ${revision} BETWEEN 0 AND ${REACH} AND ${next} BETWEEN 0 AND ${room < REACH ? room : REACH - 1n}, FALSE)`);
    if (rows !== 1) return undefined;
    if (id < REACH) throw new Error("the reply to an UPDATE lacks its LAST_INSERT_ID");
    return advancedFrom({ revision: origin.revision + id / REACH - 1n, next: origin.next + (id % REACH) }, advance);
  }
}
