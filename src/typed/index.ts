import { refuseExtra } from "../arguments.js";
import type { TimeOptions } from "../formats/time-field.js";
import { isTypeId, leadOf, parseTypeId, typeId, uuidToTypeId } from "../formats/typeid.js";
import { uuidFromBytes, uuidToBytes } from "../formats/uuid-bytes.js";
import { invalidId, invalidOption } from "../options.js";
import { type StandardSchema, standardSchema } from "../standard-schema.js";

/**
 * A TypeID with this prefix. At run time it is a plain string. The brand is a name and no symbol, so that it is the
 * same in the ESM and CommonJS declarations, and in two copies of the package.
 */
export type Id<Prefix extends string = string> = `${Prefix}_${string}` & { readonly "~hapax.id": Prefix };

/** Every function is bound, so it can be passed on alone. */
export interface IdType<Prefix extends string = string> extends StandardSchema<Id<Prefix>> {
  readonly prefix: Prefix;
  /** A new ID, which holds a UUIDv7. */
  readonly create: (options?: TimeOptions) => Id<Prefix>;
  /** The value itself if it is such an ID, and otherwise `INVALID_ID`. */
  readonly parse: (value: unknown) => Id<Prefix>;
  readonly is: (value: unknown) => value is Id<Prefix>;
  /** The UUID in the ID, for a column of that type. */
  readonly toUuid: (id: Id<Prefix>) => string;
  /** Takes a UUID of any version. */
  readonly fromUuid: (uuid: string) => Id<Prefix>;
}

/**
 * Defines a type of ID that the compiler tells from every other. It is a Standard Schema too.
 *
 * @example
 * const CustomerId = defineId("cus");
 * const id: Id<"cus"> = CustomerId.create(); // "cus_01kdx3rmq1egg9tfvcg6gebckm"
 * CustomerId.parse(request.params.id); // the same type, or INVALID_ID
 */
export function defineId<const Prefix extends string>(prefix: Prefix): IdType<Prefix>;
export function defineId<Prefix extends string>(prefix: Prefix, ...rest: unknown[]): IdType<Prefix> {
  refuseExtra("defineId", rest);
  if (prefix === "") throw invalidOption("The prefix", prefix, 'name the type of thing, such as "cus".');
  const lead = leadOf(prefix);
  const length = lead.length + 26;

  const is = (value: unknown): value is Id<Prefix> =>
    typeof value === "string" && value.length === length && value.startsWith(lead) && isTypeId(value);

  function parse(value: unknown): Id<Prefix> {
    if (is(value)) return value;
    throw invalidId(value, `an ID of the type ${prefix}`, problemOf(value, lead));
  }

  return {
    prefix,
    create: typeId.bind(undefined, prefix) as IdType<Prefix>["create"],
    parse,
    is,
    toUuid: (id) => parseTypeId(parse(id)).uuid,
    fromUuid: (uuid) => uuidToTypeId(uuidFromBytes(uuidToBytes(uuid)), prefix) as Id<Prefix>,
    ...standardSchema(parse),
  };
}

function problemOf(value: unknown, lead: string): string {
  if (typeof value !== "string") return `give a string that starts with ${lead}.`;
  if (!value.startsWith(lead)) return `it must start with ${lead}.`;
  return `after ${lead} it needs 26 digits and lower-case letters, without i, l, o or u, of which the first is 0 to 7.`;
}
