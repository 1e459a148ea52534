// Schemas from the descriptions of the kinds' options. They check shapes, and the library checks values.
import { z } from "zod";
import { KINDS, type Kind, type OptionSpec } from "../issuing/index.js";
import { counterConfigSchema } from "../stores/counters/from-config.js";
import { wholeNumber } from "./validation.js";

type Shape = Record<string, z.ZodType>;

/** The library refuses a number that has lost digits. */
export const exactNumber = z
  .union([z.string(), z.number()], { error: "give a whole number, as text if it is above 2^53 - 1." })
  .describe("A whole number. Above 2^53 - 1 it must be a string.");

const text = (max: number | undefined): z.ZodString =>
  max === undefined ? z.string() : z.string().max(max, `give text of 1 to ${max} characters.`);

function schemaOf(spec: OptionSpec): z.ZodType {
  switch (spec.type) {
    case "integer":
      return wholeNumber(spec.min, spec.max);
    case "bigint":
      return exactNumber;
    case "choice":
      return z.enum(spec.choices);
    case "switch":
      // A query has only text.
      return z.preprocess((value) => (value === "true" || value === "false" ? value === "true" : value), z.boolean());
    case "text":
      return text(spec.maxLength);
    case "list":
      return z.array(z.union([z.string(), z.int()]));
    case "time":
      return z.union([z.string(), z.number()], { error: "give Unix ms, a date, or a time with its offset." });
    case "pairs":
      return z.record(z.string(), spec.maxLength === undefined ? exactNumber : text(spec.maxLength));
    case "part-rules":
      return z.record(
        z.string(),
        z.strictObject({
          width: z.int().optional(),
          maxWidth: z.int().optional(),
          values: z.array(z.string()).optional(),
          counted: z.boolean().optional(),
        }),
      );
    case "counter":
      return counterConfigSchema;
  }
}

/** A particular is never required here, since that depends on the generator. */
export function shapeOf(specs: readonly OptionSpec[]): Shape {
  const entries = specs.map((spec) => {
    const schema = schemaOf(spec);
    const help = `${spec.help.replace(/^./, (letter) => letter.toUpperCase())}.`;
    const description = [help, spec.usual && `Default: ${spec.usual}.`, schema.description].filter(Boolean).join(" ");
    return [spec.name, (spec.isRequired && spec.role !== "call" ? schema : schema.optional()).describe(description)];
  });
  return Object.fromEntries(entries);
}

/** A generator of any kind, with the options that have these roles. */
export function generatorSchema(
  roles: readonly OptionSpec["role"][],
  more: (kind: Pick<Kind, "fixed" | "options">) => Shape = () => ({}),
): z.ZodType<{ kind: keyof typeof KINDS; [option: string]: unknown }> {
  const schemas = Object.entries(KINDS).map(([name, kind]) => {
    const specs = kind.options.filter(({ role }) => roles.includes(role));
    return z.strictObject({ kind: z.literal(name), ...shapeOf(specs), ...more(kind) });
  });
  return z.discriminatedUnion("kind", schemas as [(typeof schemas)[number]]) as never;
}
