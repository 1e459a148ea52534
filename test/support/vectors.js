// Known answers from specifications and other implementations live outside the project, under their own licences.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";

const folder = process.env.HAPAX_VECTORS;

/** One test that runs `check` on every case of a vector file, or is skipped when no folder is named. */
export function testVectors(name, check) {
  test(`known answers: ${name}`, ({ skip, expect }) => {
    skip(!folder, "no folder of known answers: set HAPAX_VECTORS to one");
    const { cases } = JSON.parse(readFileSync(join(folder, `${name}.json`), "utf8"));
    expect(cases.length).toBeGreaterThan(0);
    for (const vector of cases) {
      try {
        check(vector);
      } catch (error) {
        throw new Error(`${error.message}\nin the case ${JSON.stringify(vector)}`, { cause: error });
      }
    }
  });
}
