import type { Handle } from "./adapters/index.js";
import type { AuditFinding, AuditOptions } from "./audit.js";
import type { IssueOptions } from "./calls.js";
import type { ConfigureOptions, ContinueOptions } from "./configure.js";
import type { GaplessNumber } from "./numbering.js";
import type { RetireOptions } from "./retire.js";
import type { Change, Settings } from "./rules.js";
import type { ScopeData } from "./scope-data.js";

export interface GaplessSettings extends Settings {
  retired: boolean;
  /** What was changed, when and why, oldest first. */
  changes: Change[];
}

type ScopeOption = Pick<IssueOptions, "scope">;
type Whose<IsScoped, Options> = IsScoped extends true ? Options & { scope: string } : Options;
type Rest<IsScoped, Options> = IsScoped extends true ? [options: Options & { scope: string }] : [options?: Options];

interface Methods<IsScoped> {
  readonly name: string;
  /** Takes the next number in `tx`. Other transactions wait for that count until `tx` ends, so call it late. */
  issue(tx: Handle, ...options: Rest<IsScoped, IssueOptions>): Promise<GaplessNumber>;
  /** Takes up to 10,000 numbers, all or none, in the order given. It locks their counters in a fixed order. */
  issueMany(tx: Handle, calls: readonly Whose<IsScoped, IssueOptions>[]): Promise<GaplessNumber[]>;
  /** The number that `issue` would give now. It takes no lock, so another transaction may get that number first. */
  peek(db: Handle, ...options: Rest<IsScoped, Omit<IssueOptions, "key">>): Promise<{ text: string; seq: number }>;
  /** Sets a count's next number. One that has numbers moves only forward, with a `reason`. */
  continueFrom(tx: Handle, options: Whose<IsScoped, ContinueOptions>): Promise<void>;
  /** Stores a scope's own settings, which hold in every process from the commit on. The running count goes on. */
  configure(tx: Handle, options: Whose<IsScoped, ConfigureOptions>): Promise<void>;
  /** The settings in force. */
  settings(db: Handle, ...options: Rest<IsScoped, ScopeOption>): Promise<GaplessSettings>;
  /** Compares a table with the ledger. An empty list means that all is well. */
  audit(db: Handle, options: AuditOptions): Promise<AuditFinding[]>;
  /** Waits for the scope's open transactions. From the commit on, it is `SEALED`. */
  retireScope(tx: Handle, ...options: Rest<IsScoped, RetireOptions>): Promise<void>;
  /** The scope's counts, keys, ledger and settings, up to 1,000,000 numbers. It only reads, outside any transaction. */
  exportScope(db: Handle, ...options: Rest<IsScoped, ScopeOption>): Promise<ScopeData>;
  /** Takes in a scope that was retired before its export. It is safe to repeat. */
  importScope(tx: Handle, data: ScopeData): Promise<void>;
}

export interface GaplessSeries extends Methods<false> {}

/** A series with `scoped: true`, whose calls do not compile without a scope. */
export interface ScopedGaplessSeries extends Methods<true> {}
