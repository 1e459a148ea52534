import fc from "fast-check";
import { expect, test } from "vitest";
import { Run } from "../../src/issuing/run.js";

const nearPowerOfTen = fc.tuple(fc.bigInt(2n, 38n), fc.bigInt(0n, 100n)).map(([power, below]) => 10n ** power - below);
const steps = fc.oneof(fc.bigInt(1n, 12n), fc.bigInt(1n, 2n ** 31n), fc.constantFrom(10n ** 9n, 2n ** 16n, 2n ** 70n));

test("counting in digits gives what BigInt arithmetic gives, whichever forms are mixed", () => {
  const run = new Run();
  const forms = fc.array(fc.constantFrom("nextDecimal", "nextDecimal", "nextDecimal", "nextBigInt"), { size: "large" });
  fc.assert(
    fc.property(
      fc.oneof(fc.bigInt(0n, 2n ** 128n), fc.bigInt(0n, 20n), nearPowerOfTen),
      steps,
      forms,
      (first, step, calls) => {
        run.reset(first, calls.length, step);
        expect(calls.map((call) => String(run[call]()))).toEqual(calls.map((_, n) => String(first + BigInt(n) * step)));
      },
    ),
    { numRuns: 1000 },
  );
});

test("a number is exact, or refused", () => {
  fc.assert(
    fc.property(fc.bigInt(2n ** 53n - 200n, 2n ** 53n + 5n), steps, (first, step) => {
      const run = new Run();
      run.reset(first, 300, step);
      for (let value = first; value < 2n ** 53n; value += step) expect(BigInt(run.nextNumber())).toBe(value);
      expect(() => run.nextNumber()).toThrow("exact only up to");
    }),
  );
});
