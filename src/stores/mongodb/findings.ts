import type { Document, MongoClient } from "mongodb";
import { checkSetting, type Requirement, type Risk } from "../shared/durability.js";

const ENGINE: Requirement = {
  name: "mongodb-storage-engine",
  setting: "storage.engine",
  safe: "persistent",
  harm: "MongoDB forgets every record when it stops",
  fix: "Use the wiredTiger engine.",
};

const JOURNAL: Requirement = {
  name: "mongodb-journal",
  setting: "writeConcernMajorityJournalDefault",
  safe: "true",
  harm: "members may acknowledge a write that they have not put on disk",
  fix: "In mongosh, run: rs.reconfig({ ...rs.conf(), writeConcernMajorityJournalDefault: true })",
};

const HOW_TO_TELL = "Give the user the role clusterMonitor. On a hosted or sharded cluster, see for yourself.";

/** Each write asks for a majority and the journal. These settings can make that promise an empty one. */
export async function readRisks(client: MongoClient): Promise<Risk[]> {
  async function ask(command: Document): Promise<Document | undefined> {
    try {
      return await client.db("admin").command(command);
    } catch (error) {
      // The server said no, as hosted ones and mongos do. Any other error is about the connection.
      if (Object(error).name === "MongoServerError") return undefined;
      throw error;
    }
  }
  const isPersistent = (await ask({ serverStatus: 1, metrics: 0, wiredTiger: 0 }))?.storageEngine?.persistent;
  const risks = isPersistent ? [] : checkSetting(ENGINE, isPersistent === false ? "in memory" : undefined, HOW_TO_TELL);
  const hello = await ask({ hello: 1 });
  const isStandalone = hello !== undefined && hello.setName === undefined && hello.msg !== "isdbgrid";
  if (isStandalone) return risks;
  const isJournaled = (await ask({ replSetGetConfig: 1 }))?.config?.[JOURNAL.setting];
  return [...risks, ...checkSetting(JOURNAL, isJournaled?.toString(), HOW_TO_TELL)];
}
