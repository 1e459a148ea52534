// A scope's own settings, and where its counts go on from.
import type { HapaxError } from "../errors.js";
import { type BigInput, invalidOption, refusal, toInteger } from "../options.js";
import { checkLikelySlips, Pattern, type Reset } from "../patterns/index.js";
import { periodOf } from "../patterns/periods.js";
import { show } from "../text.js";
import { type Call, type IssueOptions, readText } from "./calls.js";
import { type LockedScope, lockScope } from "./changing.js";
import { type LockedCall, lockCounters } from "./locking.js";
import { type Change, type Era, type Place, plain, Rules } from "./rules.js";
import { SETTINGS, type Series, settingsOf } from "./series.js";
import { type StoredCount, StoredScope } from "./stored.js";
import type { Turn } from "./turns.js";

export interface ContinueOptions extends Omit<IssueOptions, "key"> {
  /** The count's next number, such as 1043 after your invoice 1042. */
  next: BigInput;
  /** Why, in up to 1,000 bytes. A count that has numbers needs one, and moves only forward. */
  reason?: string | undefined;
}

/** What is left out stays as it is. */
export interface ConfigureOptions extends Omit<ContinueOptions, "next" | "time"> {
  /** It has the named parts that the series declares. If it is new and there is no `reset`, it brings the one that it implies. */
  pattern?: string | undefined;
  timeZone?: string | undefined;
  reset?: Reset | undefined;
  fiscalYearStart?: string | undefined;
  /** The first number of each count that has not begun. */
  start?: BigInput | undefined;
  /** The last number of each count. `null` takes it away. */
  max?: BigInput | null | undefined;
  /** The next number of this period alone. With named parts, `parts` says of which count. */
  next?: BigInput | undefined;
}

type Move = Omit<Change, "at"> & { count: StoredCount };

const readReason = (reason: unknown): string | undefined => readText("reason", reason, 1000);
const readNext = (next: unknown, rules: Rules): number =>
  toInteger("next", next, Math.min(rules.pattern.start, 1), rules.max);

export async function configure(turn: Turn, call: Call, given: ConfigureOptions): Promise<void> {
  const { series } = turn;
  const reason = readReason(given.reason);
  if (given.next === undefined && given.parts !== undefined)
    throw invalidOption("parts", given.parts, "it says whose next is meant, so give next too.");
  const today = given.next === undefined ? series.withAnyParts(call) : call;
  const scope = await lockScope(turn, call.scope, (rules) => {
    const changed = withSettings(series, rules, given);
    if (given.next !== undefined) readNext(given.next, changed);
    return [rules.place(today).place, changed.place(today).place];
  });
  series.checkNotSealed(call.scope, scope.rules);

  const changed = withSettings(series, scope.rules, given);
  const { pattern, settings } = changed;
  const hasSettings = SETTINGS.some((name) => given[name] !== undefined);
  const isNew = hasSettings && JSON.stringify(settings) !== JSON.stringify(scope.rules.state.settings);
  const eras = scope.counts.length > 0 ? erasOf(scope.rules, changed, today) : undefined;
  const state = { ...scope.rules.state, ...(isNew && { settings }), ...(eras && { eras }) };
  const rules = new Rules(pattern, settings, state, "");
  const { place } = rules.place(today);
  const move = given.next === undefined ? undefined : await moveOf(series, scope, rules, place, given.next, reason);

  // Each count of this period, and that of the call, which may not have begun.
  const others = scope.counts.filter(({ period, parts }) => period === place.period && parts !== place.parts);
  await checkNext(series, scope, rules, today, move?.count ?? scope.countAt(place));
  for (const count of others) {
    await checkNext(
      series,
      scope,
      rules,
      { ...today, parts: { ...today.parts, ...JSON.parse(count.parts || "{}") } },
      count,
    );
  }
  await save(scope, state, isNew ? [plain<Omit<Change, "at">>({ kind: "settings", settings, reason })] : [], move);
}

export async function continueFrom(turn: Turn, call: Call, given: ContinueOptions): Promise<void> {
  const { series, connection, ledger } = turn;
  const reason = readReason(given.reason);
  if (reason === undefined) {
    // Nothing is recorded, so this needs no more than format 1.
    const [{ counter, rules, place }] = (await lockCounters(turn, [call])) as [LockedCall];
    const next = readNext(given.next, rules);
    await ledger.confirm();
    if (counter.last === undefined) return ledger.beginAt(counter, next);
    const [count] = await new StoredScope(connection, series, call.scope, connection.dialect.latest).counts(place);
    if (next !== count?.first && next !== counter.last + 1) throw cannotMove(series, place, next, counter.last);
    return;
  }
  const scope = await lockScope(turn, call.scope, (rules) => [rules.place(call).place]);
  const { rules } = scope;
  series.checkNotSealed(call.scope, rules);
  const move = await moveOf(series, scope, rules, rules.place(call).place, given.next, reason);
  if (move) await checkNext(series, scope, rules, call, move.count);
  await save(scope, rules.state, [], move);
}

