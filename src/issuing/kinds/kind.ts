// What the rest of Hapax knows of a kind of generator.
import type { Span } from "../../formats/inspection/span.js";
import type { LayoutSubject, TextReader } from "../../formats/inspection/subject.js";
import type { Layout } from "../../formats/layout.js";
import type { Reading } from "../../formats/reading.js";
import type { Block } from "../../records/block.js";
import type { Bounds } from "../../records/block-source.js";
import type { Definition, DefinitionRules } from "../../records/definition.js";
import type { DefinitionCache } from "../../records/definition-cache.js";
import type { DefinitionRecord } from "../../records/definition-record.js";
import type { Records } from "../../records/records.js";
import type { Share } from "../../records/share.js";
import type { Call } from "../../waiting/queue.js";
import type { Condition } from "../health.js";
import type { Form, Run } from "../run.js";
import type { Count } from "./counting/count.js";
import type { OptionSpec } from "./options.js";

export interface Kind<Pinned extends Definition = Definition> {
  /** What it is for, in lower case. */
  readonly summary: string;
  /** The options of a declaration, and with the role `call` the particulars that a call may give. */
  readonly options: readonly OptionSpec[];
  readonly rules: DefinitionRules<Pinned>;
  /** What every definition made by `create` has beside its options. PUT takes these back as they were read. */
  readonly fixed?: Readonly<Record<string, string>>;
  /** Of a scoped name: the counts of one scope or of all, in no order and in bounded memory. */
  counts?(records: Records, name: string, definition: Pinned, scope?: string): AsyncIterable<ScopeCount>;
  /** How its IDs are read, unless they are plain counts: by their bit fields, or as text. */
  reader?(definition: Pinned): LayoutSubject | { text: TextReader };
  /** Of such a reading: the number whose residue says which site has the ID. */
  ownedBy?(definition: Pinned, fields: Reading["fields"]): number | bigint;
  /** What `doctor` finds beside the survey's warning. Each ends a sentence that starts with the name. */
  findings?(definition: Pinned, figures: Figures): string[];
  /** A warning that `survey` cannot give, since it takes all of a name's records. It has its own retries. */
  examine?(records: Records, name: string, definition: Pinned): Promise<string | undefined>;
  /** Its marks are at `PREFIX/NAME` and under `PREFIX/NAME/`. Default: the name of the kind. */
  readonly recordPrefix?: string;
  /** What the store says about a name, across all processes. It reserves nothing. */
  survey?(records: Records, name: string, entry: DefinitionRecord<Pinned>, terms: SurveyTerms): Promise<Figures>;
  /** Moves a name past IDs that the store does not know of. It has its own retries, and never lowers anything. */
  raise(records: Records, name: string, definition: Pinned, target: RaiseTarget): Promise<Raised>;
  /** What its marks mean, for those who raise them all alike. Does no I/O. */
  recovery(name: string, definition: Pinned): Recovery;
}

export interface SurveyTerms {
  scope?: string | undefined;
  /** The store's, if it is a site. */
  share?: Share | undefined;
  open?: OpenWindows | undefined;
}

/** A name's records whose ceilings have not passed, by the rest of their keys, if the caller has listed them. */
export type OpenWindows = ReadonlyMap<string, { data: { ceiling: bigint; holder: string } }>;

export interface Recovery {
  /** If its records hold `next`: the values of each. */
  bounds?: Bounds;
  /** The keys of such records that may have been used, whether or not the store has them. */
  keysAt?(nowMs: number): string[];
  /** The level that a raise asks for, and the key if that is of one record. */
  aim?(target: RaiseTarget): { floor: bigint; key?: string | undefined };
  /** If its records hold ceilings, and its definition a floor: the layout of their ticks. */
  layout?: Layout;
  /** If its numbers come from a counter. */
  counter?: { identity: string; withIdentity(identity: string): Definition };
  /** If it has a key: the record of that key's count, and the definition that a clone has once the count has ended. */
  secret?: { markKey: string; replace(mark: bigint, random: () => number): Definition };
  /** What no raise of its records can cover, and what to do, in sentences that hold for any name. */
  uncovered?: string | undefined;
}

