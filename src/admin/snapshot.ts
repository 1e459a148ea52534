import { isoTime } from "../formats/time.js";
import { checkOptionNames } from "../options.js";
import { fieldsOf, keys } from "../records/record.js";
import type { Records } from "../records/records.js";
import { narrowest } from "../records/share.js";
import { isMarkKey, MarkReader, parseDefinitionFields } from "./recover/marks.js";
import { SnapshotWriter } from "./recover/snapshot-file.js";
import { parseScopeRecord, scopeFields } from "./scopes/record.js";
import type { Progress } from "./seal.js";

/** Some whole lines at a time. The definitions are listed last, so that none is older than a mark of its own. */
export async function* snapshot(records: Records, options: Progress = {}): AsyncGenerator<string> {
  checkOptionNames("snapshot()", options, ["onProgress"]);
  const [own, witnessed] = await records.run(() => records.space.read());
  const takenAt = isoTime(await records.run(() => records.now()));
  const [writer, reader] = [new SnapshotWriter(), new MarkReader(records)];
  const hasSealedScopes = own?.hasSealedScopes ?? witnessed?.hasSealedScopes;
  const space = (own ?? witnessed)?.name;
  const share = narrowest(witnessed?.share, own?.share);
  yield writer.header({ takenAt, store: records.store.location, space, seal: own?.seal, hasSealedScopes, share });
  let count = 0;
  for await (const page of records.pages("", fieldsOf)) {
    const listed = page.filter(([key]) => isMarkKey(key));
    const marks = await Promise.all(listed.map(([key, record]) => reader.markOf(key, record)));
    yield marks.map((mark) => (mark ? writer.record(mark) : "")).join("");
    count += listed.length;
    options.onProgress?.(count);
  }
  for await (const page of hasSealedScopes ? records.pages(keys.scopes, parseScopeRecord) : []) {
    yield page.map(([key, { data }]) => writer.record({ key, fields: scopeFields(data) })).join("");
  }
  for await (const page of records.pages(keys.definitions, parseDefinitionFields)) {
    yield page.map(([key, { data }]) => writer.record({ key, fields: data })).join("");
    count += page.length;
    options.onProgress?.(count);
  }
  yield writer.end();
}
