import { z } from "zod";
import { HTTP_STATUS } from "../faults.js";

export const faultSchema = z.strictObject({
  code: z.enum(Object.keys(HTTP_STATUS)),
  message: z.string(),
  retryable: z.boolean().describe("Whether the same request may succeed later, or on another server."),
  option: z.string().optional().describe("The option that it is about, such as `epoch` or `parts.brand`."),
  fix: z.string().optional().describe("The part of the message to show beside that option's field."),
});
