import { z } from "zod";
import { grantWindow, type SnowflakeIssuer } from "../../../issuing/index.js";
import { invalidOption } from "../../../options.js";
import { closedError } from "../../../waiting/failures.js";
import { exactNumber } from "../../definitions.js";
import { wholeNumber } from "../../validation.js";
import { json } from "../replies.js";
import { route } from "../route.js";
import { findServed } from "./ids.js";

const tick = wholeNumber(0, Number.MAX_SAFE_INTEGER);

export const windowsRoute = route({
  method: "POST",
  path: "/v1/windows/{name}",
  operation: "windows",
  summary: "Take a window of a snowflake, to issue locally",
  input: z.strictObject({
    fields: z.record(z.string(), exactNumber).optional().describe("The layout's extra fields. Default: the server's."),
    aboveTick: tick.optional().describe("The last tick that you have used."),
    extend: z
      .strictObject({ base: z.string().regex(/^\d{1,19}$/, "give the window's base as it came."), lastTick: tick })
      .optional()
      .describe("Your latest window, so that you keep its worker."),
    holder: z
      .string()
      .regex(/^[!-~]{1,128}$/, "give HOST:PID, as 1 to 128 visible ASCII characters.")
      .default("unknown")
      .describe("HOST:PID, for the status and the log."),
  }),
  replies: {
    200: {
      description:
        "The IDs `base + tick * tickStep + i * step`, for ticks from `firstTick` to `lastTick` and `i < perTick`.",
      json: z.strictObject({
        ...{ base: z.string(), tickStep: z.string(), step: z.string(), perTick: z.int(), tickMs: z.int() },
        ...{ nowTick: z.int(), firstTick: z.int(), lastTick: z.int(), spareTicks: z.int() },
      }),
    },
  },
  async answer(call) {
    const { service, grant, input, request } = call;
    const { name, kind, issuer } = await findServed(call);
    if (kind !== "snowflake")
      throw invalidOption("The name", name, `only a snowflake gives windows. This one's kind is ${kind}.`);
    const holder = `${input.holder} (client${grant.label ? `, ${grant.label}` : ""})`;
    let endCount: ((delayMs: number) => void) | undefined;
    let [isOver, lastsMs] = [false, 0];
    const beforeTake = (workers: number): void => {
      // A try may still be under way when its request has ended.
      if (isOver) throw closedError();
      endCount ??= service.workerLimit.admit(name, holder.replace(/:\d+ /, " "), workers);
    };
    try {
      const window = await grantWindow(issuer as SnowflakeIssuer, {
        ...input,
        holder,
        beforeTake,
        signal: request.signal,
      });
      lastsMs = (window.lastTick + 1 - window.nowTick) * window.tickMs;
      return json(window);
    } finally {
      isOver = true;
      endCount?.(lastsMs);
    }
  },
});
