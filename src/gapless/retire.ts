import { checkTypes, refusal } from "../options.js";
import { type Call, readText } from "./calls.js";
import { lockScope } from "./changing.js";
import type { Turn } from "./turns.js";

export interface RetireOptions {
  scope?: string | undefined;
  /** Lifts the seal. Never do that once the scope has been imported elsewhere. */
  undo?: boolean | undefined;
  /** Also deletes its ledger, settings and changes. The seal stays, and only an import lifts it. */
  erase?: boolean | undefined;
  /** Why, in up to 1,000 bytes. */
  reason?: string | undefined;
}

export async function retireScope(turn: Turn, call: Call, given: RetireOptions): Promise<void> {
  const { undo = false, erase = false } = given;
  checkTypes("boolean", { undo, erase });
  if (undo && erase) throw refusal("retireScope was given both undo and erase. Give one.");
  const reason = readText("reason", given.reason, 1000);
  const why = reason === undefined ? {} : { reason };
  const scope = await lockScope(turn, call.scope, (rules) => [rules.place(turn.series.withAnyParts(call)).place]);
  const { seal, ...unsealed } = scope.rules.state;
  if (undo) {
    // Its keys are gone, and each would get a second number.
    if (seal === "erased") turn.series.checkNotSealed(call.scope, scope.rules);
    if (seal) await scope.save(unsealed, [{ kind: "reinstated", ...why }]);
  } else if (!erase) {
    if (!seal) await scope.save({ ...unsealed, seal: "retired" }, [{ kind: "retired", ...why }]);
  } else {
    // The counters stay, so that an import can be held against them.
    await scope.clear("changes");
    await scope.save({ seal: "erased" }, [{ kind: "erased", ...why }]);
    await scope.clear("numbers");
    await scope.confirm();
  }
}