export interface ScopeCount {
  scope: string;
  /** What a serial's counter belongs to: its period and parts, or its text without the number. */
  text?: string;
  /** The first number that nobody has reserved. */
  next: string;
  /** Set if the scope is retired or has moved, and says which. */
  sealed?: string;
}

/** One name on one instance. Every declaration of the name is a view of it. */
export interface Issuer<Pinned extends Definition = Definition> {
  readonly cache: DefinitionCache<Pinned>;
  /** Gives the public generator. The options have passed `readOptions`. */
  declare(options: object): unknown;
  /** Throws if this process cannot use the definition as it has been declared so far. */
  checkUsable?(definition: Pinned): void;
  ready(call?: Call): Promise<void>;
  /** For a kind whose `ready` reserves nothing: reserves what the next call will need, where that can be known. */
  reserveAhead?(call?: Call): Promise<void>;
  status(): Status;
  close(): Promise<void>;
  /** Issues `count` IDs, for a caller that writes them out a slice at a time. What can run out is taken whole. */
  draw(count: number, particulars: Particulars, call?: Call): Promise<Batch>;
  /** Only if every ID is a whole number and a call needs no particulars. Any other ID may need escaping. */
  readonly integers?: Integers | undefined;
  /** Only if its numbers may be handed out in blocks. */
  readonly count?: Count | undefined;
  /** Whether it could answer a call now without the store. Default: if it has an ID in hand. */
  canIssueAlone?(): boolean;
}

/** What a call gives beside the count, by the names of the kind's options. */
export type Particulars = Readonly<Record<string, unknown>>;

/** Gives the next slice, of at least one ID and at most `limit`: as text, or as numbers still to be written out. */
export type Batch = (limit: number) => string[] | Block | Promise<string[] | Block>;

export interface Integers {
  /** A run that holds the next ID, or undefined if the caller must wait its turn with `next`. */
  runAtOnce(): Run | undefined;
  next<Id>(form: Form<Id>, call?: Call): Promise<Id>;
}

/** Of a space of texts that are meant to be hard to guess. */
export interface Fullness {
  percentFull?: number;
  /** A guess hits at most once in so many, in decimal. */
  guessHitsOneIn?: string;
}

export interface Status extends Condition, Fullness {
  /** How many IDs it can issue without the store. */
  inHand: number;
  /** A snowflake's worker. */
  worker?: number;
  /** The extra fields that go with its worker, such as a datacenter, if its layout has any. */
  fields?: HeldWorker["fields"];
  /** How far the time in a snowflake's next ID is behind the clock; negative when it leads. */
  lagMs?: number;
  /** When a snowflake's layout runs out. */
  endsAt?: Date;
  /** How many numbers of a sequence nobody had reserved at its last reservation, in decimal. */
  roomLeft?: string;
}

/** Plain JSON: times are ISO text, and big integers decimal text. */
export interface Figures extends Fullness {
  /** A snowflake's workers whose ceilings have not passed. */
  held?: HeldWorker[];
  /** In a site: how many of the workers are its own. */
  ownWorkers?: number | undefined;
  floor?: string;
  /** The times that its IDs can have had. Unknown where only the open windows were listed. */
  span?: Span | undefined;
  endsAt?: string;
  /** The first number of a sequence that nobody has reserved. Unknown when it has a counter. */
  next?: string;
  roomLeft?: string;
  /** Set when it is running out. */
  warning?: string;
}

export interface HeldWorker {
  worker: number;
  /** The values of the layout's extra fields. */
  fields: Record<string, string>;
  holder: string;
  until: string;
}

/** One of `to` and `above`. */
export interface RaiseTarget {
  /** Every scope that the store has a record of. */
  allScopes?: boolean | undefined;
  /** The lowest number to go on from; for a snowflake, a time. */
  to?: string | number | bigint | Date | undefined;
  /** The greatest ID that is in use. */
  above?: string | number | bigint | undefined;
  /** Only for a generator whose calls take one. */
  scope?: string | undefined;
}

/** Where the name goes on from, and that as a sentence. What processes have in hand is unaffected. */
export type Raised = ({ next: string } | { floor: string }) & { message: string };
