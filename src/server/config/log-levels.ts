// Apart from the schema, so that the command shows its flags without loading that.
export const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;
