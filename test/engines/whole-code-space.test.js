// It is here for its length: a million turns of the cipher.
import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/command.js";
import { runTogether } from "../support/script.js";

test("three processes that race to create a code issue each of its texts once", {
  timeout: 300_000,
}, async () => {
  const [folder, begun] = [temporaryFolder(), JSON.stringify(temporaryFolder())];
  const outputs = await runTogether(
    3,
    `const fs = await import("node:fs");
     const store = sqliteStore(${JSON.stringify(join(folder, "ids.db"))});
     const hapax = createHapax({ store, timeoutMs: 120_000, onEvent() {} });
     const { take } = hapax.code("pins", { length: 6, alphabet: "digits" });
     // None may use up the code before the others have had a share.
     console.log((await take(5000)).join(" "));
     fs.writeFileSync(${begun} + "/" + process.pid, "");
     while (fs.readdirSync(${begun}).length < 3) await new Promise((resolve) => setTimeout(resolve, 20));
     for (let count = 5000; count >= 1; ) {
       try {
         console.log((await take(count)).join(" "));
       } catch (error) {
         if (error.code !== "EXHAUSTED") throw error;
         count = Math.floor(count / 2);
       }
     }
     await hapax.close();`,
  );
  const shares = outputs.map((lines) => lines.flatMap((line) => line.split(" ")));
  const codes = shares.flat();
  expect(Math.min(...shares.map((share) => share.length))).toBeGreaterThan(0);
  expect(codes.filter((code) => !/^[1-9]\d{5}$/.test(code))).toEqual([]);
  expect([codes.length, new Set(codes).size]).toEqual([900_000, 900_000]);
});