async function save(
  scope: LockedScope,
  state: Rules["state"],
  changes: Omit<Change, "at">[],
  move: Move | undefined,
): Promise<void> {
  if (!move) return changes.length > 0 ? scope.save(state, changes) : undefined;
  const { count, ...change } = move;
  // The jump is recorded first, so that the count never has one that is not.
  await scope.save(state, [...changes, change]);
  await scope.setCount(count);
  await scope.confirm();
}

/** The rules of a scope that has always had these settings. */
function withSettings(series: Series, { settings: before }: Rules, given: ConfigureOptions): Rules {
  const stated = SETTINGS.filter((name) => given[name] !== undefined).map((name) => [name, given[name]]);
  const isNewPattern = given.pattern !== undefined && given.pattern !== before.pattern;
  const merged = { ...before, ...(isNewPattern && { reset: undefined }), ...Object.fromEntries(stated) };
  if (given.max === null) merged.max = undefined;
  const pattern = series.patternOf(merged);
  if (isNewPattern) checkLikelySlips(merged.pattern);
  // This refuses one that would have no effect.
  if (merged.fiscalYearStart !== before.fiscalYearStart)
    new Pattern({ ...pattern.definition, fiscalYearStart: merged.fiscalYearStart });
  return new Rules(pattern, settingsOf(pattern, merged), { changes: 0 }, "");
}

/** If the periods change, today's count goes on in today's new period, and dates before that keep theirs. */
function erasOf(before: Rules, after: Rules, today: Call): Era[] | undefined {
  const { date, period } = after.place(today).slot;
  const running = before.place({ ...today, time: date });
  const cycleOf = ({ pattern: { reset, definition } }: Rules): Era => {
    const isFiscal = reset === "fiscal-year" || reset === "quarter";
    return plain<Era>({ from: "", reset, fiscalYearStart: isFiscal ? definition.fiscalYearStart : undefined });
  };
  const [old, era] = [cycleOf(before), cycleOf(after)];
  if (JSON.stringify(old) === JSON.stringify(era) && running.slot.period === period) return undefined;
  const from = periodOf(Date.parse(date), era.reset, era.fiscalYearStart);
  const earlier = (before.state.eras ?? [old]).filter((each) => each.from < from);
  return [...earlier, { ...era, from, carried: [period, running.place.period] }];
}

/** Undefined if the count is there already, or was once moved there, so that a call is safe to repeat. */
async function moveOf(
  series: Series,
  scope: LockedScope,
  rules: Rules,
  place: Place,
  given: unknown,
  reason: string | undefined,
): Promise<Move | undefined> {
  const next = readNext(given, rules);
  const { first, last } = scope.countAt(place) ?? {};
  const change = plain<Omit<Change, "at" | "kind">>({ period: place.period, parts: place.parts, next, reason });
  if (last === undefined)
    return next === first ? undefined : { kind: "next", ...change, count: { ...place, first: next, last } };
  if (next === last + 1) return undefined;
  if (next > last && reason)
    return { kind: "jump", ...change, from: last + 1, count: { ...place, first, last: next - 1 } };
  const isSame = (each: Change): boolean =>
    each.next === next && each.period === place.period && each.parts === place.parts;
  if ((await scope.stored.changes()).some(isSame)) return undefined;
  throw cannotMove(series, place, next, last);
}

function cannotMove(series: Series, place: Place, next: number, last: number): HapaxError {
  const fix = next > last ? "To skip numbers, give a reason, which is recorded" : "A count moves only forward";
  return invalidOption("next", next, `${series.describe(place)} has reached ${last}. ${fix}.`);
}

/** So that a change fails when it is saved, and not at the next number. */
async function checkNext(
  series: Series,
  scope: LockedScope,
  rules: Rules,
  call: Call,
  count: StoredCount | undefined,
): Promise<void> {
  const { place, slot } = rules.place(call);
  const next = rules.nextOf(count);
  const problem = `The next number of ${series.describe(place)} would be`;
  if (next > rules.max) {
    throw refusal(`${problem} ${next}, and the last allowed is ${rules.max}. Raise max, or widen {seq}.`);
  }
  if (!(await scope.stored.hasText(slot.write(next)))) return;
  const fix = "Give another pattern, or a higher next with a reason.";
  throw refusal(`${problem} ${show(slot.write(next))}, which has been issued. ${fix}`);
}
