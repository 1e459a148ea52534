import type { Document, MongoClient } from "mongodb";
import type { Risk } from "../shared/durability.js";

const ENGINE = "storage.engine";
const JOURNAL = "writeConcernMajorityJournalDefault";

const IN_MEMORY: Risk = {
  name: "mongodb-storage-engine",
  setting: ENGINE,
  message: "MongoDB's storage engine is not persistent, and forgets every record when it stops.",
  fix: "Use the wiredTiger engine.",
  refused: true,
};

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
  const risks: Risk[] = [];
  const isPersistent = (await ask({ serverStatus: 1, metrics: 0, wiredTiger: 0 }))?.storageEngine?.persistent;
  if (isPersistent !== true)
    risks.push(isPersistent === false ? IN_MEMORY : unreadable("mongodb-storage-engine-unknown", ENGINE, "wiredTiger"));
  const hello = await ask({ hello: 1 });
  const isStandalone = hello !== undefined && hello.setName === undefined && hello.msg !== "isdbgrid";
  if (isStandalone) return risks;

  const isJournaled = (await ask({ replSetGetConfig: 1 }))?.config?.[JOURNAL];
  if (isJournaled === false) {
    risks.push({
      name: "mongodb-journal",
      setting: JOURNAL,
      message: `${JOURNAL} is false, so members may acknowledge a write that they have not put on disk.`,
      fix: `In mongosh, run: rs.reconfig({ ...rs.conf(), ${JOURNAL}: true })`,
      refused: true,
    });
  } else if (isJournaled !== true) risks.push(unreadable("mongodb-journal-unknown", JOURNAL, "true"));
  return risks;
}

function unreadable(name: string, setting: string, safe: string): Risk {
  return {
    name,
    setting,
    message: `MongoDB's ${setting} could not be read.`,
    fix: `Give the user the role clusterMonitor. On a hosted or sharded cluster, see for yourself that it is ${safe}.`,
  };
}
