import {
  type CheckScheme,
  damm,
  gs1,
  luhn,
  mod10_recursive,
  mod11_2,
  mod37_36,
  mod97_10,
  mod97_be,
  verhoeff,
} from "./check-digits.js";

/** The schemes by the names that options and flags use. */
export const CHECK_SCHEMES = {
  luhn,
  verhoeff,
  damm,
  "mod11-2": mod11_2,
  "mod97-10": mod97_10,
  "mod37-36": mod37_36,
  "mod97-be": mod97_be,
  gs1,
  "mod10-recursive": mod10_recursive,
} as const satisfies Record<string, CheckScheme>;

export type CheckSchemeName = keyof typeof CHECK_SCHEMES;
